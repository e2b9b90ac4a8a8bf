#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/pdf/model.hpp"
#include "solvers/mcmc/ensemble.hpp"

/// What the host does to the walkers as a whole, before and during burn-in.
namespace fieldwalk::mcmc {

/// The host's draws at one step of a run.
pdf::HostRandom host_random(std::uint64_t seed, std::uint64_t step);

double quantile_of(std::vector<double> values, double probability);

/// One coordinate of up to 1,024 evenly spaced walkers.
std::vector<double> sample_of(const Walkers& walkers, std::size_t coordinate);
/// The walkers' interquartile range in each coordinate.
std::vector<double> spreads_of(const Walkers& walkers);

/// Moves each walker w with sources[w] != w to where that source is. Copies are nudged apart, since too few
/// distinct walkers could not span the space.
void copy_walkers(Ensemble& ensemble, const Walkers& walkers, std::span<const std::size_t> sources,
                  pdf::HostRandom& random);

/// Replaces the marked walkers by copies of others.
void replace_walkers(Ensemble& ensemble, const Walkers& walkers, const std::vector<bool>& is_marked,
                     pdf::HostRandom& random);

/// Places every walker at a point of positive density, or throws an InputError that says why there is none.
void start_walkers(Ensemble& ensemble, const pdf::Model& model, std::uint64_t seed);

}  // namespace fieldwalk::mcmc
