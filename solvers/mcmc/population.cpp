#include "solvers/mcmc/population.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/pdf/start.hpp"

namespace fieldwalk::mcmc {

pdf::HostRandom host_random(std::uint64_t seed, std::uint64_t step) {
  std::seed_seq words{seed, seed >> 32, step, step >> 32};
  return pdf::HostRandom(words);
}

double quantile_of(std::vector<double> values, double probability) {
  const auto place = values.begin() + std::lround(probability * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

std::vector<double> sample_of(const Walkers& walkers, std::size_t coordinate) {
  std::vector<double> values(std::min<std::size_t>(walkers.size(), 1024));
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = walkers.at(i * walkers.size() / values.size())[coordinate];
  return values;
}

std::vector<double> spreads_of(const Walkers& walkers) {
  std::vector<double> spreads(walkers.dimension);
  for (std::size_t k = 0; k < spreads.size(); ++k) {
    const std::vector<double> values = sample_of(walkers, k);
    spreads[k] = quantile_of(values, 0.75) - quantile_of(values, 0.25);
  }
  return spreads;
}

void copy_walkers(Ensemble& ensemble, const Walkers& walkers, std::span<const std::size_t> sources,
                  pdf::HostRandom& random) {
  const double nudge = ensemble.layout().precision == Precision::Double ? 1e-7 : 1e-4;
  const std::vector<double> spreads = spreads_of(walkers);
  Walkers moved = walkers;
  for (std::size_t w = 0; w < sources.size(); ++w) {
    for (std::size_t k = 0; sources[w] != w && k < walkers.dimension; ++k) {
      const double x = walkers.at(sources[w])[k];
      moved.at(w)[k] = x + nudge * (spreads[k] > 0 ? spreads[k] : x) * pdf::draw_uniform(random, -1, 1);
    }
  }
  ensemble.place(moved.positions);

  moved = ensemble.walkers();
  bool any_fell_out = false;
  for (std::size_t w = 0; w < sources.size(); ++w) {
    if (std::isfinite(moved.log_density(w))) continue;
    std::ranges::copy(walkers.at(sources[w]), moved.at(w).begin());
    any_fell_out = true;
  }
  if (any_fell_out) ensemble.place(moved.positions);
}

void replace_walkers(Ensemble& ensemble, const Walkers& walkers, const std::vector<bool>& is_marked,
                     pdf::HostRandom& random) {
  std::vector<std::size_t> sources(walkers.size());
  std::iota(sources.begin(), sources.end(), 0);
  std::vector<std::size_t> kept = sources;
  std::erase_if(kept, [&](std::size_t w) { return is_marked[w]; });
  if (kept.size() == sources.size()) return;
  for (std::size_t& source : sources) {
    if (is_marked[source]) source = kept[random() % kept.size()];
  }
  copy_walkers(ensemble, walkers, sources, random);
}

void start_walkers(Ensemble& ensemble, const pdf::Model& model, std::uint64_t seed) {
  constexpr int most_attempts = 200;
  constexpr int attempts_before_copying = 20;
  const std::size_t count = ensemble.layout().walkers;
  pdf::StartSampler sampler(model, ensemble.layout().precision);
  pdf::HostRandom random = host_random(seed, ~std::uint64_t{0});
  Walkers walkers{model.dimension(), std::vector<double>(count * model.dimension())};
  std::vector<bool> is_lost(count, true);
  std::vector<double> example;
  std::size_t found = 0;
  for (int attempt = 0; attempt < most_attempts && found < count; ++attempt) {
    if (attempt > attempts_before_copying && found > std::min(count / 4, 4 * model.dimension())) break;
    for (std::size_t w = 0; w < count; ++w) {
      if (is_lost[w]) sampler.draw(random, attempt, walkers.at(w));
    }
    ensemble.place(walkers.positions);
    walkers = ensemble.walkers();
    for (std::size_t w = 0; w < count; ++w) is_lost[w] = !std::isfinite(walkers.log_density(w));
    found = std::count(is_lost.begin(), is_lost.end(), false);
    if (attempt == 0) {
      // The most telling failure is one that got past the prior.
      const auto has_prior =
          std::ranges::find_if(walkers.log_priors, [](double x) { return std::isfinite(x); });
      const std::span<const double> first = walkers.at((has_prior - walkers.log_priors.begin()) % count);
      example.assign(first.begin(), first.end());
    }
  }
  if (found == 0) model.refuse_start(example);
  replace_walkers(ensemble, walkers, is_lost, random);
}

}  // namespace fieldwalk::mcmc
