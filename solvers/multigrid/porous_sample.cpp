#include "solvers/multigrid/porous_sample.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <random>
#include <string>

namespace fieldwalk::multigrid {

void write_porous_sample(const std::filesystem::path& path) {
  constexpr int size = 96, grains = 900, radius = 6;
  std::string phase(std::size_t{size} * size * size, 0);
  std::minstd_rand engine;
  for (int grain = 0; grain < grains; ++grain) {
    std::array<int, 3> centre = {};
    for (int& coordinate : centre) coordinate = static_cast<int>(engine() % size);
    for (int z = -radius; z <= radius; ++z) {
      for (int y = -radius; y <= radius; ++y) {
        for (int x = -radius; x <= radius; ++x) {
          const auto wrap = [&](int axis, int offset) {
            return std::size_t((centre[axis] + offset + size) % size);
          };
          if (x * x + y * y + z * z < radius * radius)
            phase[(wrap(2, z) * size + wrap(1, y)) * size + wrap(0, x)] = 1;
        }
      }
    }
  }
  // Version 1.0, with a header of 118 bytes.
  const std::string header =
      fmt::format("{{'descr': '|u1', 'fortran_order': False, 'shape': ({0}, {0}, {0})}}", size);
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  file << std::string("\x93NUMPY\x01\x00\x76\x00", 10) << fmt::format("{:<117}\n", header) << phase;
  file.close();
}

}  // namespace fieldwalk::multigrid
