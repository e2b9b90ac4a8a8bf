#include "app/cli/signals.hpp"

#include <atomic>
#include <chrono>
#include <csignal>

namespace fieldwalk::cli {
namespace {

std::stop_source stop_source;
std::atomic<int> first_signal = 0;
std::atomic<std::chrono::steady_clock::duration> first_signal_time;

/// With no callbacks registered, a stop request is only atomic operations, which a handler may use.
void on_signal(int number) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  if (first_signal == 0) {
    first_signal_time = now;
    first_signal = number;
    stop_source.request_stop();
  } else if (now - first_signal_time.load() >= std::chrono::seconds(1)) {
    // A quicker repeat is the same request: `timeout` signals a process and then its group.
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
}

}  // namespace

std::stop_token stop_on_signals() {
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  if (std::signal(SIGHUP, on_signal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
  // A closed pipe or a file size limit then fails one write, instead of killing the run.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return stop_source.get_token();
}

int stopping_signal() { return first_signal; }

}  // namespace fieldwalk::cli
