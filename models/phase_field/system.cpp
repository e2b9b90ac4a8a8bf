#include "models/phase_field/system.hpp"

#include "frameworks/support/error.hpp"

namespace fieldwalk::phase_field {

System::System(const grid::Grid& box, std::array<bool, 3> walls) : grid(box), no_flux(walls) {
  for (int axis = 0; axis < 3; ++axis) coordinates[axis] = graph->variable(grid::axis_name(axis));
  time = graph->variable("t");
}

Field& System::add_field(const std::string& name, formula::Scope& scope) {
  fields.push_back({.value = graph->variable(name)});
  scope.define(name, fields.back().value);
  return fields.back();
}

void System::define_names(formula::Scope& scope) const {
  for (int axis = 0; axis < grid.dimensions; ++axis) scope.define(grid::axis_name(axis), coordinates[axis]);
  scope.define("t", time);
  for (int axis = -1; axis < 3; ++axis) {
    const std::string name = axis < 0 ? "lap" : "d" + grid::axis_name(axis);
    const bool exists = axis < grid.dimensions;
    scope.define_function(name, {1, [name, exists](formula::Graph& owner, std::vector<Expr> operands) {
                                   if (!exists) throw InputError("the grid has no " + name.substr(1) + " axis");
                                   return owner.operation(name, std::move(operands));
                                 }});
  }
}

}  // namespace fieldwalk::phase_field
