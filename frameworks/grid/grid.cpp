#include "frameworks/grid/grid.hpp"

#include <fmt/core.h>

namespace fieldwalk::grid {

std::vector<std::size_t> Grid::shape() const { return {cells.rend() - dimensions, cells.rend()}; }

Index Grid::cell_at(std::size_t field_index) const {
  const std::size_t row = field_index / pitch();
  return {field_index % pitch(), row % cells[1], row / cells[1]};
}

Point Grid::centre(const Index& cell) const {
  Point point = lower;
  for (int axis = 0; axis < dimensions; ++axis)
    point[axis] += (static_cast<double>(offset[axis] + cell[axis]) + 0.5) * spacing[axis];
  return point;
}

std::string Grid::describe(const Point& point) const {
  std::string text;
  for (int axis = 0; axis < dimensions; ++axis)
    text += fmt::format("{}{} = {:.6g}", axis > 0 ? ", " : "", axis_name(axis), point[axis]);
  return text;
}

std::string Grid::describe_cell(const Index& cell) const {
  std::string text = describe(centre(cell)) + " (cell ";
  for (int axis = 0; axis < dimensions; ++axis)
    text += fmt::format("{}{}", axis > 0 ? ", " : "", offset[axis] + cell[axis]);
  return text + ")";
}

std::string axis_name(int axis) { return {static_cast<char>('x' + axis)}; }

std::string face_name(int face) { return axis_name(face / 2) + (face % 2 == 0 ? "_lower" : "_upper"); }

}  // namespace fieldwalk::grid
