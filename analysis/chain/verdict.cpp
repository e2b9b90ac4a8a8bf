#include "analysis/chain/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace fieldwalk::analysis {
namespace {

constexpr std::size_t least_draws = 4;
constexpr double most_rhat = 1.01;
constexpr double most_drift = 6;
constexpr double most_spreading = 3;

std::vector<Doubt> doubts_about(const Estimate& column, const outputs::StoredChain& chain,
                                double target_ess) {
  const auto draws = static_cast<double>(chain.draws);
  const auto thin = static_cast<double>(chain.thin);
  std::vector<Doubt> doubts;
  const auto doubt = [&](double factor, const std::string& cause) {
    doubts.push_back({fmt::format("{}; at least {:.0f} more steps are needed", cause,
                                  std::ceil(draws * (factor - 1)) * thin),
                      factor});
  };
  if (!std::isfinite(column.sd) || column.spreading > most_spreading) {
    return {{fmt::format("'{}' keeps spreading: its posterior may be improper or have no variance, or "
                         "burn-in was too short",
                         column.name),
             std::isfinite(column.sd) ? 2 : INFINITY}};
  }
  if (column.sd == 0) return {{fmt::format("'{}' never moved", column.name), INFINITY}};

  // Draws that thinning has left uncorrelated, with a time near 1, say that the true time is shorter.
  const double time = std::fmax(column.tau, column.walker_tau);
  const double needed = times_for_trust * time * std::min(1.0, (time - 1) / 2);
  if (needed > draws) {
    doubt(needed / draws, fmt::format("the chain is too short: '{}' has an autocorrelation time of {:.0f} "
                                      "steps or more, and {:.0f} such times are needed",
                                      column.name, time * thin, times_for_trust));
  }
  if (column.rhat > most_rhat) {
    doubt((column.rhat - 1) / (most_rhat - 1),
          fmt::format("the ensembles disagree about '{}' (R-hat {:.3f})", column.name, column.rhat));
  }
  if (column.drift > most_drift || column.spreading < 1 / most_spreading) {
    // A longer chain settles a marginal case, but would dilute a real transient only slowly.
    const bool is_marginal = column.drift < 2 * most_drift && column.spreading > 1 / most_spreading;
    doubts.push_back({fmt::format("'{}' was still drifting after burn-in; lengthen burn_in", column.name),
                      is_marginal ? 2 : INFINITY});
  }
  if (column.ess < target_ess) {
    doubt(target_ess / column.ess, fmt::format("'{}' has {:.0f} of the {:.0f} effective samples asked for",
                                               column.name, column.ess, target_ess));
  }
  return doubts;
}

}  // namespace

std::optional<Doubt> gravest_doubt(std::span<const Estimate> estimates, const outputs::StoredChain& chain,
                                   double target_ess) {
  if (chain.draws < least_draws) {
    return Doubt{fmt::format("only {} draws are stored, too few to judge; at least {} more steps are needed",
                             chain.draws, (least_draws - chain.draws) * chain.thin),
                 least_draws};
  }
  std::optional<Doubt> gravest;
  for (const Estimate& column : estimates) {
    if (!column.is_parameter) continue;
    for (const Doubt& doubt : doubts_about(column, chain, target_ess)) {
      if (!gravest || doubt.length_factor > gravest->length_factor) gravest = doubt;
    }
  }
  return gravest;
}

}  // namespace fieldwalk::analysis
