#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

namespace fieldwalk::grid {

using Point = std::array<double, 3>;
using Index = std::array<std::size_t, 3>;

/// Uniform cells in a box, or a slab of such a box. Axes are x, y, z; unused ones have one cell of size 1.
/// Values sit at cell centres, and a field is stored as [z, y, x] with `pitch()` values per row.
struct Grid {
  int dimensions = 1;
  Index cells = {1, 1, 1};
  Point lower = {0, 0, 0};  ///< The corner of the whole box.
  Point spacing = {1, 1, 1};
  Index offset = {0, 0, 0};       ///< Of the first cell, within the whole box.
  std::size_t row_alignment = 1;  ///< Rows are padded to a multiple of this.

  std::size_t cell_count() const { return cells[0] * cells[1] * cells[2]; }
  std::size_t pitch() const { return (cells[0] + row_alignment - 1) / row_alignment * row_alignment; }
  /// The values in a field, with the padding.
  std::size_t field_size() const { return pitch() * cells[1] * cells[2]; }
  double cell_volume() const { return spacing[0] * spacing[1] * spacing[2]; }
  double length(int axis) const { return spacing[axis] * static_cast<double>(cells[axis]); }
  /// The shape of a field in a file: [z, y, x] without the unused axes.
  std::vector<std::size_t> shape() const;

  Index cell_at(std::size_t field_index) const;
  Point centre(const Index& cell) const;
  /// "x = 0.5, y = 0.25"
  std::string describe(const Point& point) const;
  /// "x = 0.5, y = 0.25 (cell 31, 15)"
  std::string describe_cell(const Index& cell) const;
};

/// "x", "y" or "z".
std::string axis_name(int axis);

/// Faces are numbered 2 axis + side: "x_lower", "x_upper", "y_lower", ...
std::string face_name(int face);

}  // namespace fieldwalk::grid
