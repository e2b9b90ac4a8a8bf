#pragma once

#include <string>
#include <vector>

#include "analysis/chain/chain.hpp"
#include "analysis/chain/moments.hpp"

namespace fieldwalk::analysis {

/// What a chain says about one stored number. Times are in draws.
struct Estimate : Moments {
  std::string name;
  bool is_parameter;
  double q05, q50, q95;
  double tau;  ///< See AutocorrelationTime.
};

/// The parameters and then the derived values, from two passes over the chain in bounded memory. Periodic
/// columns are unwrapped.
std::vector<Estimate> estimate(const Chain& chain);

}  // namespace fieldwalk::analysis
