#include "solvers/mcmc/summary.hpp"

#include <fmt/core.h>

#include <cmath>

#include "analysis/chain/table.hpp"

namespace fieldwalk::mcmc {

std::map<std::string, analysis::Circle> circles_of(const pdf::Model& model) {
  std::map<std::string, analysis::Circle> circles;
  for (const pdf::Parameter& parameter : model.parameters) {
    for (std::size_t k = 0; parameter.is_periodic && k < parameter.size(); ++k) {
      circles[parameter.element_name(k)] = {parameter.lower[k], parameter.upper[k] - parameter.lower[k]};
    }
  }
  return circles;
}

void declare_circles(outputs::ResultFile& result, const pdf::Model& model) {
  outputs::Json ranges = outputs::Json::object();
  for (const auto& [name, circle] : circles_of(model))
    ranges[name] = std::vector{circle.lower, circle.lower + circle.period};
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
  for (const analysis::Estimate& estimate : estimates) {
    if (!std::isfinite(estimate.mean))
      summary.warnings.push_back(fmt::format("'{}' is NaN or infinite in some draws", estimate.name));
  }
  summary.values["parameters"] = analysis::estimates_json(estimates, count("thin"));
  return summary;
}

outputs::Summary summarize(const outputs::ResultReader& result) {
  if (!result.contains("/mcmc/chain")) return result.report().summary;
  return with_estimates(result.report().summary, estimates_of(result));
}

}  // namespace fieldwalk::mcmc
