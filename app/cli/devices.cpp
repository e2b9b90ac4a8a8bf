#include <fmt/core.h>

#include <cstdio>

#include "app/cli/commands.hpp"
#include "frameworks/compute/measure.hpp"
#include "frameworks/support/bytes.hpp"

namespace fieldwalk::cli {
namespace {

void print_measurements(const compute::DeviceInfo& info) {
  std::fflush(stdout);
  const compute::Measurements measured =
      compute::measure(compute::Device({.choice = std::to_string(info.index)}));
  const auto row = [](std::string_view label, double value, std::string_view unit) {
    fmt::print("   {:<28}{:>9.2f} {}\n", label, value, unit);
  };
  row("copy on the device", measured.copy_bytes_per_second / 1e9, "GB/s");
  row("upload, pinned", measured.pinned_upload_bytes_per_second / 1e9, "GB/s");
  row("download, pinned", measured.pinned_download_bytes_per_second / 1e9, "GB/s");
  row("upload, pageable", measured.pageable_upload_bytes_per_second / 1e9, "GB/s");
  row("queued launch", measured.launch_seconds * 1e6, "us");
  row("launch and read-back", measured.round_trip_seconds * 1e6, "us");
  row("gain from overlap", measured.overlap_gain, "x");
}

}  // namespace

int list_devices(const Solvers& /*solvers*/, const Arguments& arguments) {
  const std::vector<compute::DeviceInfo> devices = compute::list_devices();
  const int best = compute::choose_device(devices, "").index;
  const int chosen = compute::choose_device(devices, arguments.device).index;
  for (const compute::DeviceInfo& info : devices) {
    if (!arguments.device.empty() && info.index != chosen) continue;
    fmt::print("{}: {}{}\n   {}, {} compute units, {}, {}; {}, driver {}\n", info.index, info.name,
               info.index == best ? " (default)" : "", info.is_gpu ? "GPU" : "CPU", info.compute_units,
               format_bytes(info.memory_bytes), info.has_float64 ? "float64" : "no float64", info.platform,
               info.driver);
    if (arguments.measure) print_measurements(info);
  }
  return 0;
}

}  // namespace fieldwalk::cli
