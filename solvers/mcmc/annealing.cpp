#include "solvers/mcmc/annealing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "solvers/mcmc/population.hpp"

namespace fieldwalk::mcmc {
namespace {

constexpr std::size_t most_heating_stages = 60;
constexpr std::size_t most_climbs = 8;

double median_density(const Walkers& walkers, double beta) {
  std::vector<double> densities(walkers.size());
  for (std::size_t w = 0; w < densities.size(); ++w) densities[w] = walkers.log_density(w, beta);
  return quantile_of(std::move(densities), 0.5);
}

/// likelihood^rise, scaled so that the largest is 1.
std::vector<double> importance_weights(std::vector<double> log_likelihoods, double rise) {
  const double best = std::ranges::max(log_likelihoods);
  for (double& value : log_likelihoods) value = std::exp(rise * (value - best));
  return log_likelihoods;
}

/// The rise in beta, at most `limit`, whose weights are worth half as many equal ones.
double next_rise(const std::vector<double>& log_likelihoods, double limit) {
  std::vector<double> sample(std::min<std::size_t>(log_likelihoods.size(), 4096));
  for (std::size_t i = 0; i < sample.size(); ++i)
    sample[i] = log_likelihoods[i * log_likelihoods.size() / sample.size()];
  const auto is_gentle = [&](double rise) {
    const std::vector<double> weights = importance_weights(sample, rise);
    const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
    return 2 * sum * sum >= static_cast<double>(weights.size()) *
                                std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
  };
  if (is_gentle(limit)) return limit;
  double gentle = 1e-300;
  for (int halving = 0; halving < 16; ++halving) {
    const double middle = std::sqrt(gentle) * std::sqrt(limit);
    (is_gentle(middle) ? gentle : limit) = middle;
  }
  return gentle;
}

/// Systematic resampling. Survivors keep their places, and extra copies go to random free ones.
std::vector<std::size_t> resample(const std::vector<double>& weights, pdf::HostRandom& random) {
  const double spacing =
      std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(weights.size());
  std::vector<std::size_t> sources(weights.size());
  std::iota(sources.begin(), sources.end(), 0);
  std::vector<std::size_t> free_places;
  std::vector<std::size_t> extra_copies;
  double ahead = pdf::draw_uniform(random, 0, spacing);
  for (std::size_t w = 0; w < weights.size(); ++w) {
    int copies = 0;
    for (ahead -= weights[w]; ahead < 0; ahead += spacing) {
      if (++copies > 1) extra_copies.push_back(w);
    }
    if (copies == 0) free_places.push_back(w);
  }
  std::ranges::shuffle(free_places, random);
  for (std::size_t i = 0; i < std::min(free_places.size(), extra_copies.size()); ++i)
    sources[free_places[i]] = extra_copies[i];
  return sources;
}

}  // namespace

Annealing::Annealing(Ensemble& ensemble, std::size_t dimension, Options options)
    : ensemble_(ensemble),
      options_(std::move(options)),
      stage_steps_(std::max<std::size_t>(32, 4 * dimension)),
      now_{options_.starts_at_a_point ? Phase::Heating : Phase::Cooling,
           options_.starts_at_a_point ? 1.0 : 0.0} {
  // A short burn-in gets more stages by making them shorter; a given schedule gets longer ones.
  const std::size_t stages = options_.schedule.empty() ? 32 : options_.schedule.size();
  if (!options_.schedule.empty()) stage_steps_ *= 8;
  stage_steps_ = std::clamp<std::size_t>(options_.most_steps / stages, 1, stage_steps_);
}

void Annealing::advance(std::size_t steps) {
  if (now_.steps_left == 0) begin_stage();
  steps = std::min(steps, now_.steps_left);
  ensemble_.advance(steps, now_.beta);
  now_.steps_left -= steps;
}

void Annealing::begin_stage() {
  const std::vector<double>& schedule = options_.schedule;
  if (ensemble_.steps_taken() + stage_steps_ > options_.most_steps ||
      (!schedule.empty() && now_.stage == schedule.size())) {
    now_.phase = Phase::Done;
    return;
  }
  if (schedule.empty()) {
    const Walkers walkers = ensemble_.walkers();
    // In equilibrium the log density scatters by about sqrt(dimension / 2).
    const double scatter = std::sqrt(0.5 * static_cast<double>(walkers.dimension));
    const double noise = 0.25 + 4 / std::sqrt(static_cast<double>(walkers.size()));
    const bool is_climbing =
        now_.stage > 0 && median_density(walkers, now_.beta) - now_.level > std::max(1.0, noise * scatter);
    now_.climbs = is_climbing ? now_.climbs + 1 : 0;
    if (now_.phase == Phase::Heating) heat(walkers, is_climbing);
    if (now_.phase == Phase::Cooling && (!is_climbing || now_.climbs > most_climbs)) cool(walkers);
    now_.level = median_density(ensemble_.walkers(), now_.beta);
  } else {
    now_.beta = schedule[now_.stage];
  }
  now_.stage += 1;
  now_.steps_left = is_done() ? 0 : stage_steps_;
}

void Annealing::heat(const Walkers& walkers, bool is_climbing) {
  double log_size = 0;
  for (const double spread : spreads_of(walkers)) log_size += std::log(spread);
  const bool is_growing = now_.stage == 0 || log_size > now_.log_size + 0.5;
  now_.log_size = log_size;
  if (now_.climbs > 1) now_.beta /= 4;
  if ((!is_climbing && !is_growing) || now_.stage == most_heating_stages) now_.phase = Phase::Cooling;
}

void Annealing::cool(const Walkers& walkers) {
  const double limit = 1 - now_.beta;
  const double rise = next_rise(walkers.log_likelihoods, limit);
  pdf::HostRandom random = host_random(options_.seed, ensemble_.steps_taken());
  copy_walkers(ensemble_, walkers, resample(importance_weights(walkers.log_likelihoods, rise), random),
               random);
  now_.beta += rise;
  now_.climbs = 0;
  if (rise == limit) now_.phase = Phase::Done;
}

}  // namespace fieldwalk::mcmc
