#include "app/cli/progress_line.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace fieldwalk::cli {
namespace {

constexpr double rate_window_seconds = 10;

/// "1234", "0.25", "12.3 k", "4.5 M"
std::string short_number(double number) {
  if (number < 1e4) return number >= 1000 ? fmt::format("{:.0f}", number) : fmt::format("{:.4g}", number);
  for (const char prefix : std::string_view("kMGT")) {
    number /= 1000;
    if (number < 999.5) return fmt::format("{:.3g} {}", number, prefix);
  }
  return fmt::format("{:.0f} T", number);
}

std::string short_duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressLine::ProgressLine() : on_terminal_(isatty(STDERR_FILENO) != 0), next_line_(on_terminal_ ? 0 : 2) {}

std::string ProgressLine::describe(const driver::Progress& progress, const Mark& now) const {
  std::string line = (progress.phase.empty() ? "" : progress.phase + ": ") + short_number(progress.done);
  if (progress.total > 0) line += " of " + short_number(progress.total);
  if (!progress.unit.empty()) line += " " + progress.unit;
  if (progress.total > 0) line += fmt::format(" ({:.0f}%)", std::floor(100 * progress.done / progress.total));
  if (now.done > older_.done && now.seconds > older_.seconds) {
    const double rate = (now.done - older_.done) / (now.seconds - older_.seconds);
    line += fmt::format(", {}/s", short_number(rate));
    if (progress.total > now.done)
      line += fmt::format(", {} left", short_duration((progress.total - now.done) / rate));
  }
  return progress.detail.empty() ? line : line + ", " + progress.detail;
}

void ProgressLine::update(const driver::Progress& progress) {
  const Mark now{since_start_.seconds(), progress.done};
  if (!has_marks_ || progress.phase != phase_ || now.done < newer_.done) {
    older_ = newer_ = now;
    phase_ = progress.phase;
    has_marks_ = true;
  } else if (now.seconds - newer_.seconds > rate_window_seconds) {
    older_ = std::exchange(newer_, now);
  }
  if (now.seconds < next_line_ || progress.finished) return;
  // A failed write must not end the run, so these are not fmt::print, which throws.
  const std::string line = describe(progress, now);
  if (on_terminal_) {
    std::fprintf(stderr, "\r%s\033[K", line.substr(0, terminal_columns() - 1).c_str());
    visible_ = true;
  } else {
    std::fprintf(stderr, "%s\n", line.c_str());
  }
  next_line_ = now.seconds + (on_terminal_ ? 0.1 : std::min(now.seconds, 60.0));
}

void ProgressLine::message(const std::string& text) {
  clear();
  std::fprintf(stderr, "%s\n", text.c_str());
}

void ProgressLine::clear() {
  if (std::exchange(visible_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace fieldwalk::cli
