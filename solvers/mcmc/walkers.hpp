#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace fieldwalk::mcmc {

/// The walkers of one population, on the host.
struct Walkers {
  std::size_t dimension = 0;
  std::vector<double> positions;  ///< [walker, coordinate]
  std::vector<double> log_priors;
  std::vector<double> log_likelihoods;

  std::size_t size() const { return log_priors.size(); }
  std::span<double> at(std::size_t walker) {
    return std::span(positions).subspan(walker * dimension, dimension);
  }
  std::span<const double> at(std::size_t walker) const {
    return std::span(positions).subspan(walker * dimension, dimension);
  }
  double log_density(std::size_t walker, double beta = 1) const {
    return log_priors[walker] + beta * log_likelihoods[walker];
  }

  std::vector<double> log_densities(double beta = 1) const;
  /// Adds walkers first to end - 1 of `others`.
  void append(const Walkers& others, std::size_t first, std::size_t end);
  /// One coordinate of up to 1,024 evenly spaced walkers.
  std::vector<double> sample_of(std::size_t coordinate) const;
  /// Their interquartile range in each coordinate.
  std::vector<double> spreads() const;
};

double quantile_of(std::vector<double> values, double probability);

}  // namespace fieldwalk::mcmc
