#pragma once

#include <span>
#include <string>
#include <vector>

#include "outputs/state.hpp"
#include "solvers/mcmc/walkers.hpp"

namespace fieldwalk::mcmc {

/// A Gaussian fitted to some walkers, with the covariance L L^T.
struct Gaussian {
  Gaussian() = default;
  explicit Gaussian(const Walkers& walkers);

  /// The squared Mahalanobis distance from the mean.
  double squared_distance(std::span<const double> position) const;
  /// mean + L white.
  std::vector<double> coloured(std::span<const double> white) const;
  double log_determinant() const;
  /// The log of the posterior mass, up to a constant, if the posterior is Gaussian here.
  double log_mass() const { return mean_log_density + log_determinant(); }

  std::vector<double> mean;
  std::vector<double> factor;  ///< L, by rows, without its zeros.
  double mean_log_density = 0;
  double weight = 1;
};

/// One Gaussian for each mode of the posterior, the heaviest first.
struct Mixture {
  static constexpr std::size_t most_parts = 24;
  /// Beyond this, a Gaussian fitted to the walkers is too rough to jump by.
  static constexpr std::size_t most_jump_dimensions = 64;
  /// The most values that `table` returns.
  static std::size_t table_size(std::size_t dimension);

  /// Fits each part afresh to the walkers that it explains best. With no parts yet, it makes one.
  void refit(const Walkers& walkers);
  /// Laid out as kernels/mcmc/gaussian_moves.cl says.
  std::vector<double> table() const;
  void state(outputs::State& state, const std::string& name);

  std::vector<Gaussian> parts;
};

}  // namespace fieldwalk::mcmc
