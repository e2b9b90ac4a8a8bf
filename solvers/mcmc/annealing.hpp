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
    std::size_t most_steps = 0;
    bool starts_at_a_point = false;  ///< Then beta first falls from 1 until the start is no longer far off.
    std::vector<double> schedule;    ///< If given, these betas are used as they are.
  };

  /// Anneals each population that is not resting, at its own pace.
  Annealing(Ensemble& ensemble, Options options);

  /// Takes up to `steps` steps.
  void advance(std::size_t steps);
  bool is_done() const { return is_done_; }
  void state(outputs::State& state);

 private:
  enum class Phase : std::size_t { Heating, Cooling, Done };
  struct Course {
    Phase phase;
    double beta;
    std::size_t climbs = 0;  ///< Stages in a row in which the density rose.
    double level = 0;        ///< The median log density at the start of the stage.
    double log_size = 0;     ///< The sum of the logs of the walkers' spreads then.
  };

  void begin_stage();
  /// Moves one population's beta on, and returns each walker's source if they are to be resampled.
  std::vector<std::size_t> steer(Course& course, const Walkers& walkers, std::size_t population) const;
  void heat(Course& course, const Walkers& walkers, bool is_climbing) const;

  Ensemble& ensemble_;
  Options options_;
  std::size_t stage_steps_;
  std::vector<Course> courses_;
  struct {
    std::size_t stage = 0;
    std::size_t steps_left = 0;
  } now_;
  bool is_done_ = false;
};

}  // namespace fieldwalk::mcmc
