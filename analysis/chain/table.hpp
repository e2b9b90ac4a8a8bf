#pragma once

#include <span>
#include <string>

#include "analysis/chain/estimates.hpp"
#include "outputs/json.hpp"

namespace fieldwalk::analysis {

/// The estimates by name, with `tau` in steps: `thin` steps make one draw.
outputs::Json estimates_json(std::span<const Estimate> estimates, std::size_t thin);
/// The same as lines of a table, each value to the digits that its error leaves.
std::string estimates_table(std::span<const Estimate> estimates, std::size_t thin);

}  // namespace fieldwalk::analysis
