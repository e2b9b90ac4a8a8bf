#pragma once

#include <span>
#include <string>

#include "outputs/report.hpp"
#include "solvers/mcmc/tempering.hpp"

/// What a finished run adds to its summary besides the estimates from the chain.
namespace fieldwalk::mcmc {

void add_moves(outputs::Summary& summary, const Moves& moves);
void add_peak(outputs::Summary& summary, std::span<const std::string> names, std::span<const double> values);
void add_evidence(outputs::Summary& summary, const Evidence& evidence);

}  // namespace fieldwalk::mcmc
