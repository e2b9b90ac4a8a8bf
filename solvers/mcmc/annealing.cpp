#include "solvers/mcmc/annealing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "frameworks/support/parallel.hpp"
#include "solvers/mcmc/population.hpp"

namespace fieldwalk::mcmc {
namespace {

constexpr std::size_t most_heating_stages = 60;
constexpr std::size_t most_climbs = 8;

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
    const auto copies = static_cast<std::size_t>(std::max(0.0, std::ceil((weights[w] - ahead) / spacing)));
    ahead += static_cast<double>(copies) * spacing - weights[w];
    if (copies > 1) extra_copies.insert(extra_copies.end(), copies - 1, w);
    if (copies == 0) free_places.push_back(w);
  }
  std::ranges::shuffle(free_places, random);
  for (std::size_t i = 0; i < std::min(free_places.size(), extra_copies.size()); ++i)
    sources[free_places[i]] = extra_copies[i];
  return sources;
}

}  // namespace

Annealing::Annealing(Ensemble& ensemble, Options options)
    : ensemble_(ensemble), options_(std::move(options)), stage_steps_(mixing_steps(ensemble.dimension())) {
  for (const double beta : ensemble.betas()) {
    courses_.push_back(beta < 0                     ? Course{Phase::Done, beta}
                       : options_.starts_at_a_point ? Course{Phase::Heating, 1}
                                                    : Course{Phase::Cooling, 0});
  }
  // A short burn-in gets more stages by making them shorter; a given schedule gets longer ones.
  const std::size_t stages = options_.schedule.empty() ? 32 : options_.schedule.size();
  if (!options_.schedule.empty()) stage_steps_ *= 8;
  stage_steps_ = std::clamp<std::size_t>(options_.most_steps / stages, 1, stage_steps_);
}

void Annealing::advance(std::size_t steps) {
  if (now_.steps_left == 0) begin_stage();
  steps = std::min(steps, now_.steps_left);
  ensemble_.advance(steps);
  now_.steps_left -= steps;
}

void Annealing::begin_stage() {
  const std::vector<double>& schedule = options_.schedule;
  is_done_ = ensemble_.steps_taken() + stage_steps_ > options_.most_steps ||
             (!schedule.empty() && now_.stage == schedule.size());
  if (!is_done_ && schedule.empty()) {
    const std::vector<Walkers> populations = ensemble_.populations();
    std::vector<std::vector<std::size_t>> sources(populations.size());
    parallel_for(populations.size(),
                 [&](std::size_t p) { sources[p] = steer(courses_[p], populations[p], p); });
    copy_walkers(ensemble_, populations, sources);
    is_done_ = std::ranges::count(courses_, Phase::Done, &Course::phase) == std::ssize(courses_);
  }
  std::vector<double> betas;
  betas.reserve(courses_.size());
  for (const Course& course : courses_) {
    betas.push_back(course.beta < 0    ? course.beta
                    : is_done_         ? 1
                    : schedule.empty() ? course.beta
                                       : schedule[now_.stage]);
  }
  ensemble_.set_betas(std::move(betas));
  now_ = {now_.stage + 1, is_done_ ? 0 : stage_steps_};
}

std::vector<std::size_t> Annealing::steer(Course& course, const Walkers& walkers,
                                          std::size_t population) const {
  if (course.phase == Phase::Done) return {};
  const bool is_climbing =
      now_.stage > 0 &&
      quantile_of(walkers.log_densities(course.beta), 0.5) - course.level > level_noise(walkers);
  course.climbs = is_climbing ? course.climbs + 1 : 0;
  if (course.phase == Phase::Heating) heat(course, walkers, is_climbing);

  std::vector<std::size_t> sources;
  if (course.phase == Phase::Cooling && (!is_climbing || course.climbs > most_climbs)) {
    const double limit = 1 - course.beta;
    const double rise = next_rise(walkers.log_likelihoods, limit);
    pdf::HostRandom random = host_random(ensemble_, population, Purpose::Resampling);
    sources = resample(importance_weights(walkers.log_likelihoods, rise), random);
    course = rise == limit ? Course{Phase::Done, 1} : Course{Phase::Cooling, course.beta + rise};
  }
  std::vector<double> densities = walkers.log_densities(course.beta);
  for (std::size_t w = 0; w < sources.size(); ++w)
    densities[w] = walkers.log_density(sources[w], course.beta);
  course.level = quantile_of(std::move(densities), 0.5);
  return sources;
}

void Annealing::heat(Course& course, const Walkers& walkers, bool is_climbing) const {
  double log_size = 0;
  for (const double spread : walkers.spreads()) log_size += std::log(spread);
  const bool is_growing = now_.stage == 0 || log_size > course.log_size + 0.5;
  course.log_size = log_size;
  if (course.climbs > 1) course.beta /= 4;
  if ((!is_climbing && !is_growing) || now_.stage == most_heating_stages) course.phase = Phase::Cooling;
}

void Annealing::state(outputs::State& state) {
  state.value("annealing/stage", now_);
  state.value("annealing/is_done", is_done_);
  state.list("annealing/courses", courses_);
}

}  // namespace fieldwalk::mcmc
