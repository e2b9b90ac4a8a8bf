#pragma once

#include "solvers/mcmc/ensemble.hpp"

namespace fieldwalk::mcmc {

struct Evidence {
  double log_value;
  double error;
};

/// Parallel tempering: the populations sample prior * likelihood^beta on a ladder of betas from 1 down, and
/// neighbours exchange walkers. With a proper prior the ladder ends at 0, which yields the evidence.
class Tempering {
 public:
  static compute::Source source(Precision precision);
  static std::size_t device_bytes(const Layout& layout);

  /// From now on the ensemble offers swaps after each grouping, if more than one population is at work.
  Tempering(const compute::Device& device, Ensemble& ensemble, std::uint64_t seed);
  Tempering(const Tempering&) = delete;
  Tempering& operator=(const Tempering&) = delete;

  /// Starts every temperature from the first one's walkers, on a geometric ladder.
  void begin(bool has_proper_prior);
  /// Moves the inner rungs towards equal swap rates (Syed et al. 2022).
  void adapt_ladder();
  /// Starts the sums for the evidence afresh.
  void clear_sums();
  /// By stepping stones (Xie et al. 2011), with a jackknife error over the ensembles. As a ratio to the
  /// integral of the prior, it needs no normalised prior.
  Evidence evidence() const;

  void state(outputs::State& state);

 private:
  void swap();

  Ensemble& ensemble_;
  compute::Kernel swap_;
  compute::Launch launch_;
  compute::Buffer<std::uint64_t> streams_;
  compute::RealBuffer references_;  ///< A high log likelihood of each rung, which keeps the sums in range.
  compute::RealBuffer ratio_sums_;
  std::size_t sweeps_ = 0;
};

}  // namespace fieldwalk::mcmc
