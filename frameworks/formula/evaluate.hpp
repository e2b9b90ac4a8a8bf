#pragma once

#include <map>
#include <vector>

#include "frameworks/formula/graph.hpp"
#include "frameworks/formula/scope.hpp"

namespace fieldwalk::formula {

/// The elements of nodes, flattened.
using Values = std::map<Expr, std::vector<double>>;

/// Evaluates on the host, in float64. `known` gives every Variable. In an expression of scalars, a variable
/// may be given many values, for as many results.
std::vector<double> evaluate(Expr expression, Values known = {});

/// The same, returning the value of every part.
Values evaluate_parts(Expr expression, Values known);

struct Value {
  Shape shape;
  std::vector<double> elements;
};

/// The value of a formula of constants and data.
Value evaluate(const Text& text, const Scope& scope);

}  // namespace fieldwalk::formula
