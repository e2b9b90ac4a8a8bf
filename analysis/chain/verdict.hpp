#pragma once

#include <optional>
#include <span>
#include <string>

#include "analysis/chain/estimates.hpp"

namespace fieldwalk::analysis {

/// A chain is trusted once it is this many autocorrelation times long.
constexpr double times_for_trust = 50;

/// Why a chain's estimates cannot be trusted yet.
struct Doubt {
  std::string reason;    ///< One sentence that names the parameter.
  double length_factor;  ///< How many times as long the chain should be; infinite if no length would do.
};

/// The gravest doubt about the parameters, if there is any. `target_ess` may be 0.
std::optional<Doubt> gravest_doubt(std::span<const Estimate> estimates, const outputs::StoredChain& chain,
                                   double target_ess);

}  // namespace fieldwalk::analysis
