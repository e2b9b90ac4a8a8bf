#include "frameworks/grid/formulas.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "frameworks/formula/emit.hpp"
#include "frameworks/formula/evaluate.hpp"
#include "frameworks/formula/parse.hpp"

namespace fieldwalk::grid {

using formula::Expr;

Formulas::Formulas(const Grid& grid, formula::Scope scope, std::vector<std::string> fields)
    : grid_(grid), scope_(std::move(scope)), fields_(std::move(fields)) {}

// While a formula is read, all that varies from cell to cell has the grid's shape, so shapes are checked.
formula::Scope Formulas::scope_for(Uses uses) {
  formula::Scope scope = scope_;
  const io::Shape shape = grid_.shape();
  const auto add_variable = [this, shape](const std::string& name, CellInput::Kind kind, std::size_t number) {
    const Expr variable = graph_->variable(name, shape);
    variables_.emplace(variable, CellInput{.kind = kind, .number = number});
    return variable;
  };
  for (int axis = 0; axis < grid_.dimensions; ++axis) {
    scope.define(axis_name(axis), graph_->variable(axis_name(axis), shape));
    if (!uses.derivatives) continue;
    scope.define_function("d" + axis_name(axis),
                          {1, [axis](formula::Graph& graph, std::vector<Expr> arguments) {
                             return graph.operation(axis_name(axis), std::move(arguments));
                           }});
  }
  if (uses.time) scope.define("t", graph_->variable("t"));
  for (std::size_t field = 0; uses.fields && field < fields_.size(); ++field)
    scope.define(fields_[field], add_variable(fields_[field], CellInput::Kind::Field, field));

  const auto draw = [this, add_variable](CellInput::Kind kind) {
    return add_variable(fmt::format("draw {}", variables_.size()), kind, variables_.size());
  };
  scope.define_function("uniform", {2, [draw](formula::Graph& /*graph*/, const std::vector<Expr>& ends) {
                                      return ends[0] + (ends[1] - ends[0]) * draw(CellInput::Kind::Uniform);
                                    }});
  scope.define_function("normal", {2, [draw](formula::Graph& /*graph*/, const std::vector<Expr>& moments) {
                                     return moments[0] + moments[1] * draw(CellInput::Kind::Normal);
                                   }});
  return scope;
}

Formula Formulas::add(const formula::Text& text, Uses uses) {
  return define(formula::parse(*graph_, text, scope_for(uses)), text.at());
}

Formula Formulas::define(Expr expression, const Location& where) {
  if (expression->is_scalar() && !expression->varies) return {formula::evaluate(expression).front()};
  if (!expression->is_scalar() && expression->shape != grid_.shape()) {
    throw InputError(where,
                     fmt::format("this has the shape {}, but the grid needs {}; arrays are indexed [z, y, x]",
                                 io::to_string(expression->shape), io::to_string(grid_.shape())));
  }
  Definition definition;
  definition.value =
      formula::rewrite(expression, [&](Expr node) { return at_one_cell(node, definition.inputs, where); });
  if (definition.inputs.size() > most_inputs)
    throw InputError(
        where,
        fmt::format("one formula can use at most {} arrays, fields, draws and derivatives", most_inputs));
  definitions_.push_back(definition);
  return {std::nullopt, static_cast<int>(definitions_.size()) - 1};
}

// The scalar that stands for a node, or nothing if the node is built from its operands.
Expr Formulas::at_one_cell(Expr node, std::vector<CellInput>& inputs, const Location& where) {
  const auto read = [&](CellInput input) {
    input.variable = graph_->variable(fmt::format("input {}", inputs.size()));
    return inputs.emplace_back(input).variable;
  };
  if (node->is_scalar() && !node->varies) return node;
  if (node->kind == formula::Kind::Primitive) return {};
  if (!node->varies) return read({.kind = CellInput::Kind::Data, .data = node});
  if (node->kind == formula::Kind::Variable)
    return variables_.contains(node) ? read(variables_.at(node)) : graph_->variable(node->name);
  if (node->kind != formula::Kind::Operator)
    throw InputError(where, "values that vary from cell to cell cannot be summed or indexed here");
  const Formula operand = define(node->operands.front(), where);
  if (operand.constant) return graph_->literal(0);
  return read({.kind = CellInput::Kind::Derivative,
               .number = std::size_t(node->name.front() - 'x'),
               .operand = operand});
}

compute::Source Formulas::source(const compute::DeviceInfo& device, Precision precision) const {
  formula::ConstantPool pool;
  return source(device, precision, pool);
}

compute::Source Formulas::source(const compute::DeviceInfo& device, Precision precision,
                                 formula::ConstantPool& pool) const {
  std::string functions, cases;
  std::size_t inputs = 0;
  for (std::size_t index = 0; index < definitions_.size(); ++index) {
    formula::PointFunction function = {.name = fmt::format("formula_{}", index),
                                       .outputs = {definitions_[index].value},
                                       .precision = device.wide_precision()};
    for (const char* name : {"x", "y", "z", "t"}) function.inputs.push_back(graph_->variable(name));
    for (const CellInput& input : definitions_[index].inputs) function.inputs.push_back(input.variable);
    functions += formula::emit(function, pool);
    cases += fmt::format(" FORMULA({})", index);
    inputs = std::max(inputs, definitions_[index].inputs.size());
  }
  compute::Source source("grid_formulas", device.wide_precision(), device.lanes(device.wide_precision()));
  source.define("GROUP_SIZE", evaluation_group_size(device))
      .define("INPUTS", inputs)
      .define("EACH_FORMULA", cases);
  source.define("STORED", precision == Precision::Double ? "double" : "float");
  source.include("formula/formula.cl").append(functions).include("grid/evaluate.cl");
  return source;
}

std::size_t evaluation_group_size(const compute::DeviceInfo& device) {
  return device.is_gpu ? std::min<std::size_t>(128, std::bit_floor(device.largest_group)) : 1;
}

}  // namespace fieldwalk::grid
