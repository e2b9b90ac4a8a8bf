// Times filters on a square float32 picture that is on the device already, and a copy of it, which is their
// floor. usage: bench_post SIDE CASE..., where a case is bSIGMA for a blur or cTAPS for a square kernel.
// Prints JSON.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>

#include "frameworks/image/convolution.hpp"

using namespace fieldwalk;

int main(int argc, char** argv) try {
  const compute::Device device;
  const std::size_t side = std::stoul(argv[1]);
  const auto fill = [](std::size_t first, std::span<double> values) {
    for (double& value : values) value = static_cast<double>(first++ * 2654435761 % 1024) / 1024;
  };
  image::Volume volume(device, io::Array::computed({side, side}, fill), Precision::Single);
  const auto best_seconds = [&](const std::function<void()>& work) {
    const int repeats = device.info().is_gpu ? 10 : 1;
    double best = INFINITY;
    for (int round = 0; round < 4; ++round) {
      const auto start = std::chrono::steady_clock::now();
      for (int repeat = 0; repeat < repeats; ++repeat) work();
      device.finish();
      best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    return best / repeats;
  };
  fmt::print(R"({{"device": "{}", "copy": {})", device.info().name,
             best_seconds([&] { volume.spare().copy_from(volume.values()); }));
  for (int index = 2; index < argc; ++index) {
    const double size = std::stod(argv[index] + 1);
    const auto taps = static_cast<std::size_t>(size);
    const auto filter = argv[index][0] == 'b'
                            ? image::Convolution::gaussian(volume, {size, size, 0}, {})
                            : image::Convolution::with_kernel(
                                  volume, {{taps, taps}, std::vector(taps * taps, 1 / (size * size))}, {});
    fmt::print(R"(, "{}": {})", argv[index], best_seconds([&] { filter(volume); }));
  }
  fmt::print("}}\n");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
