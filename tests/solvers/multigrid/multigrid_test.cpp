#include "solvers/multigrid/multigrid.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

namespace fieldwalk::multigrid {
namespace {

constexpr std::size_t side = 64, cells = side * side * side;

// k = 1 and zero on the walls, described either way.
Medium unit_cube(const compute::Device& device, bool is_uniform) {
  Medium medium = {.grid = {.dimensions = 3, .cells = {side, side, side}, .row_alignment = row_alignment}};
  medium.wall_resistivity = device.upload(std::vector<double>(wall_offsets(medium.grid).back()), "walls");
  if (!is_uniform) medium.resistivity = device.upload(std::vector<double>(cells, 1), "resistivity");
  return medium;
}

class MultigridCore : public testing::TestWithParam<bool> {};

// Products of sines are eigenvectors of the discrete operator.
TEST_P(MultigridCore, OneSetUpServesManyLoadsWithinItsMemory) {
  const compute::Device device;
  const Medium medium = unit_cube(device, GetParam());
  const Load load = {device.allocate<double>(cells, "u"), device.allocate<double>(cells, "source"),
                     medium.wall_resistivity};
  Multigrid multigrid(device, medium, {});
  multigrid.set_up();
  const std::size_t bytes = device.bytes_in_use();
  for (const int waves : {1, 7}) {
    const double angle = waves * std::numbers::pi / side, eigenvalue = 6 - 6 * std::cos(angle);
    std::vector<double> source(cells, 1);
    for (std::size_t index = 0; index < cells; ++index) {
      for (const double position : medium.grid.centre(medium.grid.cell_at(index)))
        source[index] *= std::sin(angle * position);
    }
    load.source.write(source);
    load.u.zero();
    ASSERT_EQ(multigrid.solve(load).outcome, Outcome::Converged);
    const std::vector<double> u = load.u.read();
    double error = 0;
    for (std::size_t index = 0; index < cells; ++index)
      error = std::max(error, std::abs(eigenvalue * u[index] - source[index]));
    EXPECT_LT(error, 1e-9);
  }
  EXPECT_EQ(device.bytes_in_use(), bytes);
  EXPECT_LE(device.peak_bytes(), (GetParam() ? 48 : 90) * cells);
}

INSTANTIATE_TEST_SUITE_P(UniformOrNot, MultigridCore, testing::Bool());

}  // namespace
}  // namespace fieldwalk::multigrid
