#pragma once

#include <span>
#include <vector>

#include "frameworks/formula/graph.hpp"

namespace fieldwalk::formula {

/// The derivatives of a scalar by each of `inputs`, in reverse mode; each has its input's shape. An input
/// may be any node, such as a Variable or an Operator. Nothing passes through an Operator: it counts as
/// independent of its operands.
std::vector<Expr> gradient(Expr scalar, std::span<const Expr> inputs);

inline Expr derivative(Expr scalar, Expr input) { return gradient(scalar, std::span(&input, 1)).front(); }

}  // namespace fieldwalk::formula
