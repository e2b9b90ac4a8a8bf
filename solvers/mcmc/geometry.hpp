#pragma once

#include <span>
#include <vector>

#include "solvers/mcmc/walkers.hpp"

/// What the shape of the cloud of walkers reveals during burn-in.
namespace fieldwalk::mcmc {

/// Marks the walkers that sit where the posterior has no mass to speak of. `best_densities` has each one's
/// highest log density over a stretch of steps.
///
/// A low density alone proves nothing, as a wide mode has one. But the points that are no denser than a
/// walker, and no farther from the bulk, hold at most its density times the volume of that ellipsoid or box.
/// A walker is marked only when this is too little mass for even a fiftieth of one walker.
std::vector<bool> find_stragglers(const Walkers& walkers, std::span<const double> best_densities);

/// The coordinates along which the cloud is flat to within `tolerance` of its extent; none if it is solid.
std::vector<std::size_t> dependent_coordinates(const Walkers& walkers, double tolerance);

}  // namespace fieldwalk::mcmc
