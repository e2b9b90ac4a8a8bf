#include "solvers/multigrid/iteration.hpp"

#include <algorithm>

namespace fieldwalk::multigrid {
namespace {

grid::Point axis_strengths(const grid::Grid& level, const grid::Point& conductivity) {
  grid::Point strengths = {};
  for (int axis = 0; axis < 3; ++axis) {
    if (level.cells[axis] > 1)
      strengths[axis] = conductivity[axis] / (level.spacing[axis] * level.spacing[axis]);
  }
  return strengths;
}

}  // namespace

std::array<bool, 3> strong_axes(const grid::Grid& level, const grid::Point& conductivity) {
  const grid::Point strengths = axis_strengths(level, conductivity);
  std::array<bool, 3> axes = {};
  for (int axis = 0; axis < 3; ++axis)
    axes[axis] = level.cells[axis] > 1 && 2 * strengths[axis] >= std::ranges::max(strengths);
  return axes;
}

grid::Grid coarsened(grid::Grid level, const std::array<bool, 3>& axes) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!axes[axis]) continue;
    level.cells[axis] = (level.cells[axis] + 1) / 2;
    level.spacing[axis] *= 2;
  }
  return level;
}

double lowest_rough_eigenvalue(const grid::Grid& level, const grid::Point& conductivity) {
  const grid::Point strengths = axis_strengths(level, conductivity);
  const std::array<bool, 3> axes = strong_axes(level, conductivity);
  double lowest = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (axes[axis] && strengths[axis] > 0)
      lowest = std::min(lowest, strengths[axis] / (strengths[0] + strengths[1] + strengths[2]));
  }
  return lowest;
}

}  // namespace fieldwalk::multigrid
