#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "frameworks/random/random_field.hpp"
#include "outputs/state.hpp"
#include "solvers/spectral/implicit.hpp"
#include "solvers/spectral/judge.hpp"
#include "solvers/spectral/method_choice.hpp"
#include "solvers/spectral/resolution.hpp"

namespace fieldwalk::spectral {

/// Counted work.
struct Work {
  std::uint64_t steps = 0;
  std::uint64_t implicit_steps = 0;
  std::uint64_t rejected = 0;
  std::uint64_t evaluations = 0;
};

/// Evolves a problem on the device. Between calls, the trial solution is the state.
class Stepper {
 public:
  Stepper(const compute::Device& device, Problem problem, const Blueprint& plan);

  Pipeline& pipeline() { return pipeline_; }
  Judge& judge() { return judge_; }

  /// Takes the fields at time 0 from the pipeline's cells, and logs them.
  void start();
  /// Takes a batch of steps, landing on `stop` if they reach it, unless an event or a failure comes first.
  void advance(double stop);
  /// Hands over the rows logged since the last call: time, energy, probes, events' probes, integrals.
  std::vector<double> take_log() { return std::exchange(log_, {}); }

  double time() const { return judge_[TIME]; }
  double step() const { return judge_[PROPOSED]; }
  const Work& work() const { return work_; }
  /// The newest row of the log.
  const std::vector<double>& latest() const { return latest_; }
  /// NaN for an event that has not happened.
  const std::vector<double>& event_times() const { return event_times_; }
  bool is_stopped_by_event() const;
  bool has_fixed_steps() const { return problem_.fixed_step > 0; }
  /// Why no step can be taken, or GOOD. The state is then the last good one.
  Verdict failure() const { return failure_; }
  /// Of fixed steps, in a flow where it should fall.
  std::uint64_t energy_rises() const { return static_cast<std::uint64_t>(judge_[ENERGY_RISES]); }
  const ResolutionWatch& resolution(std::size_t field, int axis) const {
    return resolution_[3 * field + axis];
  }

  /// Saves or restores all that later steps depend on.
  void state(outputs::State& state);

 private:
  void apply_settings();
  bool wants_implicit() const;
  std::size_t attempts_to_queue() const;
  void fit_stiffness();
  void watch_resolution();
  void queue_start();
  void take_exponential_steps(std::size_t attempts);
  void take_seed_step();
  void take_implicit_steps(std::size_t attempts);
  /// One attempt with the step that the judge's copy holds and the last attempt's noise, waited for.
  void repeat_attempt(bool implicit, Judging judging);
  /// Takes in the steps that the device has logged, and makes the trial solution and the state agree.
  void collect(bool implicit);
  void locate_events(bool implicit);
  double locate_event(int event, double at_end, bool implicit);

  Problem problem_;
  Judge judge_;
  Pipeline pipeline_;
  std::optional<random::RandomField> noise_;
  std::size_t largest_batch_;

  Work work_;
  MethodChoice choice_;
  implicit::History history_;
  std::size_t batch_ = 1;
  Verdict failure_ = GOOD;
  std::vector<double> latest_, event_times_, log_;
  std::vector<ResolutionWatch> resolution_;
};

}  // namespace fieldwalk::spectral
