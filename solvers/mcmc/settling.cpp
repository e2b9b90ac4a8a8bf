#include "solvers/mcmc/settling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "solvers/mcmc/geometry.hpp"
#include "solvers/mcmc/population.hpp"

namespace fieldwalk::mcmc {
namespace {

constexpr std::size_t records_per_window = 64;
constexpr double times_per_window = 10;

/// Records of an exponential decay, taken `spacing` apart, have the time coth(spacing / true time).
double time_in_steps(double time_in_records, std::size_t spacing) {
  return static_cast<double>(spacing) / std::atanh(1 / std::max(time_in_records, 1.1));
}

}  // namespace

Settling::Settling(Ensemble& ensemble, std::vector<std::string> names)
    : ensemble_(ensemble),
      names_(std::move(names)),
      positions_(empty_sums(names_.size())),
      densities_(empty_sums(1)) {}

analysis::ChainSums Settling::empty_sums(std::size_t columns) const {
  return {ensemble_.layout().walkers, ensemble_.layout().ensembles, columns, 4096};
}

void Settling::begin(std::size_t first_window, std::size_t last_step, bool may_end_early) {
  now_ = {first_window, last_step};
  may_end_early_ = may_end_early;
  is_done_ = ensemble_.steps_taken() >= last_step;
}

void Settling::begin_window() {
  const std::size_t left = now_.last_step - ensemble_.steps_taken();
  const std::size_t wanted = std::max(now_.first_window, 2 * now_.window_steps);
  now_.window_steps = left < 2 * wanted ? left : wanted;
  now_.cadence = {.every = std::max<std::size_t>(1, now_.window_steps / records_per_window)};
  positions_ = empty_sums(names_.size());
  densities_ = empty_sums(1);
  best_densities_.assign(ensemble_.layout().walkers, -std::numeric_limits<double>::infinity());
}

void Settling::advance(std::size_t steps) {
  if (now_.cadence.done == now_.window_steps) begin_window();
  const std::size_t count =
      ensemble_.advance_recording(std::min(steps, now_.window_steps - now_.cadence.done), now_.cadence);
  const Records records = ensemble_.records(count);
  const std::size_t walkers = best_densities_.size();
  const std::size_t record_size = walkers * names_.size();
  for (std::size_t record = 0; record < count; ++record) {
    const auto densities = std::span(records.log_densities).subspan(record * walkers, walkers);
    positions_.add(std::span(records.positions).subspan(record * record_size, record_size));
    densities_.add(densities);
    std::ranges::transform(densities, best_densities_, best_densities_.begin(), std::ranges::max);
  }
  if (now_.cadence.done == now_.window_steps) end_window();
}

void Settling::end_window() {
  is_done_ = ensemble_.steps_taken() >= now_.last_step;
  if (positions_.draws() < records_per_window / 4) return;
  const Walkers walkers = ensemble_.walkers();
  fault_ = find_fault(walkers);
  if (!fault_.empty()) {
    is_done_ = true;
    return;
  }

  const auto samples = static_cast<double>(positions_.draws() * walkers.size());
  double time = samples / densities_.moments(0).ess;
  double most_growth = 0.3 + 3 / std::sqrt(static_cast<double>(walkers.size()));
  spreading_.clear();
  for (std::size_t k = 0; k < walkers.dimension; ++k) {
    const analysis::Moments moments = positions_.moments(k);
    time = std::fmax(time, samples / moments.ess);
    if (std::log(moments.spreading) > most_growth) {
      most_growth = std::log(moments.spreading);
      spreading_ = names_[k];
    }
  }
  now_.time = time_in_steps(std::fmin(time, static_cast<double>(positions_.draws())), now_.cadence.every);

  const std::vector<bool> stragglers = find_stragglers(walkers, best_densities_);
  // With tempering, swaps free stuck walkers.
  if (ensemble_.betas().size() == 1) replace_walkers(ensemble_, {walkers}, {stragglers});
  const bool has_settled = times_per_window * now_.time <= static_cast<double>(now_.window_steps) &&
                           spreading_.empty() && std::count(stragglers.begin(), stragglers.end(), true) == 0;
  is_done_ = is_done_ || (has_settled && may_end_early_);
}

std::string Settling::find_fault(const Walkers& walkers) const {
  const bool is_double = ensemble_.layout().precision == Precision::Double;
  const double epsilon =
      is_double ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon();
  const auto farthest = std::ranges::max_element(
      walkers.positions, {}, [](double x) { return std::isnan(x) ? INFINITY : std::abs(x); });
  if (!(std::abs(*farthest) < (is_double ? 1e100 : 1e30))) {
    return fmt::format("'{}' ran away to {:.1e}: its posterior is improper. Give it a prior or bounds",
                       names_[(farthest - walkers.positions.begin()) % walkers.dimension], *farthest);
  }
  const std::vector<double> spreads = walkers.spreads();
  for (std::size_t k = 0; k < walkers.dimension; ++k) {
    const double typical = quantile_of(walkers.sample_of(k), 0.5);
    if (spreads[k] > 16 * epsilon * std::abs(typical)) continue;
    return fmt::format("the walkers differ in '{}' only by rounding, at {}. Subtract an offset from it{}",
                       names_[k], typical, is_double ? "" : ", or use precision = \"double\"");
  }
  std::string names;
  for (const std::size_t k : dependent_coordinates(walkers, 16 * epsilon)) {
    names += fmt::format("{}'{}'", names.empty() ? "" : ", ", names_[k]);
  }
  if (names.empty()) return "";
  return fmt::format(
      "the model fixes only a combination of {}, and they ran away: the posterior is improper. Give them "
      "priors or bounds",
      names);
}

void Settling::state(outputs::State& state) {
  state.value("settling/window", now_);
  state.value("settling/may_end_early", may_end_early_);
  state.value("settling/is_done", is_done_);
  positions_.state(state, "settling/positions");
  densities_.state(state, "settling/densities");
  state.list("settling/best_densities", best_densities_);
  state.list("settling/fault", fault_);
  state.list("settling/spreading", spreading_);
}

}  // namespace fieldwalk::mcmc
