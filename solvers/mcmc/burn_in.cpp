#include "solvers/mcmc/burn_in.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "solvers/mcmc/population.hpp"

namespace fieldwalk::mcmc {
namespace {

constexpr std::size_t shortest_window = 64;
constexpr std::size_t least_steps_for_search = 4000;
constexpr double least_gain = 1.2;
constexpr double wanted_acceptance = 0.8;
/// A quarter of an oscillation in a Gaussian, after which a walker has forgotten its start.
constexpr double trajectory_length = 1.6;
constexpr double most_leaps = 32;

Moves with_step_size(Moves moves, double step_size) {
  moves.step_size = std::min(step_size, trajectory_length);
  moves.leaps =
      static_cast<std::size_t>(std::min(std::ceil(trajectory_length / moves.step_size), most_leaps));
  return moves;
}

}  // namespace

BurnIn::BurnIn(const Problem& problem, Ensemble& ensemble, Tempering* tempering)
    : problem_(problem),
      ensemble_(ensemble),
      tempering_(tempering),
      annealing_(ensemble, problem.annealing_options()),
      search_(ensemble, problem.model, problem.work.operations, problem.burn_in_limit() / 4 * 3),
      settling_(ensemble, problem.model.coordinate_names()) {
  const Moves& wanted = problem.settings.moves;
  now_.best = wanted.uses(Move::Jump) || wanted.uses(Move::Hamiltonian) ? wanted.plain() : wanted;
  ensemble.set_moves(now_.best);
}

void BurnIn::advance(std::size_t steps) {
  const auto next = static_cast<Phase>(static_cast<std::size_t>(now_.phase) + 1);
  if (now_.phase == Phase::Annealing) return annealing_.is_done() ? enter(next) : annealing_.advance(steps);
  if (now_.phase == Phase::Searching) return search_.is_done() ? enter(next) : search_.advance(steps);
  if (now_.phase == Phase::TuningLeaps || now_.phase == Phase::Laddering) {
    if (now_.legs_left == 0) return enter(next);
    steps = std::min(steps, now_.leg_steps_left);
    ensemble_.advance(steps);
    if ((now_.leg_steps_left -= steps) == 0) end_leg();
    return;
  }
  if (!settling_.is_done()) return settling_.advance(steps);
  end_settling();
  enter(settling_.fault().empty() ? next : Phase::Done);
}

void BurnIn::enter(Phase phase) {
  while (phase != Phase::Done && !begin(phase))
    phase = static_cast<Phase>(static_cast<std::size_t>(phase) + 1);
  now_.phase = phase;
}

bool BurnIn::begin(Phase phase) {
  const Settings& settings = problem_.settings;
  const Moves& possible = problem_.possible_moves;
  const std::size_t dimension = ensemble_.dimension();
  const bool has_more_phases =
      possible.uses(Move::Jump) || possible.uses(Move::Hamiltonian) || tempering_ != nullptr;
  switch (phase) {
    case Phase::Searching:
      return possible.uses(Move::Jump) && problem_.burn_in_limit() >= least_steps_for_search &&
             settings.schedule.empty() && ModeSearch::is_possible(problem_.model, problem_.layout);
    case Phase::Settling:
      mixture_ = search_.modes();
      if (mixture_.parts.size() > 1) now_.best = now_.best.mixed(0.75, {{Move::Jump, 0.25}});
      ensemble_.set_moves(now_.best, mixture_);
      settling_.begin(shortest_window * (1 + dimension / 4),
                      problem_.burn_in_limit() - (has_more_phases ? steps_left() / 2 : 0),
                      has_more_phases || !settings.burn_in);
      return true;
    case Phase::TryingJump:
      if (possible.uses(Move::Jump) || possible.uses(Move::Hamiltonian)) mixture_.refit(ensemble_.walkers());
      return chooses_moves() && possible.uses(Move::Jump) &&
             begin_trial(now_.best.plain().mixed(0.25, {{Move::Jump, 0.75}}));
    case Phase::TuningLeaps:
      now_.best = with_step_size(now_.best, std::pow(dimension, -0.25));
      ensemble_.set_moves(now_.best.mixed(0, {{Move::Hamiltonian, 1}}), mixture_);
      return possible.uses(Move::Hamiltonian) && begin_legs(12, 2);
    case Phase::TryingLeaps:
      return chooses_moves() && possible.uses(Move::Hamiltonian) &&
             begin_trial(now_.best.mixed(0.5, {{Move::Hamiltonian, 0.5}}));
    case Phase::Laddering:
      if (!chooses_moves()) now_.best.weights = settings.moves.weights;
      ensemble_.set_moves(now_.best, mixture_);
      if (tempering_ == nullptr) return false;
      tempering_->begin(problem_.model.improper_parameter() == nullptr);
      return begin_legs(24, mixing_steps(dimension));
    default:
      settling_.begin(shortest_window, problem_.burn_in_limit(), !settings.burn_in);
      return has_more_phases && (settings.burn_in || !chooses_moves() || tempering_ != nullptr);
  }
}

/// A trial ends when the mix has settled, or when its time is sure to be too long to win.
bool BurnIn::begin_trial(const Moves& moves) {
  const double time_to_beat =
      now_.best_time * operations_per_step(now_.best) / operations_per_step(moves) / least_gain;
  if (time_to_beat < 1 || steps_left() < 2 * shortest_window) return false;
  const std::size_t steps =
      std::clamp(static_cast<std::size_t>(20 * time_to_beat), shortest_window, steps_left() / 2);
  ensemble_.set_moves(moves, mixture_);
  settling_.begin(shortest_window, ensemble_.steps_taken() + steps, true);
  return true;
}

void BurnIn::end_settling() {
  const Moves& tried = ensemble_.moves();
  const bool is_trial = now_.phase == Phase::TryingJump || now_.phase == Phase::TryingLeaps;
  const bool wins = least_gain * settling_.time() * operations_per_step(tried) <
                    now_.best_time * operations_per_step(now_.best);
  if (settling_.time() == 0 || (is_trial && !wins)) return;
  now_.best = tried;
  now_.best_time = settling_.time();
  spreading_ = settling_.spreading();
}

bool BurnIn::begin_legs(std::size_t count, std::size_t steps) {
  now_.leg_steps = now_.leg_steps_left = std::clamp<std::size_t>(steps_left() / 2 / count, 1, steps);
  now_.legs_left = std::min(count, steps_left() / now_.leg_steps);
  ensemble_.clear_acceptance();
  return true;
}

void BurnIn::end_leg() {
  now_.legs_left -= 1;
  now_.leg_steps_left = now_.leg_steps;
  if (now_.phase == Phase::Laddering) return tempering_->adapt_ladder();
  const std::vector<double> shares = ensemble_.accepted_shares(now_.leg_steps);
  const double acceptance =
      std::accumulate(shares.begin(), shares.end(), 0.0) / static_cast<double>(shares.size());
  now_.best = with_step_size(now_.best, now_.best.step_size * std::exp(acceptance - wanted_acceptance));
  ensemble_.set_moves(now_.best.mixed(0, {{Move::Hamiltonian, 1}}), mixture_);
  ensemble_.clear_acceptance();
}

double BurnIn::operations_per_step(const Moves& moves) const {
  const auto dimension = static_cast<double>(ensemble_.dimension());
  const double evaluation = problem_.work.operations;
  const double normals = 60 * dimension;
  const double jump =
      normals + 200 + static_cast<double>(mixture_.parts.size()) * (1.5 * dimension * dimension + 60);
  const double trajectory =
      normals + static_cast<double>(moves.leaps + 1) * (2 * evaluation + dimension * dimension);
  return evaluation + 200 + 6 * dimension + moves.weight(Move::Jump) * jump +
         moves.weight(Move::Hamiltonian) * trajectory;
}

std::string BurnIn::activity() const {
  if (now_.phase == Phase::Annealing)
    return fmt::format("likelihood to the power {:.2g}", ensemble_.betas()[0]);
  if (now_.phase == Phase::Searching) return "looking for modes";
  if (now_.phase == Phase::Laddering) return "adapting the temperatures";
  return now_.phase == Phase::Settling || now_.phase >= Phase::Finishing ? "settling" : "trying moves";
}

void BurnIn::state(outputs::State& state) {
  state.value("burn_in", now_);
  state.list("spreading", spreading_);
  mixture_.state(state, "mixture");
  settling_.state(state);
  if (is_done()) return;
  annealing_.state(state);
  search_.state(state);
}

}  // namespace fieldwalk::mcmc
