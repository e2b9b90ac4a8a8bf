#include "solvers/spectral/implicit.hpp"

#include <algorithm>
#include <cmath>

namespace fieldwalk::spectral::implicit {
namespace {

using phase_field::Equations;

constexpr int most_corrections = 6;
constexpr int most_iterations = 500;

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

/// Queues as many iterations as the last solve took, and then a few at a time.
void solve_for_correction(Pipeline& pipeline, Judge& judge, int jacobian, int expected) {
  for (int queued = 0; queued < most_iterations; expected = 2 + queued / 4) {
    for (int i = 0; i < expected; ++i, ++queued) {
      pipeline.turn({Equations::NoPass, STAGE_DIRECTION, jacobian}, ITERATING);
      pipeline.pass(jacobian, 1, ITERATING);
      pipeline.turn({jacobian, STAGE_PRODUCT, Equations::NoPass}, ITERATING);
      judge.update_gradients(pipeline, ITERATING);
    }
    judge.receive();
    if (judge[ITERATING] == 0) return;
  }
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
  judge[ITERATIONS] = 0;
  judge.send();
  int residuals = 0;
  const auto queue_residual = [&](Stage stage) {
    pipeline.turn({Equations::NoPass, stage, equations.residual}, ALWAYS);
    pipeline.pass(equations.residual, 1, ALWAYS);
    pipeline.turn({equations.residual, STAGE_RESIDUAL, Equations::NoPass}, ALWAYS);
    judge.update_gradients(pipeline, ALWAYS);
    ++residuals;
  };

  queue_residual(STAGE_PREDICT);
  for (int correction = 1;; ++correction) {
    solve_for_correction(pipeline, judge, equations.jacobian, correction == 1 ? history.last_iterations : 2);
    if (correction == 1) history.last_iterations = std::max(1, static_cast<int>(judge[ITERATIONS]));
    if (judge.verdict() != GOOD) break;
    const double before = judge[NEWTON_NORM];
    queue_residual(STAGE_CORRECT);
    judge.receive();
    // Rounding leaves a residual too, which no correction removes.
    const double norm = judge[NEWTON_NORM];
    const bool stalled = norm > before / 2;
    if (judge.verdict() != GOOD || norm * std::max(judge[GAIN], 1.0) < 0.5 || (stalled && norm < 0.5)) break;
    if (correction == most_corrections || norm > 2 * before) {
      judge[VERDICT] = NO_CONVERGENCE;
      judge.send();
      break;
    }
  }
  judge.judge(pipeline, judging);
  judge.receive();
  return residuals + static_cast<std::uint64_t>(judge[ITERATIONS]);
}

}  // namespace fieldwalk::spectral::implicit
