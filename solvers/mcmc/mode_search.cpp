#include "solvers/mcmc/mode_search.hpp"

#include <algorithm>
#include <cmath>

#include "solvers/mcmc/population.hpp"

namespace fieldwalk::mcmc {
namespace {

constexpr std::size_t most_rounds = 5;
constexpr std::size_t least_quench_legs = 3;
constexpr std::size_t most_quench_legs = 40;
constexpr std::size_t snapshots_per_quench = 3;
constexpr double coldest_search = 0.25;
constexpr double least_mass = 1e-4;
/// Multiply-adds to spend on one cooling, within the limits on its legs.
constexpr double cooling_budget = 2e9;

bool are_one_mode(const Gaussian& a, const Gaussian& b) {
  const auto dimension = static_cast<double>(a.mean.size());
  return std::max(a.squared_distance(b.mean), b.squared_distance(a.mean)) < 4 + dimension &&
         std::abs(a.mean_log_density - b.mean_log_density) < 2 + std::sqrt(dimension);
}

}  // namespace

bool ModeSearch::is_possible(const pdf::Model& model, const Layout& layout) {
  return model.improper_parameter() == nullptr && model.dimension() <= Mixture::most_jump_dimensions &&
         layout.ensembles >= 4 && layout.walkers / layout.ensembles >= 2 * model.dimension();
}

ModeSearch::ModeSearch(Ensemble& ensemble, const pdf::Model& model, double operations, std::size_t last_step)
    : ensemble_(ensemble),
      model_(model),
      cooling_steps_(std::max<std::size_t>(8, model.dimension())),
      last_step_(last_step) {
  const double leg_cost =
      static_cast<double>(cooling_steps_ * ensemble.layout().walkers) * (operations + 300);
  const auto affordable = static_cast<std::size_t>(cooling_budget / leg_cost);
  cooling_legs_ = std::clamp<std::size_t>(affordable, 32, 48 * std::min<std::size_t>(model.dimension(), 12));
}

void ModeSearch::advance(std::size_t steps) {
  if (now_.steps_left == 0) end_leg();
  steps = std::min(steps, now_.steps_left);
  ensemble_.advance(steps);
  now_.steps_left -= steps;
}

void ModeSearch::end_leg() {
  const Walkers walkers = ensemble_.walkers();
  now_.leg += 1;
  if (now_.phase == Phase::Waiting) {
    annealed_ = walkers.positions;
    choose_distant_seeds(walkers);
    begin_quench();
  } else if (now_.phase == Phase::Quenching) {
    watch_quench(walkers);
  } else {
    note_surprises(walkers);
    if (now_.leg == cooling_legs_) begin_quench();
  }
  if (now_.phase == Phase::Cooling) {
    const double progress = static_cast<double>(now_.leg) / static_cast<double>(cooling_legs_);
    ensemble_.set_betas({now_.hottest * std::pow(coldest_search / now_.hottest, progress)});
  }
  now_.steps_left = now_.phase == Phase::Cooling ? cooling_steps_ : mixing_steps(walkers.dimension);
  if (is_done() || ensemble_.steps_taken() + now_.steps_left > last_step_) finish();
}

void ModeSearch::finish() {
  now_ = {Phase::Done};
  ensemble_.set_betas({1});
  ensemble_.place(annealed_);
  // The farthest walkers were quenched, so those that lie low and outside all modes are in light ones.
  const Walkers walkers = ensemble_.walkers();
  const auto dimension = static_cast<double>(walkers.dimension);
  std::vector<bool> is_stray(walkers.size());
  for (std::size_t w = 0; w < walkers.size(); ++w) {
    is_stray[w] = std::ranges::all_of(modes_.parts, [&](const Gaussian& part) {
      return walkers.log_density(w) < part.mean_log_density - 5 - dimension &&
             part.squared_distance(walkers.at(w)) > 100 + 10 * dimension;
    });
  }
  replace_walkers(ensemble_, {walkers}, {is_stray});
  annealed_ = {};
  quenched_ = {};
}

/// Each seed is the walker farthest from those before it.
void ModeSearch::choose_distant_seeds(const Walkers& walkers) {
  const std::vector<double> spreads = walkers.spreads();
  std::vector<double> distances(std::min<std::size_t>(walkers.size(), 4096), INFINITY);
  for (std::size_t e = 0; e < ensemble_.layout().ensembles; ++e) {
    const std::span<const double> seed = walkers.at(std::ranges::max_element(distances) - distances.begin());
    seeds_.insert(seeds_.end(), seed.begin(), seed.end());
    for (std::size_t w = 0; w < distances.size(); ++w) {
      double squares = 0;
      for (std::size_t k = 0; k < seed.size(); ++k)
        squares += std::pow((walkers.at(w)[k] - seed[k]) / spreads[k], 2);
      distances[w] = std::fmin(distances[w], squares);
    }
  }
}

void ModeSearch::begin_quench() {
  const Layout& layout = ensemble_.layout();
  Walkers walkers = ensemble_.walkers();
  std::vector<std::size_t> sources;
  for (std::size_t e = 0; e < layout.ensembles; ++e) {
    std::copy_n(&seeds_[e * walkers.dimension], walkers.dimension,
                walkers.at(layout.first_walker(e)).begin());
    sources.resize(layout.first_walker(e + 1), layout.first_walker(e));
  }
  ensemble_.set_betas({1});
  copy_walkers(ensemble_, {walkers}, {sources}, 1e-3);
  scores_.assign(layout.ensembles, 0);
  now_.phase = Phase::Quenching;
  now_.leg = 0;
}

Walkers ModeSearch::ensemble_of(const Walkers& walkers, std::size_t ensemble) const {
  const Layout& layout = ensemble_.layout();
  Walkers members;
  for (std::size_t first = 0; first < walkers.size(); first += layout.walkers) {
    members.append(walkers, first + layout.first_walker(ensemble), first + layout.first_walker(ensemble + 1));
  }
  return members;
}

void ModeSearch::watch_quench(const Walkers& walkers) {
  bool is_moving = now_.leg < least_quench_legs;
  for (std::size_t e = 0; e < scores_.size(); ++e) {
    const Walkers members = ensemble_of(walkers, e);
    const double level = quantile_of(members.log_densities(), 0.5);
    is_moving = is_moving || std::abs(level - scores_[e]) > level_noise(members);
    scores_[e] = level;
  }
  if (is_moving && now_.leg < most_quench_legs && quenched_.size() == 0) return;
  quenched_.append(walkers, 0, walkers.size());
  if (quenched_.size() < snapshots_per_quench * walkers.size()) return;

  const bool has_news = add_modes();
  quenched_ = {};
  if (has_news && ++now_.round < most_rounds && !modes_.parts.empty()) return begin_cooling();
  now_.phase = Phase::Done;
}

bool ModeSearch::add_modes() {
  std::vector<Gaussian>& parts = modes_.parts;
  const std::size_t known = parts.size();
  std::vector<Walkers> members(known);
  for (std::size_t e = 0; e < scores_.size(); ++e) {
    const Walkers own = ensemble_of(quenched_, e);
    const Gaussian fit(own);
    if (!std::isfinite(fit.log_mass())) continue;
    const std::size_t k =
        std::ranges::find_if(parts, [&](const Gaussian& part) { return are_one_mode(part, fit); }) -
        parts.begin();
    if (k == parts.size()) {
      parts.push_back(fit);
      members.emplace_back();
    }
    members[k].append(own, 0, own.size());
  }
  for (std::size_t k = known; k < parts.size(); ++k) parts[k] = Gaussian(members[k]);

  double heaviest = -INFINITY;
  for (const Gaussian& part : parts) heaviest = std::max(heaviest, part.log_mass());
  for (Gaussian& part : parts) part.weight = std::exp(part.log_mass() - heaviest);
  const auto is_light = [](const Gaussian& part) { return part.weight < least_mass; };
  const bool has_news =
      !std::all_of(parts.begin() + static_cast<std::ptrdiff_t>(known), parts.end(), is_light);
  std::erase_if(parts, is_light);
  std::ranges::stable_sort(parts, std::greater(), &Gaussian::weight);
  parts.resize(std::min(parts.size(), Mixture::most_parts));
  return has_news;
}

void ModeSearch::begin_cooling() {
  const double mode_level = modes_.parts[0].mean_log_density;
  if (!start_walkers(ensemble_, model_, {{}}, false)[0].empty()) {
    now_.phase = Phase::Done;
    return;
  }
  // At this beta, a typical draw from the prior is as dense as a typical walker of a Gaussian mode.
  const double deficit = mode_level - quantile_of(ensemble_.walkers().log_densities(), 0.5);
  const double scatter = 0.5 * static_cast<double>(model_.dimension());
  now_.hottest = std::clamp(scatter / std::max(deficit, scatter), 1e-12, coldest_search);
  now_.phase = Phase::Cooling;
  now_.leg = 0;
  scores_.assign(scores_.size(), 0);
}

/// Each band of temperatures gives one seed: the point whose density falls least short of the peak, measured
/// against what the known modes predict there.
void ModeSearch::note_surprises(const Walkers& walkers) {
  const std::size_t band = (now_.leg - 1) * scores_.size() / cooling_legs_;
  const auto dimension = static_cast<double>(walkers.dimension);
  double top = -INFINITY;
  for (const Gaussian& part : modes_.parts) top = std::max(top, part.mean_log_density + dimension + 5);
  for (std::size_t w = 0; w < std::min<std::size_t>(walkers.size(), 4096); ++w) {
    double predicted = -INFINITY;
    for (const Gaussian& part : modes_.parts) {
      predicted =
          std::max(predicted, part.mean_log_density + (dimension - part.squared_distance(walkers.at(w))) / 2);
    }
    const double surprise = (top - predicted) / std::max(top - walkers.log_density(w), 1.0);
    if (!(surprise > scores_[band])) continue;
    scores_[band] = surprise;
    std::ranges::copy(walkers.at(w), &seeds_[band * walkers.dimension]);
  }
}

void ModeSearch::state(outputs::State& state) {
  state.value("search/leg", now_);
  state.list("search/annealed", annealed_);
  state.list("search/seeds", seeds_);
  state.list("search/scores", scores_);
  state.value("search/dimension", quenched_.dimension);
  state.list("search/positions", quenched_.positions);
  state.list("search/log_priors", quenched_.log_priors);
  state.list("search/log_likelihoods", quenched_.log_likelihoods);
  modes_.state(state, "search/modes");
}

}  // namespace fieldwalk::mcmc
