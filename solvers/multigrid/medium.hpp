#pragma once

#include <array>

#include "frameworks/compute/buffer.hpp"
#include "frameworks/grid/grid.hpp"

namespace fieldwalk::multigrid {

/// The solver's grids pad their rows to a multiple of this.
constexpr std::size_t row_alignment = 8;

/// Where each face starts in an array of wall values, and then that array's size. A face is laid out like a
/// field one cell thick, but the x faces have no padding.
std::array<std::size_t, 7> wall_offsets(const grid::Grid& grid);

/// The left-hand side of -div(k grad u) + c u = f; see kernels/multigrid/equation.cl.
struct Medium {
  /// Each has its own program. A plain medium varies only in one k for all axes, and in its walls.
  enum class Kind { Uniform, Plain, General };

  grid::Grid grid;
  std::array<bool, 3> periodic = {};

  /// 1 / k in each cell: one field, or one per axis. Infinity removes a cell and fills the padding, and 0
  /// holds a cell at its value. Empty if k, c and each wall are uniform.
  compute::Buffer<double> resistivity;
  grid::Point conductivity = {1, 1, 1};  ///< Its mean along each axis,
  double least_conductivity = 1;         ///< and the range of its positive values.
  double greatest_conductivity = 1;

  compute::Buffer<double> absorption_field;  ///< Empty unless c varies.
  double absorption = 0;                     ///< c, or its largest value.

  /// Of the ghost cell behind each wall: 0 for a value, 2 / (transfer h), or infinity for a flux.
  compute::Buffer<double> wall_resistivity;
  std::array<double, 6> uniform_wall_resistivity = {};  ///< The same for a uniform medium.

  bool is_uniform() const { return resistivity.size() == 0; }
  Kind kind() const {
    if (is_uniform()) return Kind::Uniform;
    return resistivity.size() + absorption_field.size() == grid.field_size() ? Kind::Plain : Kind::General;
  }
};

/// A right-hand side and the place for its solution.
struct Load {
  compute::Buffer<double> u;            ///< At the start: the values of held cells, and 0 elsewhere.
  compute::Buffer<double> source;       ///< f, plus wall fluxes over h. Its padding is 0.
  compute::Buffer<double> wall_values;  ///< Values, ambient values and fluxes.
  grid::Point drop = {0, 0, 0};         ///< The fall of u over one period; not in a uniform medium.
};

}  // namespace fieldwalk::multigrid
