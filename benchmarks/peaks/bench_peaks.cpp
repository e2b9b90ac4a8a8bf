// The parts of the peaks benchmark that the command line cannot show; run.py drives it.
//
//   bench_peaks resident FILE.npy CASE [--profile]   the search alone, with the trace on the device
//   bench_peaks pulses FILE SAMPLES                  write a trace of rectangular pulses
//   bench_peaks read FILE                            the best rate at which threads can just read a file
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <map>
#include <thread>

#include "frameworks/io/binary_file.hpp"
#include "frameworks/io/data_file.hpp"
#include "models/signal/pulses.hpp"
#include "solvers/peaks/finder.hpp"

namespace {

using namespace fieldwalk;

template <class Action>
double seconds_of(Action action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

signal::Search search_named(const std::string& name) {
  using signal::Interval;
  const std::map<std::string, signal::Search> searches{
      {"three_boxes", {.filters = {filters::SecondDerivative{32}}, .height = Interval{5000.5 / 64}}},
      {"height", {.height = Interval{100}}},
      {"all",
       {.height = Interval{100},
        .prominence = Interval{100},
        .width = Interval{5},
        .distance = 50,
        .wlen = 201}},
      {"prominence", {.prominence = Interval{6}}},
      {"steps", {.method = signal::Method::Steps, .height = Interval{100}}},
      {"short_trapezoid", {.filters = {filters::Trapezoid{10, 4}}, .height = Interval{1000}}},
      {"long_trapezoid", {.filters = {filters::Trapezoid{100'000, 4}}, .height = Interval{1000}}},
      {"spectrometer",
       {.filters = {filters::Baseline{750}, filters::PoleZero{33'000}, filters::Trapezoid{625, 188}},
        .height = Interval{1000}}}};
  return searches.at(name);
}

/// From samples in device memory to the finished list in host memory: the median of several runs.
void time_resident(const std::string& path, const std::string& name, bool profile) {
  const io::Array samples = io::DataFile::open(path)->select();
  const compute::Device device({.profile = profile});
  const auto count = static_cast<std::int64_t>(samples.size());
  const peaks::Design design(device.info(), {samples.type(), 1, count}, search_named(name), count);
  std::vector<std::byte> bytes(samples.size() * size_of(samples.type()));
  samples.read_bytes(0, bytes);
  const compute::Memory raw = device.upload(bytes, "the trace");

  std::size_t found = 0;
  std::uint64_t index_sum = 0;
  bool is_checking = true;
  peaks::Finder finder(device, design, [&](std::span<const peaks::Peak> list, auto /*shapes*/) {
    if (!is_checking) return;
    found += list.size();
    for (const peaks::Peak& peak : list) index_sum += peak.position;
  });
  std::vector<double> times(device.info().is_gpu ? 21 : 3);
  for (double& time : times) {
    time = seconds_of([&] {
      finder.process(peaks::Finder::step(design, 0), raw);
      finder.finish();
    });
    is_checking = false;
  }
  std::ranges::sort(times);
  fmt::print(R"({{"seconds": {}, "count": {}, "index_sum": {}, "device": "{}"}})"
             "\n",
             times[times.size() / 2], found, index_sum, device.info().name);
  for (const compute::KernelTime& kernel : device.profile()) {
    fmt::print(stderr, "  {:20} {:9.1f} us\n", kernel.name, 1e6 * kernel.seconds / times.size());
  }
}

void time_reading(const std::string& path) {
  const io::BinaryFile file(path);
  double best = std::numeric_limits<double>::infinity();
  const unsigned cores = std::thread::hardware_concurrency();
  for (const unsigned threads : {(cores + 1) / 2, cores}) {
    for (const std::size_t block : {1 << 18, 1 << 21, 1 << 24}) {
      std::atomic<std::size_t> next = 0;
      const auto read = [&] {
        std::vector<std::byte> buffer(block);
        for (std::size_t at = 0; (at = next.fetch_add(block)) < file.size();) {
          file.read(at, std::span(buffer).first(std::min(block, file.size() - at)));
        }
      };
      const double seconds = seconds_of([&] {
        std::vector<std::jthread> readers;
        while (readers.size() < threads) readers.emplace_back(read);
      });
      fmt::print(stderr, "  {} threads, blocks of {} KiB: {:.1f} GB/s\n", threads, block >> 10,
                 file.size() / seconds / 1e9);
      best = std::min(best, seconds);
    }
  }
  fmt::print(R"({{"seconds": {}}})"
             "\n",
             best);
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.at(0) == "resident") {
    time_resident(arguments.at(1), arguments.at(2), arguments.size() > 3);
  } else if (arguments.at(0) == "read") {
    time_reading(arguments.at(1));
  } else {
    const signal::PulseTrain train{.least_gap = 200, .rise = 4, .width = 32, .noise = 8};
    fmt::print(R"({{"count": {}}})"
               "\n",
               signal::write_pulses(arguments.at(1), train, std::stoll(arguments.at(2))).size());
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
