#include "frameworks/formula/evaluate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "frameworks/formula/parse.hpp"

namespace fieldwalk::formula {
namespace {

std::vector<double> elementwise(Expr node, const Values& values) {
  constexpr double unused = 0;
  std::array<const double*, 3> operands{&unused, &unused, &unused};
  std::array<std::size_t, 3> strides{};
  std::size_t size = 1;
  for (std::size_t k = 0; k < node->operands.size(); ++k) {
    const std::vector<double>& operand = values.at(node->operands[k]);
    operands.at(k) = operand.data();
    strides.at(k) = operand.size() == 1 ? 0 : 1;
    if (operand.size() != 1) size = operand.size();
  }
  std::vector<double> result(size);
  const auto function = primitive(node->op).on_host;
  for (std::size_t i = 0; i < size; ++i) {
    result[i] =
        function(operands[0][i * strides[0]], operands[1][i * strides[1]], operands[2][i * strides[2]]);
  }
  return result;
}

/// The operand that a Slice, Gather or MatVec maps.
Expr mapped_operand(Expr map) { return map->operands[map->kind == Kind::MatVec ? 1 : 0]; }

/// Calls visit(row, column, weight) for each entry of the matrix of a Slice, Gather or MatVec.
template <class Visit>
void for_each_entry(Expr map, const Values& values, Visit visit) {
  const std::size_t rows = map->size();
  if (map->kind == Kind::Slice) {
    for (std::size_t i = 0; i < rows; ++i) visit(i, map->start + i * map->step, 1.0);
  } else if (map->kind == Kind::Gather) {
    const std::vector<double>& indices = values.at(map->operands[1]);
    for (std::size_t i = 0; i < rows; ++i) visit(i, static_cast<std::size_t>(indices[i]), 1.0);
  } else if (map->storage == Storage::CompressedRows) {
    const std::vector<double>& weights = values.at(map->operands[0]);
    const std::vector<double>& starts = values.at(map->operands[2]);
    const std::vector<double>& columns = values.at(map->operands[3]);
    for (std::size_t i = 0; i < rows; ++i) {
      for (auto k = static_cast<std::size_t>(starts[i]); k < static_cast<std::size_t>(starts[i + 1]); ++k)
        visit(i, static_cast<std::size_t>(columns[k]), weights[k]);
    }
  } else {
    const std::vector<double>& matrix = values.at(map->operands[0]);
    const std::size_t columns = map->operands[1]->size();
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < columns; ++j) visit(i, j, matrix[i * columns + j]);
    }
  }
}

std::vector<double> value_of(Expr node, const Values& values) {
  switch (node->kind) {
    case Kind::Literal:
    case Kind::Number:
      return {node->value};
    case Kind::Data:
      return node->array->values();
    case Kind::Variable:
    case Kind::Operator:
      throw InputError(
          fmt::format("'{}' has no value here: only constants and data may be used", node->name));
    case Kind::Primitive:
      return elementwise(node, values);
    case Kind::Sum: {
      const std::vector<double>& terms = values.at(node->operands[0]);
      return {static_cast<double>(std::accumulate(terms.begin(), terms.end(), 0.0L))};
    }
    case Kind::Transposed: {
      const std::vector<double>& input = values.at(node->operands[0]);
      std::vector<double> result(node->size());
      for_each_entry(node->operands[1], values,
                     [&](std::size_t i, std::size_t j, double weight) { result[j] += weight * input[i]; });
      return result;
    }
    default: {
      const std::vector<double>& input = values.at(mapped_operand(node));
      std::vector<double> result(node->size());
      for_each_entry(node, values,
                     [&](std::size_t i, std::size_t j, double weight) { result[i] += weight * input[j]; });
      return result;
    }
  }
}

/// With `keeps_parts` false, each part is freed after its last use.
void evaluate_into(Expr expression, Values& values, bool keeps_parts) {
  const std::vector<Expr> nodes = nodes_below(expression);
  std::map<Expr, Expr> last_user;
  for (const Expr node : nodes) {
    for (const Expr operand : node->operands) last_user[operand] = node;
    if (node->kind != Kind::Transposed) continue;
    for (const Expr operand : node->operands[1]->operands) last_user[operand] = node;
  }
  for (const Expr node : nodes) {
    if (!values.contains(node)) values.emplace(node, value_of(node, values));
    for (const Expr operand : node->operands) {
      if (!keeps_parts && last_user[operand] == node) values.erase(operand);
    }
  }
}

}  // namespace

std::vector<double> evaluate(Expr expression, Values known) {
  evaluate_into(expression, known, false);
  return std::move(known.at(expression));
}

Values evaluate_parts(Expr expression, Values known) {
  evaluate_into(expression, known, true);
  return known;
}

Value evaluate(const Text& text, const Scope& scope) {
  Graph graph;
  const Expr expression = parse(graph, text, scope);
  return {expression->shape, evaluate(expression)};
}

}  // namespace fieldwalk::formula
