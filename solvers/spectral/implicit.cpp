#include "solvers/spectral/implicit.hpp"

#include <algorithm>
#include <cmath>

namespace fieldwalk::spectral::implicit {
namespace {

using phase_field::Equations;

/// The predictor extrapolates through the state and the whole history. The corrector sets the slope of the
/// polynomial through the new solution, the state, and all but the oldest of the history, to the rate.
void set_coefficients(Judge& judge, const History& history) {
  // Ages count back from the end of the step; the state is last.
  std::array<double, HISTORY + 1> ages = {};
  for (int j = 0; j < HISTORY; ++j) ages[j] = judge[STEP] + (judge[TIME] - history.times[j]);
  ages[HISTORY] = judge[STEP];
  const auto lagrange = [&](int node, int left_out) {
    double weight = 1;
    for (int j = 0; j <= HISTORY; ++j)
      weight *= j == node || j == left_out ? 1 : ages[j] / (ages[j] - ages[node]);
    return weight;
  };
  double slope = 0;
  for (int j = 0; j <= HISTORY; ++j) slope += j == history.oldest ? 0 : 1 / ages[j];
  for (int j = 0; j < HISTORY; ++j) {
    judge[PREDICTOR + j] = lagrange(j, j);
    judge[CORRECTOR + j] = j == history.oldest ? 0 : lagrange(j, history.oldest) / (ages[j] * slope);
  }
  judge[GAMMA] = 1 / slope;
  judge[ERROR_CONSTANT] = judge[STEP] / ages[history.oldest];
}

void queue_residual(Pipeline& pipeline, const Judge& judge, int pass, Stage stage, Control gate) {
  pipeline.turn({Equations::NoPass, stage, pass}, gate);
  pipeline.pass(pass, 1, gate);
  pipeline.turn({pass, STAGE_RESIDUAL, Equations::NoPass}, gate);
  judge.update_gradients(pipeline, gate);
}

void queue_iteration(Pipeline& pipeline, const Judge& judge, int pass) {
  pipeline.turn({Equations::NoPass, STAGE_DIRECTION, pass}, ITERATING);
  pipeline.pass(pass, 1, ITERATING);
  pipeline.turn({pass, STAGE_PRODUCT, Equations::NoPass}, ITERATING);
  judge.update_gradients(pipeline, ITERATING);
}

}  // namespace

void History::keep_state(const Registers& registers) const {
  registers.extra.copy_bytes(registers.state, registers.state.bytes(), 0, oldest * registers.state.bytes());
}

void History::confirm(double time) {
  times[oldest] = time;
  oldest = (oldest + 1) % HISTORY;
  count = std::min<int>(count + 1, HISTORY);
}

std::uint64_t attempt(Pipeline& pipeline, Judge& judge, const Equations& equations, History& history,
                      Judging judging) {
  set_coefficients(judge, history);
  judge[VERDICT] = GOOD;
  judge[ITERATIONS] = judge[CORRECTIONS] = 0;
  judge.send();
  queue_residual(pipeline, judge, equations.residual, STAGE_PREDICT, ALWAYS);
  // The device skips what it is not ready for, so a step that is like the last needs one look from the host.
  int iterations = history.expected_iterations;
  do {
    for (int i = 0; i < iterations; ++i) queue_iteration(pipeline, judge, equations.jacobian);
    queue_residual(pipeline, judge, equations.residual, STAGE_CORRECT, CORRECTING);
    judge.judge(pipeline, judging, SOLVED);
    judge.receive();
    iterations = 2 + static_cast<int>(judge[ITERATIONS]) / 4;
  } while (judge[SOLVED] == 0);
  const double per_correction = judge[ITERATIONS] / std::max(judge[CORRECTIONS] - 1, 1.0);
  history.expected_iterations = std::clamp(static_cast<int>(std::ceil(per_correction)), 1, 100);
  return static_cast<std::uint64_t>(judge[CORRECTIONS] + judge[ITERATIONS]);
}

}  // namespace fieldwalk::spectral::implicit
