#include "solvers/mcmc/settings.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace fieldwalk::mcmc {
namespace {

constexpr double default_stretch_share = 0.125;
constexpr std::size_t default_ensembles = 16;
constexpr double most_steps = 4e9;

void choose_counts(Settings& settings, const inputs::Entry& table, std::size_t dimension) {
  const std::size_t comfortable = std::max<std::size_t>(16, 3 * dimension);
  if (settings.ensembles == 0) {
    settings.ensembles = settings.walkers == 0
                             ? default_ensembles
                             : std::clamp<std::size_t>(settings.walkers / comfortable, 1, default_ensembles);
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
  if (settings.max_steps == 0) settings.max_steps = std::max<std::size_t>(200'000, 2000 * dimension);
  for (const auto& [key, count] : {std::pair("walkers", settings.walkers),
                                   {"ensembles", settings.ensembles},
                                   {"max_steps", settings.max_steps}}) {
    table[key].fill({static_cast<std::int64_t>(count)});
  }
}

}  // namespace

void Settings::Weights::declare(inputs::Keys& keys) {
  keys.add("stretch", stretch, "The weight of the stretch move").at_least(0);
  keys.add("differential", differential, "The weight of differential evolution").at_least(0);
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
  keys.add("moves", weights, "The moves and their weights");
  keys.add("stretch_scale", moves.stretch_scale, "The stretch move's largest factor").above(1);
  keys.add("schedule", schedule, "Rising powers of the likelihood for burn-in; absent: adaptive")
      .above(0)
      .at_most(1);
  keys.add("save", save, "The parameters and derived values to store; absent: all");
}

Settings Settings::read(const inputs::Entry& table, std::size_t dimension) {
  auto settings = table.as<Settings>();
  choose_counts(settings, table, dimension);
  const auto [stretch, differential] =
      settings.weights.value_or(Weights{default_stretch_share, 1 - default_stretch_share});
  if (stretch + differential == 0) table["moves"].fail("needs a move with a positive weight");
  settings.moves.stretch_share = stretch / (stretch + differential);
  table["moves"]["stretch"].fill({stretch});
  table["moves"]["differential"].fill({differential});
  if (settings.steps && settings.thin > settings.steps)
    table["thin"].fail("is more than steps, so nothing would be stored");
  if (!std::ranges::is_sorted(settings.schedule)) table["schedule"].fail("must rise");
  return settings;
}

}  // namespace fieldwalk::mcmc
