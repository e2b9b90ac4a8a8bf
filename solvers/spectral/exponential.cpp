#include "solvers/spectral/exponential.hpp"

namespace fieldwalk::spectral::exponential {
namespace {

using phase_field::Equations;

void queue_estimate(Pipeline& pipeline, const Judge& judge, const Equations& equations, Judging judging) {
  pipeline.chain(equations.rate, equations.rate_with_energy, judging == JUDGE_START ? 0 : 1, ACTIVE);
  pipeline.turn({equations.rate.back(), STAGE_ESTIMATE, Equations::NoPass}, ACTIVE);
  judge.judge(pipeline, judging, ACTIVE);
}

}  // namespace

void queue_start(Pipeline& pipeline, const Judge& judge, const Equations& equations) {
  pipeline.turn({Equations::NoPass, STAGE_RELAY, equations.rate.front()}, ACTIVE);
  queue_estimate(pipeline, judge, equations, JUDGE_START);
}

void queue_attempt(Pipeline& pipeline, const Judge& judge, const Equations& equations, Judging judging) {
  const int first = equations.rate.front(), last = equations.rate.back();
  pipeline.turn({Equations::NoPass, STAGE_SECOND, first}, ACTIVE);
  for (const Stage stage : {STAGE_THIRD, STAGE_FOURTH, STAGE_COMBINE}) {
    pipeline.chain(equations.rate, last, stage == STAGE_COMBINE ? 1 : 0.5F, ACTIVE);
    pipeline.turn({last, stage, first}, ACTIVE);
  }
  queue_estimate(pipeline, judge, equations, judging);
}

}  // namespace fieldwalk::spectral::exponential
