#pragma once

#include <span>
#include <vector>

#include "analysis/chain/estimates.hpp"
#include "models/pdf/model.hpp"
#include "outputs/result_file.hpp"

namespace fieldwalk::mcmc {

std::map<std::string, analysis::Circle> circles_of(const pdf::Model& model);
/// Notes in the result which columns are periodic, for `estimates_of`.
void declare_circles(outputs::ResultFile& result, const pdf::Model& model);
std::vector<analysis::Estimate> estimates_of(const outputs::ResultReader& result);

/// Adds the estimates and the readable text to a summary that holds the run's counts.
outputs::Summary with_estimates(outputs::Summary summary, std::span<const analysis::Estimate> estimates);

/// The summary of a run that has not finished, from the draws so far.
outputs::Summary summarize(const outputs::ResultReader& result);

}  // namespace fieldwalk::mcmc
