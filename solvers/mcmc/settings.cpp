#include "solvers/mcmc/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "solvers/mcmc/layout.hpp"
#include "solvers/mcmc/mixture.hpp"

namespace fieldwalk::mcmc {
namespace {

constexpr double most_steps = 4e9;

void choose_counts(Settings& settings, const inputs::Entry& table, std::size_t dimension, bool is_batch) {
  const std::size_t usual_ensembles = is_batch ? 1 : 16;
  const std::size_t comfortable = std::max<std::size_t>(32, 4 * dimension);
  if (settings.ensembles == 0) {
    settings.ensembles = settings.walkers == 0
                             ? usual_ensembles
                             : std::clamp<std::size_t>(settings.walkers / comfortable, 1, 16);
  }
  if (settings.walkers == 0)
    settings.walkers = settings.ensembles * std::max<std::size_t>(64, (comfortable + 31) / 32 * 32);
  // Moves stay in the affine hull of an ensemble, and a bare simplex keeps its volume under differences.
  const std::size_t least = std::max(least_group, dimension + 2);
  if (settings.walkers / settings.ensembles < least) {
    table["walkers"].fail(
        fmt::format("must be at least {}: {} for each of {} ensemble(s), with {} parameter(s)",
                    least * settings.ensembles, least, settings.ensembles, dimension));
  }
  if (settings.max_steps == 0)
    settings.max_steps = std::max<std::size_t>(is_batch ? 20'000 : 200'000, 2000 * dimension);
  if (settings.ess == 0 && !settings.steps) settings.ess = is_batch ? 1000 : 10'000;
  if (settings.temperatures == 0)
    settings.temperatures = settings.evidence ? std::lround(8 + 5 * std::sqrt(dimension)) : 1;
  if (settings.walkers * settings.temperatures > 1'000'000'000)
    table["walkers"].fail("times temperatures may be at most 1e9");

  for (const auto& [key, count] : {std::pair("walkers", settings.walkers),
                                   {"ensembles", settings.ensembles},
                                   {"max_steps", settings.max_steps},
                                   {"temperatures", settings.temperatures}}) {
    table[key].fill({static_cast<std::int64_t>(count)});
  }
}

void choose_moves(Settings& settings, const inputs::Entry& entry, const pdf::Model& model) {
  Moves& moves = settings.moves = settings.moves.plain();
  if (!settings.weights) return;
  moves.weights = settings.weights->values;
  if (std::ranges::max(moves.weights) == 0) entry.fail("needs a move with a positive weight");
  if (moves.uses(Move::Hamiltonian) && model.user_code)
    entry["hamiltonian"].fail("needs a formula to differentiate, not OpenCL C");
  if (moves.uses(Move::Jump) && model.dimension() > Mixture::most_jump_dimensions) {
    entry["jump"].fail(fmt::format("works for up to {} parameters", Mixture::most_jump_dimensions));
  }
  if (model.batch.fits() > 0 && (moves.uses(Move::Jump) || moves.uses(Move::Hamiltonian))) {
    entry.fail("a batch cannot use the jump or the Hamiltonian move");
  }
}

void check_evidence(const Settings& settings, const inputs::Entry& table, const pdf::Model& model) {
  if (!settings.evidence) return;
  if (const pdf::Parameter* flat = model.improper_parameter()) {
    table["evidence"].fail(
        fmt::format("is not defined for an improper prior; give '{}' a prior or two bounds", flat->name));
  }
  if (settings.temperatures < 2) table["temperatures"].fail("must be at least 2 for the evidence");
  if (settings.ensembles < 4)
    table["ensembles"].fail("must be at least 4, since the evidence takes its error from them");
}

}  // namespace

void Weights::declare(inputs::Keys& keys) {
  for (std::size_t k = 0; k < values.size(); ++k)
    keys.add(move_names.at(k), values.at(k), "The weight of this move").at_least(0);
}

void Settings::declare(inputs::Keys& keys) {
  keys.add("walkers", walkers, "In all ensembles together").at_least(1).at_most(1e9);
  keys.add("ensembles", ensembles, "Independent sets of walkers").at_least(1).at_most(1e6);
  keys.add("burn_in", burn_in, "Steps to discard; absent: until the ensembles have settled")
      .at_most(most_steps);
  keys.add("steps", steps, "Steps after burn-in; absent: until ess or max_steps is reached")
      .at_least(1)
      .at_most(most_steps);
  keys.add("ess", ess, "The effective sample size to reach in every parameter").above(0);
  keys.add("max_steps", max_steps, "The cap on automatic steps; burn-in may take half as many again")
      .at_least(1)
      .at_most(most_steps);
  keys.add("thin", thin, "Steps per stored draw; absent: from the autocorrelation time")
      .at_least(1)
      .at_most(most_steps);
  keys.add("moves", weights, "The moves and their weights; absent: chosen during burn-in");
  keys.add("stretch_scale", moves.stretch_scale, "The stretch move's largest factor").above(1);
  keys.add("schedule", schedule, "Rising powers of the likelihood for burn-in; absent: adaptive")
      .above(0)
      .at_most(1);
  keys.add("save", save, "The parameters and derived values to store; absent: all");
  keys.add("temperatures", temperatures, "The rungs of parallel tempering").at_least(1).at_most(1000);
  keys.add("evidence", evidence, "Whether to estimate the log evidence");
  keys.add("batch", batch, "Data whose first axis counts separate fits");
}

Settings Settings::read(const inputs::Entry& table, const pdf::Model& model) {
  auto settings = table.as<Settings>();
  const bool is_batch = model.batch.fits() > 0;
  choose_counts(settings, table, model.dimension(), is_batch);
  choose_moves(settings, table["moves"], model);
  if (is_batch && settings.temperatures > 1)
    table["batch"].fail("cannot be combined with temperatures or evidence");
  check_evidence(settings, table, model);
  if (settings.steps && settings.thin > settings.steps)
    table["thin"].fail("is more than steps, so nothing would be stored");
  if (!std::ranges::is_sorted(settings.schedule)) table["schedule"].fail("must rise");
  return settings;
}

}  // namespace fieldwalk::mcmc
