#pragma once

#include <array>
#include <string>
#include <vector>

#include "frameworks/formula/text.hpp"
#include "frameworks/grid/grid.hpp"
#include "inputs/deck.hpp"

/// The tables that every solver on a grid reads in the same way.
namespace fieldwalk::domain {

/// The most cells that a grid may have, with its rows padded: kernels index with 32-bit integers.
constexpr std::size_t max_cells = (std::size_t{1} << 31) - (std::size_t{1} << 20);

/// Reads [grid], and reserves the names of the coordinates.
grid::Grid read_grid(inputs::Deck& deck);

/// What holds on one face of the box.
struct Face {
  enum class Kind { Unset, Periodic, Value, Flux, Transfer };

  Kind kind = Kind::Unset;
  formula::Text value;     ///< The value, the flux into the domain, or the ambient value.
  formula::Text transfer;  ///< The transfer coefficient.
  inputs::Entry entry;     ///< The key that set it, or the face's own absent key.
};

/// Indexed by 2 axis + side. Faces of unused axes are `Unset`.
using Boundary = std::array<Face, 6>;

/// Reads [boundary]: a face overrides its axis, and an axis overrides `all`.
Boundary read_boundary(inputs::Deck& deck, const grid::Grid& grid, bool allow_unset = false);

struct Probe {
  std::string name;
  grid::Point at = {0, 0, 0};  ///< Inside the box, or on it.
  std::size_t field = 0;       ///< Its place among the solver's fields.
};

/// The point that `entry` gives as `at`. It fails unless that is inside the box, or on it.
grid::Point point_in_box(const std::vector<double>& at, const grid::Grid& grid, const inputs::Entry& entry);

/// Reads [probes]. With several fields, each probe must name one.
std::vector<Probe> read_probes(inputs::Deck& deck, const grid::Grid& grid,
                               const std::vector<std::string>& fields);

/// Reads [integrals].
inputs::Named<formula::Text> read_integrals(inputs::Deck& deck);

}  // namespace fieldwalk::domain
