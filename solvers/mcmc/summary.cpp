#include "solvers/mcmc/summary.hpp"

#include <fmt/core.h>

#include "analysis/chain/table.hpp"

namespace fieldwalk::mcmc {

void declare_circles(outputs::ResultFile& result, const pdf::Model& model) {
  outputs::Json ranges = outputs::Json::object();
  for (const pdf::Parameter& parameter : model.parameters) {
    for (std::size_t k = 0; parameter.is_periodic && k < parameter.size(); ++k) {
      ranges[parameter.element_name(k)] = std::vector{parameter.lower[k], parameter.upper[k]};
    }
  }
  result.attribute("/mcmc/chain", "periodic", ranges.dump());
}

std::vector<analysis::Estimate> estimates_of(const outputs::ResultReader& result) {
  return analysis::estimate(analysis::Chain::read(result));
}

outputs::Summary with_estimates(outputs::Summary summary, std::span<const analysis::Estimate> estimates) {
  const auto count = [&](const char* key) { return std::as_const(summary.values)[key].integer(); };
  summary.text = fmt::format("{} walkers in {} ensemble{}; {} steps of burn-in", count("walkers"),
                             count("ensembles"), count("ensembles") == 1 ? "" : "s", count("burn_in"));
  if (count("draws") == 0) {
    summary.text += "; no draws are stored\n";
  } else {
    summary.text += fmt::format(", then {} steps with 1 in {} stored; {:.1f}% accepted\n\n{}", count("steps"),
                                count("thin"), 100 * summary.values["acceptance"].number(),
                                analysis::estimates_table(estimates, count("thin")));
  }
  summary.values["parameters"] = analysis::estimates_json(estimates, count("thin"));
  return summary;
}

outputs::Summary summarize(const outputs::ResultReader& result) {
  return with_estimates(result.report().summary, estimates_of(result));
}

}  // namespace fieldwalk::mcmc
