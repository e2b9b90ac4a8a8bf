#pragma once

#include <array>
#include <span>
#include <string>

#include "analysis/chain/estimates.hpp"
#include "outputs/json.hpp"

namespace fieldwalk::analysis {

inline constexpr std::array estimate_names{"mean", "sd", "mcse", "q05", "q50", "q95", "tau", "ess", "rhat"};
/// In that order, with `tau` in steps.
std::array<double, estimate_names.size()> numbers_of(const Estimate& estimate, std::size_t thin);

/// The estimates by name, with `tau` in steps: `thin` steps make one draw.
outputs::Json estimates_json(std::span<const Estimate> estimates, std::size_t thin);
/// The same as lines of a table, each value to the digits that its error leaves.
std::string estimates_table(std::span<const Estimate> estimates, std::size_t thin);

}  // namespace fieldwalk::analysis
