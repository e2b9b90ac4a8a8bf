#pragma once

#include <vector>

#include "models/pdf/model.hpp"
#include "solvers/mcmc/ensemble.hpp"

namespace fieldwalk::mcmc {

/// The parameter values of greatest posterior density, climbed to from the densest walker by BFGS. Gradients
/// are central differences on the device, in units of the walkers' covariance, so any model will do.
std::vector<double> find_peak(Ensemble& ensemble, const pdf::Model& model);

}  // namespace fieldwalk::mcmc
