#include "analysis/chain/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/table/table.hpp"

namespace fieldwalk::analysis {
namespace {

/// To the decimal place of the leading digit of `resolution`.
std::string rounded(double value, double resolution) {
  if (std::isnan(value)) return "-";
  if (!std::isnormal(resolution) || !std::isfinite(value)) return fmt::format("{:.6g}", value);
  const int place = static_cast<int>(std::floor(std::log10(resolution)));
  if (place >= -8 && std::abs(value) < 1e9) return fmt::format("{:.{}f}", value, std::max(-place, 0));
  const int leading = static_cast<int>(std::floor(std::log10(std::max(std::abs(value), resolution))));
  return fmt::format("{:.{}e}", value, std::min(leading - place, 15));
}

}  // namespace

std::array<double, estimate_names.size()> numbers_of(const Estimate& e, std::size_t thin) {
  return {e.mean, e.sd, e.mcse, e.q05, e.q50, e.q95, e.tau * static_cast<double>(thin), e.ess, e.rhat};
}

outputs::Json estimates_json(std::span<const Estimate> estimates, std::size_t thin) {
  outputs::Json json = outputs::Json::object();
  for (const Estimate& estimate : estimates) {
    outputs::Json& row = json[estimate.name];
    for (std::size_t k = 0; k < estimate_names.size(); ++k)
      row[estimate_names[k]] = numbers_of(estimate, thin)[k];
  }
  return json;
}

std::string estimates_table(std::span<const Estimate> estimates, std::size_t thin) {
  std::vector<std::vector<std::string>> rows{{""}};
  rows[0].insert(rows[0].end(), estimate_names.begin(), estimate_names.end());
  for (const Estimate& estimate : estimates) {
    const double fine = estimate.mcse > 0 ? 0.5 * estimate.mcse : 0.01 * estimate.sd;
    // A heavy tail blurs the mean but not the quantiles.
    const double finer = std::min(fine, 0.02 * (estimate.q50 - estimate.q05));
    const std::array<double, 9> resolutions{fine, fine, fine, finer, finer, finer, 0.1, 1, 0.001};
    std::vector<std::string>& row = rows.emplace_back(1, estimate.name);
    for (std::size_t k = 0; k < estimate_names.size(); ++k)
      row.push_back(rounded(numbers_of(estimate, thin)[k], resolutions[k]));
  }
  return aligned(rows);
}

}  // namespace fieldwalk::analysis
