#include "frameworks/compute/measure.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <limits>

namespace fieldwalk::compute {
namespace {

double best_seconds(const Device& device, const std::function<void()>& work, int repeats = 1) {
  double best = std::numeric_limits<double>::infinity();
  for (int trial = 0; trial < 4; ++trial) {
    const auto start = std::chrono::steady_clock::now();
    for (int repeat = 0; repeat < repeats; ++repeat) work();
    device.finish();
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best / repeats;
}

}  // namespace

Measurements measure(const Device& device) {
  constexpr std::size_t bytes_per_item = 16;
  const std::size_t mebibyte = std::size_t{1} << 20;
  const std::size_t bytes = std::min((device.info().is_gpu ? 512 : 128) * mebibyte,
                                     device.info().memory_bytes / 8 / mebibyte * mebibyte);
  const Memory source = device.allocate_bytes(bytes, "the measurement");
  const Memory target = device.allocate_bytes(bytes, "the measurement");
  const Memory landing = device.allocate_bytes(bytes, "the measurement");
  const PinnedMemory pinned = device.allocate_pinned(bytes);
  std::vector<std::byte> pageable(bytes);
  std::ranges::fill(pinned.bytes(), std::byte{1});
  source.write_bytes(pinned.bytes());
  const Kernel copy_kernel =
      device.build(Source("copy", Precision::Single).include("compute/copy.cl")).kernel("copy");
  const std::size_t group = std::min<std::size_t>(256, device.info().largest_group);

  const auto copy = [&] { copy_kernel(Launch::covering(bytes / bytes_per_item, group), source, target); };
  const auto launch = [&] { copy_kernel(Launch::groups(1, group), source, target); };
  const auto round_trip = [&] {
    launch();
    target.read_bytes(std::span(pageable).first(bytes_per_item));
  };
  const double copy_seconds = best_seconds(device, copy, 2);
  const double upload_seconds = best_seconds(device, [&] { device.start_upload(pinned.bytes(), landing); });

  const int copies = std::max(1, static_cast<int>(std::lround(upload_seconds / copy_seconds)));
  const auto upload_and_compute = [&](bool in_turn) {
    return best_seconds(device, [&] {
      const Event uploaded = device.start_upload(pinned.bytes(), landing);
      if (in_turn) device.hold_until(uploaded);
      for (int i = 0; i < copies; ++i) copy();
    });
  };
  const auto size = static_cast<double>(bytes);
  return {
      .copy_bytes_per_second = 2 * size / copy_seconds,
      .pinned_upload_bytes_per_second = size / upload_seconds,
      .pinned_download_bytes_per_second =
          size / best_seconds(device, [&] { device.start_download(source, pinned.bytes()); }),
      .pageable_upload_bytes_per_second = size / best_seconds(device, [&] { landing.write_bytes(pageable); }),
      .launch_seconds = best_seconds(device, launch, 500),
      .round_trip_seconds = best_seconds(device, round_trip, 100),
      .overlap_gain = upload_and_compute(true) / upload_and_compute(false)};
}

}  // namespace fieldwalk::compute
