#include "solvers/spectral/stepper.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "solvers/spectral/exponential.hpp"

namespace fieldwalk::spectral {
namespace {

constexpr std::uint32_t thermal_noise_streams = 1U << 31;

double epsilon_of(Precision precision) {
  return precision == Precision::Double ? std::numeric_limits<double>::epsilon()
                                        : std::numeric_limits<float>::epsilon();
}

/// A constant for a coefficient between `least` and `greatest`. From half the greatest up, what is left to
/// the explicit side cannot outweigh it, and the exponential method is stable at any step.
double stabilizer(double least, double greatest) {
  return greatest < 0 ? greatest : (greatest + std::max(least, 0.0)) / 2;
}

}  // namespace

Stepper::Stepper(const compute::Device& device, Problem problem, const Blueprint& plan)
    : problem_(std::move(problem)),
      judge_(device, problem_, plan),
      pipeline_(device, problem_, plan, judge_.block()),
      largest_batch_(std::clamp<std::size_t>((device.info().is_gpu ? 1 << 30 : 1 << 23) / plan.register_size,
                                             1, Judge::most_attempts / 2)),
      event_times_(problem_.events.size(), std::numeric_limits<double>::quiet_NaN()),
      resolution_(3 * problem_.equations.fields) {
  if (problem_.equations.noisy)
    noise_.emplace(device, problem_.precision, random::Family{problem_.seed, thermal_noise_streams},
                   plan.register_size);
}

void Stepper::apply_settings() {
  const grid::Grid& grid = problem_.grid;
  judge_[ALWAYS] = 1;
  judge_[FIXED] = problem_.fixed_step > 0 ? 1 : 0;
  judge_[LONGEST] = problem_.fixed_step > 0 ? problem_.fixed_step : problem_.longest_step;
  judge_[TOLERANCE] = problem_.tolerance;
  judge_[EPSILON] = epsilon_of(problem_.precision);
  judge_[DISSIPATIVE] = problem_.equations.dissipative ? 1 : 0;
  judge_[CELL_VOLUME] = grid.cell_volume();
  judge_[VOLUME] = grid.cell_volume() * static_cast<double>(grid.cell_count());
  for (std::size_t e = 0; e < problem_.events.size(); ++e) {
    judge_[judge_.counts().levels + static_cast<int>(e)] = problem_.events[e].level;
  }
}

void Stepper::start() {
  apply_settings();
  const bool is_fixed = problem_.fixed_step > 0;
  // The implicit method starts from a few exponential steps, which are short so that they add no error.
  judge_[PROPOSED] = judge_[LONGEST] * (!is_fixed ? 1e-6 : wants_implicit() ? 1.0 / 64 : 1);
  judge_.send();
  pipeline_.load();
  fit_stiffness();
  watch_resolution();
  queue_start();
  judge_.receive();
  latest_.assign(judge_.row(0).begin(), judge_.row(0).end());
  log_ = latest_;
  failure_ = judge_.verdict();
}

bool Stepper::wants_implicit() const {
  return problem_.may_use_implicit() && (problem_.method == Method::Implicit || choice_.is_implicit());
}

bool Stepper::is_stopped_by_event() const {
  for (std::size_t e = 0; e < event_times_.size(); ++e) {
    if (problem_.events[e].stops && event_times_[e] <= time()) return true;
  }
  return false;
}

void Stepper::fit_stiffness() {
  const phase_field::Equations& equations = problem_.equations;
  if (equations.stiffness.empty()) return;
  pipeline_.survey(equations.stiffness, 0, ALWAYS);
  const phase_field::Pass& pass = equations.passes[equations.stiffness.back()];
  const std::vector<double> extremes = judge_.totals(pipeline_.row_partials(), pass.first_tally, pass.tallies,
                                                     judge_.counts().row_groups, true);
  bool moved = false;
  for (std::size_t term = 0; term < equations.stiff_terms; ++term) {
    const double greatest = extremes[2 * term], least = -extremes[2 * term + 1];
    if (!std::isfinite(greatest - least)) continue;
    // The preconditioner does best with the value in the bulk phases, where the curvature is greatest.
    double fitted = wants_implicit() && history_.is_full() ? greatest : stabilizer(least, greatest);
    if (problem_.fixed_step > 0) fitted = std::max(fitted, 0.0);
    double& coefficient = judge_[STIFFNESS + static_cast<int>(term)];
    moved = moved || std::abs(fitted - coefficient) > 0.1 * std::max(std::abs(greatest), std::abs(least));
    coefficient = fitted;
  }
  batch_ = moved ? (batch_ + 1) / 2 : std::min(2 * batch_, largest_batch_);
  judge_[ENERGY_ROUNDING] =
      16 * judge_[EPSILON] * (judge_[VOLUME] * extremes.back() + std::abs(judge_[ENERGY]));
}

void Stepper::watch_resolution() {
  const Counts& counts = judge_.counts();
  pipeline_.spectrum();
  const std::vector<double> tallies = judge_.totals(
      pipeline_.column_partials(), 0, 3 * counts.fields * SPECTRUM_TALLIES, counts.column_groups, false);
  for (std::size_t i = 0; i < resolution_.size(); ++i) {
    if (!problem_.equations.spatial[i / 3]) continue;
    resolution_[i].observe(time(), std::span(tallies).subspan(i * SPECTRUM_TALLIES, SPECTRUM_TALLIES),
                           judge_[counts.scales + static_cast<int>(i / 3)]);
  }
}

// Each batch begins by evaluating the state afresh, so a checkpoint needs the state alone. That is row 0.
void Stepper::queue_start() {
  judge_[ACTIVE] = 1;
  judge_[ROWS] = judge_[ATTEMPTS] = 0;
  judge_.send();
  exponential::queue_start(pipeline_, judge_, problem_.equations);
  ++work_.evaluations;
}

std::size_t Stepper::attempts_to_queue() const {
  const double left = std::ceil((judge_[STOP] - time()) / std::min(step(), judge_[LONGEST]));
  const std::size_t batch = problem_.equations.stiffness.empty() ? largest_batch_ : batch_;
  return static_cast<std::size_t>(std::clamp(left, 1.0, static_cast<double>(batch)));
}

void Stepper::collect(bool implicit) {
  const auto rows = static_cast<std::size_t>(judge_[ROWS]);
  for (std::size_t row = 1; row < rows; ++row) {
    latest_.assign(judge_.row(row).begin(), judge_.row(row).end());
    log_.insert(log_.end(), latest_.begin(), latest_.end());
  }
  const auto attempts = static_cast<std::uint64_t>(judge_[ATTEMPTS]),
             steps = std::max<std::size_t>(rows, 1) - 1;
  work_.steps += steps;
  work_.rejected += attempts - steps;
  work_.implicit_steps += implicit ? steps : 0;
  work_.evaluations += implicit ? 0 : attempts * exponential::evaluations_per_step;

  const Registers& registers = pipeline_.registers();
  if (judge_[ACCEPTED] == 0) {
    registers.trial.copy_from(registers.state);
  } else if (!implicit || steps > 0) {
    if (implicit) history_.keep_state(registers);
    registers.state.copy_from(registers.trial);
  }
  judge_[ROWS] = 1;
  judge_[ATTEMPTS] = 0;
}

void Stepper::take_exponential_steps(std::size_t attempts) {
  queue_start();
  for (std::size_t i = 0; i < attempts; ++i) {
    if (noise_) noise_->fill_normal(pipeline_.registers().extra);
    exponential::queue_attempt(pipeline_, judge_, problem_.equations, JUDGE_EXPONENTIAL);
  }
  judge_.receive();
  const auto verdict = judge_.verdict();
  if (verdict == CROSSED) return locate_events(false);
  if (judge_[ROWS] == 0 || (verdict != GOOD && problem_.fixed_step > 0)) failure_ = verdict;
  collect(false);
}

void Stepper::take_seed_step() {
  const double before = time(), proposed = step();
  history_.keep_state(pipeline_.registers());
  take_exponential_steps(1);
  if (time() > before) history_.confirm(before);
  judge_[PROPOSED] = std::min({step(), 1.5 * proposed, time() > before ? 1.5 * (time() - before) : proposed});
}

void Stepper::take_implicit_steps(std::size_t attempts) {
  queue_start();
  judge_.receive();
  if (judge_[ROWS] == 0) failure_ = judge_.verdict();
  for (std::size_t i = 0; i < attempts && judge_[ACTIVE] != 0; ++i) {
    const double before = time();
    repeat_attempt(true, JUDGE_IMPLICIT);
    judge_.verdict() == CROSSED ? locate_events(true) : collect(true);
    if (time() > before) history_.confirm(before);
  }
}

void Stepper::repeat_attempt(bool implicit, Judging judging) {
  judge_[ACTIVE] = 1;
  if (implicit) {
    work_.evaluations += implicit::attempt(pipeline_, judge_, problem_.equations, history_, judging);
    return;
  }
  judge_.send();
  exponential::queue_attempt(pipeline_, judge_, problem_.equations, judging);
  judge_.receive();
  if (judging == JUDGE_NOTHING) work_.evaluations += exponential::evaluations_per_step;
}

void Stepper::advance(double stop) {
  const double time_before = time(), step_before = step();
  const std::uint64_t evaluations_before = work_.evaluations;
  const bool seeding = wants_implicit() && !history_.is_full();
  for (std::size_t e = 0; e < event_times_.size(); ++e) {
    if (problem_.events[e].stops && event_times_[e] < stop) stop = event_times_[e];
  }
  judge_[STOP] = stop;
  fit_stiffness();
  if (seeding) {
    take_seed_step();
  } else if (wants_implicit()) {
    take_implicit_steps(std::min<std::size_t>(largest_batch_, 12));
  } else {
    history_.count = 0;
    take_exponential_steps(attempts_to_queue());
  }
  watch_resolution();

  if (!seeding && time() > time_before) {
    choice_.record(time() - time_before, static_cast<double>(work_.evaluations - evaluations_before),
                   step() > 2 * step_before);
  }
  const double shortest =
      64 * epsilon_of(judge_.block().precision()) * std::max(time(), 1e-12 * judge_[LONGEST]);
  if (step() < shortest && failure_ == GOOD) {
    failure_ = std::max(INACCURATE, static_cast<Verdict>(judge_[LAST_FAULT]));
  }
}

void Stepper::state(outputs::State& state) {
  state.list("control", judge_.copy());
  state.value("work", work_);
  state.value("method", choice_);
  state.value("history", history_);
  state.value("batch", batch_);
  state.value("failure", failure_);
  state.list("latest", latest_);
  state.list("events", event_times_);
  state.list("resolution", resolution_);

  const Registers& registers = pipeline_.registers();
  const std::size_t bytes = pipeline_.slot_count() * bytes_per_real(problem_.precision);
  const auto series = [&](const std::string& name, const compute::Memory& values, std::size_t index) {
    if (!state.restoring()) pipeline_.reorder(values, index, registers.second, true);
    state.blocks(name, bytes, [&](std::size_t offset, std::span<std::byte> block) {
      state.restoring() ? registers.second.write_bytes(block, offset)
                        : registers.second.read_bytes(block, offset);
    });
    if (state.restoring()) pipeline_.reorder(values, index, registers.second, false);
  };
  series("series", registers.state, 0);
  for (int j = 0; j < HISTORY && history_.count > 0; ++j)
    series("history_" + std::to_string(j), registers.extra, j);
  if (noise_) state.buffer("noise", noise_->state());
  if (!state.restoring()) return;
  registers.trial.copy_from(registers.state);
  apply_settings();
  judge_.send();
}

}  // namespace fieldwalk::spectral
