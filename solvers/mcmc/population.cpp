#include "solvers/mcmc/population.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "frameworks/support/parallel.hpp"
#include "models/pdf/start.hpp"

namespace fieldwalk::mcmc {
namespace {

std::vector<bool> lost_walkers(const Walkers& walkers) {
  std::vector<bool> is_lost(walkers.size());
  for (std::size_t w = 0; w < walkers.size(); ++w) is_lost[w] = !std::isfinite(walkers.log_density(w));
  return is_lost;
}

/// The most telling failure is one that got past the prior.
std::vector<double> example_of(const Walkers& walkers) {
  const auto has_prior = std::ranges::find_if(walkers.log_priors, [](double x) { return std::isfinite(x); });
  const std::span<const double> position =
      walkers.at((has_prior - walkers.log_priors.begin()) % walkers.size());
  return {position.begin(), position.end()};
}

}  // namespace

pdf::HostRandom host_random(const Ensemble& ensemble, std::size_t population, Purpose purpose) {
  return pdf::HostRandom(
      ensemble.key({ensemble.steps_taken(), population, static_cast<std::uint64_t>(purpose)}));
}

std::size_t mixing_steps(std::size_t dimension) { return std::max<std::size_t>(32, 4 * dimension); }

double level_noise(const Walkers& walkers) {
  // In equilibrium the log density scatters by about sqrt(dimension / 2).
  const double scatter = std::sqrt(0.5 * static_cast<double>(walkers.dimension));
  return std::max(1.0, scatter * (0.25 + 4 / std::sqrt(static_cast<double>(walkers.size()))));
}

void copy_walkers(Ensemble& ensemble, const std::vector<Walkers>& populations,
                  const std::vector<std::vector<std::size_t>>& sources, double nudge) {
  if (std::ranges::all_of(sources, &std::vector<std::size_t>::empty)) return;
  if (ensemble.layout().precision == Precision::Single) nudge = std::max(nudge, 1e-4);
  const std::size_t count = ensemble.layout().walkers;
  const std::size_t dimension = ensemble.dimension();
  std::vector<double> positions(populations.size() * count * dimension);
  const auto place_of = [&](std::size_t p, std::size_t w) { return &positions[(p * count + w) * dimension]; };
  parallel_for(populations.size(), [&](std::size_t p) {
    std::ranges::copy(populations[p].positions, place_of(p, 0));
    if (sources[p].empty()) return;
    pdf::HostRandom random = host_random(ensemble, p, Purpose::Nudging);
    const std::vector<double> spreads = populations[p].spreads();
    for (std::size_t w = 0; w < count; ++w) {
      for (std::size_t k = 0; sources[p][w] != w && k < dimension; ++k) {
        const double x = populations[p].at(sources[p][w])[k];
        place_of(p, w)[k] = x + nudge * (spreads[k] > 0 ? spreads[k] : x) * pdf::draw_uniform(random, -1, 1);
      }
    }
  });
  ensemble.place(positions);

  const std::vector<double> densities = ensemble.log_densities(populations.size() * count);
  bool any_fell_out = false;
  for (std::size_t p = 0; p < populations.size(); ++p) {
    for (std::size_t w = 0; w < sources[p].size(); ++w) {
      if (std::isfinite(densities[p * count + w])) continue;
      std::ranges::copy(populations[p].at(sources[p][w]), place_of(p, w));
      any_fell_out = true;
    }
  }
  if (any_fell_out) ensemble.place(positions);
}

void replace_walkers(Ensemble& ensemble, const std::vector<Walkers>& populations,
                     const std::vector<std::vector<bool>>& marks) {
  std::vector<std::vector<std::size_t>> sources(populations.size());
  for (std::size_t p = 0; p < populations.size(); ++p) {
    std::vector<std::size_t> all(marks[p].size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<std::size_t> kept = all;
    std::erase_if(kept, [&](std::size_t w) { return marks[p][w]; });
    if (kept.empty() || kept.size() == all.size()) continue;
    pdf::HostRandom random = host_random(ensemble, p, Purpose::Replacing);
    for (const std::size_t w : all) sources[p].push_back(marks[p][w] ? kept[random() % kept.size()] : w);
  }
  copy_walkers(ensemble, populations, sources);
}

std::vector<std::vector<double>> start_walkers(Ensemble& ensemble, const pdf::Model& model,
                                               const std::vector<formula::Values>& data, bool uses_starts) {
  constexpr int most_attempts = 200;
  constexpr int attempts_before_copying = 20;
  const std::size_t count = ensemble.layout().walkers;
  const std::size_t dimension = model.dimension();
  std::vector<double> positions(data.size() * count * dimension);
  std::vector marks(data.size(), std::vector<bool>(count, true));
  std::vector<std::vector<double>> failures(data.size());
  std::vector<Walkers> populations;
  std::vector<std::size_t> pending(data.size());
  std::iota(pending.begin(), pending.end(), 0);
  for (int attempt = 0; attempt < most_attempts && !pending.empty(); ++attempt) {
    parallel_for(pending.size(), [&](std::size_t i) {
      const std::size_t p = pending[i];
      pdf::StartSampler sampler(model, ensemble.layout().precision, data[p], uses_starts);
      pdf::HostRandom random = host_random(ensemble, p * most_attempts + attempt, Purpose::Starting);
      for (std::size_t w = 0; w < count; ++w) {
        if (marks[p][w])
          sampler.draw(random, attempt, std::span(positions).subspan((p * count + w) * dimension, dimension));
      }
    });
    ensemble.place(positions);
    populations = ensemble.populations();
    std::erase_if(pending, [&](std::size_t p) {
      marks[p] = lost_walkers(populations[p]);
      const std::size_t found = std::count(marks[p].begin(), marks[p].end(), false);
      if (attempt == 0) failures[p] = example_of(populations[p]);
      if (found > 0) failures[p].clear();
      return found == count ||
             (attempt >= attempts_before_copying && found > std::min(count / 4, 4 * dimension));
    });
  }
  replace_walkers(ensemble, populations, marks);
  return failures;
}

}  // namespace fieldwalk::mcmc
