#pragma once

#include <string>

#include "solvers/mcmc/mode_search.hpp"
#include "solvers/mcmc/problem.hpp"
#include "solvers/mcmc/settling.hpp"
#include "solvers/mcmc/tempering.hpp"

namespace fieldwalk::mcmc {

/// All that comes before sampling. Each phase is skipped where it does not apply:
///
///   anneal, search for modes, settle with the plain moves, try the jump, tune and try the Hamiltonian move,
///   adapt the ladder of temperatures, settle with the final moves.
///
/// A tried mix is kept if it needs fewer counted operations per autocorrelation time. Nothing is adapted
/// afterwards, so the stored chain is exactly Markov.
class BurnIn {
 public:
  /// `tempering` may be null.
  BurnIn(const Problem& problem, Ensemble& ensemble, Tempering* tempering);

  /// Takes up to `steps` steps.
  void advance(std::size_t steps);
  bool is_done() const { return now_.phase == Phase::Done; }
  /// What it is doing, for the progress line.
  std::string activity() const;
  /// The longest autocorrelation time under the final moves, in steps; 0 if none was measured.
  double time() const { return now_.best_time; }
  /// Why sampling would be pointless, or "".
  const std::string& fault() const { return settling_.fault(); }
  /// A parameter that was still spreading under the final moves, or "".
  const std::string& spreading() const { return spreading_; }

  void state(outputs::State& state);

 private:
  enum class Phase : std::size_t {
    Annealing,
    Searching,
    Settling,
    TryingJump,
    TuningLeaps,
    TryingLeaps,
    Laddering,
    Finishing,
    Done
  };

  /// Enters this phase, or the first later one that applies.
  void enter(Phase phase);
  bool begin(Phase phase);
  bool begin_trial(const Moves& moves);
  bool begin_legs(std::size_t count, std::size_t steps);
  void end_leg();
  void end_settling();
  double operations_per_step(const Moves& moves) const;
  std::size_t steps_left() const { return problem_.burn_in_limit() - ensemble_.steps_taken(); }
  bool chooses_moves() const { return !problem_.settings.weights; }

  const Problem& problem_;
  Ensemble& ensemble_;
  Tempering* tempering_;
  Annealing annealing_;
  ModeSearch search_;
  Settling settling_;
  Mixture mixture_;
  std::string spreading_;
  struct {
    Phase phase = Phase::Annealing;
    std::size_t legs_left = 0, leg_steps = 0, leg_steps_left = 0;
    Moves best;
    double best_time = 0;
  } now_;
};

}  // namespace fieldwalk::mcmc
