#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frameworks/formula/graph.hpp"
#include "frameworks/formula/scope.hpp"
#include "inputs/entry.hpp"
#include "models/pdf/distributions.hpp"

namespace fieldwalk::pdf {

constexpr std::size_t most_dimensions = 1000;

/// A distribution with its arguments, which may depend on earlier parameters.
struct Law {
  const Distribution* distribution;
  std::vector<formula::Expr> arguments;
};

/// One entry of [parameters]: a number or a vector.
struct Parameter {
  std::string name;
  inputs::Entry entry;
  std::size_t offset = 0;            ///< Of its first element among a walker's coordinates.
  formula::Expr coordinate;          ///< The Variable in which walkers move.
  formula::Expr value;               ///< What the user's formulas see: the coordinate, or its exponential.
  std::vector<double> lower, upper;  ///< Per element; infinite where there is no bound.
  bool is_periodic = false;
  std::optional<Law> prior;
  std::optional<Law> start_law;
  std::vector<double> start_values;  ///< Per element, or empty.

  std::size_t size() const { return coordinate->size(); }
  bool has_start() const { return start_law || !start_values.empty(); }
  bool is_logarithmic() const { return value != coordinate; }
  /// "beta[2]", or the name of a scalar.
  std::string element_name(std::size_t element) const;
};

/// Reads the table and defines each parameter in `scope`.
std::vector<Parameter> read_parameters(const inputs::Entry& table, formula::Graph& graph,
                                       formula::Scope& scope);

}  // namespace fieldwalk::pdf
