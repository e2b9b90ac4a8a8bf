#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frameworks/formula/graph.hpp"
#include "frameworks/formula/scope.hpp"
#include "frameworks/grid/grid.hpp"

namespace fieldwalk::phase_field {

using formula::Expr;

/// dc/dt = -mobility (-lap)^order dF/dc + noise, where F holds kappa/2 |grad c|^2.
struct Flow {
  double kappa = 0;
  double mobility = 1;
  double order = 0;
  double temperature = 0;
};

/// A field follows a flow of the free energy or its own rate.
struct Field {
  Expr value;
  std::optional<Flow> flow;
  Expr rate;
};

/// Equations on a grid, as expressions of scalars: the fields, the coordinates, the time and the data arrays
/// at one cell, under the operators lap, dx, dy and dz.
struct System {
  System(const grid::Grid& box, std::array<bool, 3> walls);

  Field& add_field(const std::string& name);
  /// Reads a user's formula, which may use all of the above besides `scope`. Add the fields first.
  Expr read(const formula::Text& text, formula::Scope scope = {});

  std::shared_ptr<formula::Graph> graph = std::make_shared<formula::Graph>();
  grid::Grid grid;
  std::array<bool, 3> no_flux;
  std::array<Expr, 3> coordinates;
  Expr time;
  std::vector<Expr> data;    ///< The variables that stand for `arrays` at one cell.
  std::vector<Expr> arrays;  ///< Of the grid's shape.
  std::vector<Field> fields;
  Expr free_energy;  ///< May be absent. It holds no operator.
  std::vector<Expr> integrals;
};

}  // namespace fieldwalk::phase_field
