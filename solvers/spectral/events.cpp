// The part of Stepper that finds when within a step an event happens.

#include <algorithm>
#include <cmath>

#include "solvers/spectral/stepper.hpp"

namespace fieldwalk::spectral {

// Regula falsi, in its Illinois form, on the length of the step itself: the time is as accurate as a step.
double Stepper::locate_event(int event, double at_end, bool implicit) {
  const Counts& counts = judge_.counts();
  const std::size_t column = 2 + counts.probes - counts.events + event;
  const double level = problem_.events[event].level, whole = judge_[STEP];
  double kept = 0, at_kept = latest_[column] - level, newest = whole, at_newest = at_end - level;
  const double close = std::max(1e-2 * problem_.tolerance * (time() + whole), 4 * judge_[EPSILON] * whole);
  for (int i = 0; i < 40 && at_newest != 0 && at_newest != at_kept; ++i) {
    const double guess = newest - at_newest * (newest - kept) / (at_newest - at_kept), move = guess - newest;
    if (!(guess > 0 && guess <= whole)) break;
    judge_[STEP] = guess;
    repeat_attempt(implicit, JUDGE_NOTHING);
    const double at_guess = judge_.row(1)[column] - level;
    if ((at_guess > 0) == (at_newest > 0)) {
      at_kept /= 2;
    } else {
      kept = newest;
      at_kept = at_newest;
    }
    newest = guess;
    at_newest = at_guess;
    if (i > 0 && std::abs(move) < close) break;
  }
  judge_[STEP] = whole;
  return std::min(time() + newest, judge_[STOP]);
}

void Stepper::locate_events(bool implicit) {
  const Counts& counts = judge_.counts();
  while (judge_.verdict() == CROSSED) {
    const std::span<const double> row = judge_.row(static_cast<std::size_t>(judge_[ROWS]));
    const std::vector<double> at_end(row.begin() + 2 + counts.probes - counts.events,
                                     row.begin() + 2 + counts.probes);
    collect(implicit);
    for (int e = 0; e < counts.events; ++e) {
      const double side = judge_[counts.sides + e];
      // The device holds the level in its own precision.
      if (std::abs(side) != 1 || side * (at_end[e] - judge_[counts.levels + e]) > 0) continue;
      event_times_[e] = locate_event(e, at_end[e], implicit);
      judge_[counts.sides + e] = 2;
      if (problem_.events[e].stops) judge_[STOP] = std::min(judge_[STOP], event_times_[e]);
    }
    judge_[STEP] = std::min(judge_[STEP], judge_[STOP] - time());
    if (judge_[STEP] <= 0) return;
    repeat_attempt(implicit, implicit ? JUDGE_IMPLICIT : JUDGE_EXPONENTIAL);
  }
  collect(implicit);
}

}  // namespace fieldwalk::spectral
