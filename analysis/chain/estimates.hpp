#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/chain/moments.hpp"
#include "outputs/chain.hpp"

namespace fieldwalk::analysis {

/// The range of a periodic column.
struct Circle {
  double lower;
  double period;
};

/// What a chain says about one stored number. Times are in draws.
struct Estimate : Moments {
  std::string name;
  bool is_parameter;
  double q05, q50, q95;
  double tau;  ///< See AutocorrelationTime.
};

/// The parameters and then the derived values, from two passes over the chain in bounded memory. A column
/// named in `circles` is cut open opposite its circular mean, so its quantiles may pass the bounds.
std::vector<Estimate> estimate(const outputs::StoredChain& chain,
                               const std::map<std::string, Circle>& circles);

}  // namespace fieldwalk::analysis
