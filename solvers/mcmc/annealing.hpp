#pragma once

#include <cstdint>
#include <vector>

#include "solvers/mcmc/ensemble.hpp"

namespace fieldwalk::mcmc {

/// Leads the walkers from their start to the posterior through the densities prior * likelihood^beta.
///
/// It is a sequential Monte Carlo sampler (Del Moral, Doucet and Jasra 2006): each stage raises beta as far
/// as keeps half of the walkers' importance weight, resamples them by that weight, and lets them mix. Modes
/// thus keep their shares, and walkers do not stay behind in ones that hold no mass.
class Annealing {
 public:
  struct Options {
    std::uint64_t seed = 0;
    std::size_t most_steps = 0;
    bool starts_at_a_point = false;  ///< Then beta first falls from 1 until the start is no longer far off.
    std::vector<double> schedule;    ///< If given, these betas are used as they are.
  };

  Annealing(Ensemble& ensemble, std::size_t dimension, Options options);

  /// Takes up to `steps` steps.
  void advance(std::size_t steps);
  bool is_done() const { return now_.phase == Phase::Done; }
  double beta() const { return now_.beta; }
  void state(outputs::State& state) { state.value("annealing", now_); }

 private:
  enum class Phase : std::size_t { Heating, Cooling, Done };

  void begin_stage();
  void heat(const Walkers& walkers, bool is_climbing);
  void cool(const Walkers& walkers);

  Ensemble& ensemble_;
  Options options_;
  std::size_t stage_steps_;
  struct {
    Phase phase;
    double beta;
    std::size_t stage = 0;
    std::size_t steps_left = 0;
    std::size_t climbs = 0;  ///< Stages in a row in which the density rose.
    double level = 0;        ///< The median log density at the start of the stage.
    double log_size = 0;     ///< The sum of the logs of the walkers' spreads then.
  } now_;
};

}  // namespace fieldwalk::mcmc
