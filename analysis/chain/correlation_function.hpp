#pragma once

#include <vector>

#include "frameworks/compute/device.hpp"
#include "frameworks/io/array.hpp"

namespace fieldwalk::analysis {

/// The autocorrelation of one column, averaged over walkers. Lags and times are in draws.
struct CorrelationFunction {
  std::vector<double> lags, values;  ///< Up to the window.
  double tau;                        ///< emcee's `integrated_time` with c = 5; NaN if no walker moved.
};

/// For each column of `draws`, [draw, walker, column], in bounded memory. One pass sums 256 lags on the
/// device. A column whose window is longer takes another pass, over means of 16 draws, and so on.
std::vector<CorrelationFunction> correlation_functions(const compute::Device& device, const io::Array& draws);

}  // namespace fieldwalk::analysis
