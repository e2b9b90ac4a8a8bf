#pragma once

#include <vector>

#include "models/pdf/model.hpp"
#include "solvers/mcmc/ensemble.hpp"

/// What the host does to whole populations, before and during burn-in.
namespace fieldwalk::mcmc {

enum class Purpose { Starting, Resampling, Replacing, Nudging };

/// The host's draws for one population at the ensemble's present step.
pdf::HostRandom host_random(const Ensemble& ensemble, std::size_t population, Purpose purpose);

/// About one autocorrelation time of the plain moves on a Gaussian.
std::size_t mixing_steps(std::size_t dimension);

/// The most by which the walkers' median log density changes by chance once they are in equilibrium.
double level_noise(const Walkers& walkers);

/// Moves walker w of population p to where walker sources[p][w] is; no sources leave a population alone.
/// Copies are nudged apart by `nudge` of the population's spread, since too few distinct walkers could not
/// span the space.
void copy_walkers(Ensemble& ensemble, const std::vector<Walkers>& populations,
                  const std::vector<std::vector<std::size_t>>& sources, double nudge = 1e-7);

/// Replaces the marked walkers by copies of unmarked ones, where there are both.
void replace_walkers(Ensemble& ensemble, const std::vector<Walkers>& populations,
                     const std::vector<std::vector<bool>>& marks);

/// Places the walkers of each population, which has that element of `data`, at points of positive density.
/// Returns for each an example of a point that failed if all did, and else nothing.
std::vector<std::vector<double>> start_walkers(Ensemble& ensemble, const pdf::Model& model,
                                               const std::vector<formula::Values>& data,
                                               bool uses_starts = true);

}  // namespace fieldwalk::mcmc
