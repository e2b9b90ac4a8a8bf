#pragma once

#include "frameworks/formula/graph.hpp"

namespace fieldwalk::formula {

/// The log density of the vector `y`. The covariance is data, perhaps times a scalar, and is factored here.
Expr multi_normal_lpdf(Expr y, Expr mean, Expr covariance);

}  // namespace fieldwalk::formula
