#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "outputs/state.hpp"

namespace fieldwalk::analysis {

/// From this many ensembles on, the scatter of their means is steady enough to be the error bar.
constexpr std::size_t ensembles_for_errors = 8;

/// What the sums over a chain say about one of its columns. Times are in draws.
struct Moments {
  double mean;
  double sd;
  double mcse;        ///< The standard error of the mean.
  double ess;         ///< All draws of all walkers, over the longer of the two times below.
  double rhat;        ///< Split R-hat, with each ensemble as one chain.
  double walker_tau;  ///< From the scatter of the walkers' means; near the chain's length if they are stuck.
  double ensemble_tau;  ///< From the series of ensemble means, so it counts how walkers pull each other.
  double drift;         ///< By how many standard errors the first tenth lies off, or is wider than, the rest.
  double spreading;     ///< The sd of the second half over that of the first.
};

/// Sums over a chain that arrives draw by draw, in memory that does not grow with its length.
class ChainSums {
 public:
  /// Ensemble e holds the walkers from e * walkers / ensembles on. `tracked` evenly spaced walkers are
  /// also followed singly.
  ChainSums(std::size_t walkers, std::size_t ensembles, std::size_t columns, std::size_t tracked);

  /// One draw: [walker, column].
  void add(std::span<const double> draw);
  std::size_t draws() const { return draws_; }
  std::size_t walkers() const { return walkers_; }
  Moments moments(std::size_t column) const;

  std::size_t tracked() const { return tracked_; }
  std::size_t tracked_walker(std::size_t k) const { return k * walkers_ / tracked_; }
  /// Of tracked walker k: its mean, and its sum of squared deviations from that.
  std::pair<double, double> walker_mean_and_squares(std::size_t k, std::size_t column) const;

  void state(outputs::State& state, const std::string& name);

 private:
  /// Sums of deviations from `origins_`, which keeps a large mean from costing digits.
  struct Sums {
    double values = 0;
    double squares = 0;
  };
  struct Spread {
    double mean;
    double variance;
  };

  std::size_t first_walker(std::size_t ensemble) const { return ensemble * walkers_ / ensembles_; }
  std::size_t whole_batches() const { return draws_ / batch_length_; }
  /// Over some batches of one ensemble, and the same for each ensemble.
  Spread spread(std::size_t column, std::size_t ensemble, std::size_t first_batch,
                std::size_t end_batch) const;
  std::vector<Spread> spreads(std::size_t column, std::size_t first_batch, std::size_t end_batch) const;
  Spread pooled(const std::vector<Spread>& parts) const;
  static double variance_of_means(const std::vector<Spread>& parts);
  double long_run_variance(std::size_t column) const;
  void compare_parts(std::size_t column, Moments& moments) const;

  std::size_t walkers_, ensembles_, columns_, tracked_, most_batches_;
  std::size_t draws_ = 0;
  std::size_t batch_length_ = 1;  ///< Doubles whenever all batches are full.
  std::vector<double> origins_;
  std::vector<Sums> by_batch_;   ///< [batch, ensemble, column]
  std::vector<Sums> by_walker_;  ///< [tracked walker, column]
};

}  // namespace fieldwalk::analysis
