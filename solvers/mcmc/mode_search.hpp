#pragma once

#include <vector>

#include "models/pdf/model.hpp"
#include "solvers/mcmc/ensemble.hpp"

namespace fieldwalk::mcmc {

/// Looks for the modes of a posterior whose prior is proper, and fits a Gaussian to each.
///
/// Annealing can lose a narrow mode however heavy it is, since at high temperatures only volume counts. But
/// hot walkers still cross its slopes now and then, and are then denser than the known modes can explain.
/// So the search alternates between cooling fresh draws from the prior while noting such points, and
/// quenching one ensemble at each of them to see where it ends. The walkers are put back afterwards.
class ModeSearch {
 public:
  static bool is_possible(const pdf::Model& model, const Layout& layout);

  /// `operations` is the cost of one evaluation. The search gives up at step `last_step` of the run.
  ModeSearch(Ensemble& ensemble, const pdf::Model& model, double operations, std::size_t last_step);

  /// Takes up to `steps` steps.
  void advance(std::size_t steps);
  bool is_done() const { return now_.phase == Phase::Done; }
  const Mixture& modes() const { return modes_; }
  void state(outputs::State& state);

 private:
  enum class Phase : std::size_t { Waiting, Quenching, Cooling, Done };

  void end_leg();
  void choose_distant_seeds(const Walkers& walkers);
  void begin_quench();
  void watch_quench(const Walkers& walkers);
  /// Returns whether any ensemble has found a new mode that matters.
  bool add_modes();
  void begin_cooling();
  void note_surprises(const Walkers& walkers);
  void finish();
  Walkers ensemble_of(const Walkers& walkers, std::size_t ensemble) const;

  Ensemble& ensemble_;
  const pdf::Model& model_;
  std::size_t cooling_steps_, cooling_legs_, last_step_;
  struct {
    Phase phase = Phase::Waiting;
    std::size_t round = 0;
    std::size_t leg = 0;
    std::size_t steps_left = 0;
    double hottest = 0;
  } now_;
  std::vector<double> annealed_;  ///< The positions to put back.
  std::vector<double> seeds_;     ///< [ensemble, coordinate]
  std::vector<double> scores_;  ///< By ensemble: its seed's surprise, or while quenching its median density.
  Walkers quenched_;            ///< Snapshots of all walkers since they came to rest.
  Mixture modes_;
};

}  // namespace fieldwalk::mcmc
