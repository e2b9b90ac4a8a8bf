#pragma once

#include <span>

#include "frameworks/formula/graph.hpp"

namespace fieldwalk::formula {

/// What stands for one axis between brackets: an index (a scalar or an array of them), or else a range
/// start:stop:step whose parts may be absent.
struct Subscript {
  Expr index;
  Expr start;
  Expr stop;
  Expr step;
};

/// `array[subscripts]`. Every index is evaluated and checked here, so no kernel reads out of range.
Expr select(Expr array, std::span<const Subscript> subscripts);

}  // namespace fieldwalk::formula
