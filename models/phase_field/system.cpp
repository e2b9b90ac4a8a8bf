#include "models/phase_field/system.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "frameworks/formula/parse.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::phase_field {
namespace {

using formula::Kind;

void define_operators(formula::Scope& scope, int dimensions) {
  for (int axis = -1; axis < 3; ++axis) {
    const std::string name = axis < 0 ? "lap" : "d" + grid::axis_name(axis);
    const auto build = [name, exists = axis < dimensions](formula::Graph& graph, std::vector<Expr> operands) {
      if (!exists) throw InputError(fmt::format("{}() needs a grid with a {} axis", name, name.substr(1)));
      return graph.operation(name, std::move(operands));
    };
    scope.define_function(name, {1, build});
  }
}

/// The scalar that stands for a node, or nothing if the node is built from its operands.
Expr at_one_cell(System& system, Expr node, const Location& where) {
  if (node->is_scalar() && !node->varies) return node;
  if (!node->is_scalar() && node->shape != system.grid.shape()) {
    throw InputError(where,
                     fmt::format("this has the shape {}, but the grid needs {}; arrays are indexed [z, y, x]",
                                 io::to_string(node->shape), io::to_string(system.grid.shape())));
  }
  if (node->kind == Kind::Primitive || node->kind == Kind::Operator) return {};
  if (node->kind == Kind::Variable) return system.graph->variable(node->name);
  if (node->kind == Kind::Slice && node->operands[0]->is_scalar()) return node->operands[0];
  if (node->varies)
    throw InputError(where, "values that vary from cell to cell cannot be summed or indexed here");
  if (std::ranges::count(system.arrays, node) == 0) {
    system.arrays.push_back(node);
    system.data.push_back(system.graph->variable(fmt::format("array {}", system.data.size())));
  }
  return system.data[std::ranges::find(system.arrays, node) - system.arrays.begin()];
}

}  // namespace

System::System(const grid::Grid& box, std::array<bool, 3> walls) : grid(box), no_flux(walls) {
  for (int axis = 0; axis < 3; ++axis) coordinates[axis] = graph->variable(grid::axis_name(axis));
  time = graph->variable("t");
}

Field& System::add_field(const std::string& name) {
  return fields.emplace_back(Field{.value = graph->variable(name)});
}

// While a formula is read, all that varies from cell to cell has the grid's shape, so shapes are checked.
Expr System::read(const formula::Text& text, formula::Scope scope) {
  const auto define = [&](Expr variable) {
    scope.define(variable->name, graph->variable(variable->name, grid.shape()));
  };
  std::for_each_n(coordinates.begin(), grid.dimensions, define);
  for (const Field& field : fields) define(field.value);
  scope.define("t", time);
  define_operators(scope, grid.dimensions);
  return rewrite(formula::parse(*graph, text, scope),
                 [&](Expr node) { return at_one_cell(*this, node, text.at()); });
}

}  // namespace fieldwalk::phase_field
