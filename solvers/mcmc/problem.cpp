#include "solvers/mcmc/problem.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace fieldwalk::mcmc {
namespace {

/// With fewer parameters the gradient rarely pays for its cost, or for the time to compile it.
constexpr std::size_t least_hamiltonian_dimensions = 16;

Moves moves_to_compile(const pdf::Model& model, const Settings& settings) {
  const Moves& given = settings.moves;
  if (settings.weights || model.batch.fits() > 0) {
    const bool needs_tuning = given.uses(Move::Jump) || given.uses(Move::Hamiltonian);
    return needs_tuning ? given.mixed(1, {{Move::Stretch, 1}, {Move::Differential, 1}}) : given;
  }
  return given.mixed(
      1, {{Move::Jump, model.dimension() <= Mixture::most_jump_dimensions},
          {Move::Hamiltonian, !model.user_code && model.dimension() >= least_hamiltonian_dimensions}});
}

}  // namespace

Problem::Problem(inputs::Deck& deck)
    : seed(deck.seed()),
      model(deck, deck["mcmc"]["batch"]),
      settings(Settings::read(deck["mcmc"], model)),
      stored(stored_columns(model, settings.save, deck["mcmc"]["save"])),
      work(workload_of(model)),
      layout{.precision = deck.precision(),
             .walkers = settings.walkers,
             .ensembles = settings.ensembles,
             .temperatures = settings.temperatures},
      possible_moves(moves_to_compile(model, settings)) {}

driver::Plan Problem::plan(const compute::DeviceInfo& device, std::size_t fits) {
  layout.fits = fits;
  layout = choose_layout(layout, device, work);
  target = make_target(model, stored.parameters, stored.derived, layout.precision, device.wide_precision(),
                       possible_moves.uses(Move::Hamiltonian));
  return {.device_bytes = Ensemble::device_bytes(target, layout),
          .programs = {Ensemble::source(target, layout, possible_moves)},
          .description = fmt::format("{} parameter{}, {} walkers", model.dimension(),
                                     model.dimension() == 1 ? "" : "s", layout.walkers)};
}

Annealing::Options Problem::annealing_options() const {
  return {burn_in_limit() / 2, std::ranges::any_of(model.parameters, &pdf::Parameter::has_start),
          settings.schedule};
}

}  // namespace fieldwalk::mcmc
