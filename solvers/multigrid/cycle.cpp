#include "solvers/multigrid/cycle.hpp"

#include <cmath>
#include <numbers>
#include <optional>
#include <span>

namespace fieldwalk::multigrid {
namespace {

int other_vector(int vector) { return vector == 1 ? 2 : 1; }

class CyclePlanner {
 public:
  CyclePlanner(const std::vector<LevelPlan>& levels, CycleForm form) : levels_(levels), form_(form) {}

  std::vector<Step> plan() && {
    form_.full ? climb(0) : visit(0, std::nullopt);
    return std::move(steps_);
  }

 private:
  // Each of these returns the vector that holds the level's approximation.

  int smooth(int level, std::optional<int> guess, std::span<const double> weights) {
    if (!guess) {
      // From zero, the first step is w1 s, and the second (w1 + w2) s - w1 w2 A s / D.
      const double first = weights[0], second = weights.size() > 1 ? weights[1] : 0;
      steps_.push_back({Operation::Relax, level, source_vector, 1, 0, 0, first + second, first * second});
      return smooth(level, 1, weights.subspan(std::min<std::size_t>(2, weights.size())));
    }
    int current = *guess;
    for (const double weight : weights) {
      steps_.push_back({Operation::Relax, level, current, other_vector(current), 0, 1, weight, weight});
      current = other_vector(current);
    }
    return current;
  }

  int visit(int level, std::optional<int> guess) {
    if (is_last(level) && level > 0) return source_vector;
    const LevelPlan& plan = levels_[level];
    int current = smooth(level, guess, plan.before);
    if (!is_last(level)) {
      const int defect = form_.separate_defect ? other_vector(current) : current;
      if (form_.separate_defect) steps_.push_back({Operation::Defect, level, current, defect});
      steps_.push_back(
          {Operation::Restrict, level, defect, other_vector(defect), source_vector, 0, plan.beside, 1});
      if (plan.beside != 0) current = other_vector(current);
      int correction = visit(level + 1, std::nullopt);
      if (plan.visits_twice) correction = visit(level + 1, correction);
      steps_.push_back({Operation::Prolong, level, current, current, correction, 1});
    }
    return smooth(level, current, plan.after);
  }

  int climb(int level) {
    if (is_last(level)) return visit(level, std::nullopt);
    steps_.push_back({Operation::Restrict, level, source_vector, 0, source_vector});
    const int coarse = climb(level + 1);
    steps_.push_back({Operation::Prolong, level, source_vector, 1, coarse});
    return visit(level, 1);
  }

  bool is_last(int level) const { return level + 1 == std::ssize(levels_); }

  const std::vector<LevelPlan>& levels_;
  CycleForm form_;
  std::vector<Step> steps_;
};

}  // namespace

std::vector<double> chebyshev_weights(int count, double lowest) {
  std::vector<double> weights;
  for (int turn = 0; turn < count; ++turn) {
    const int root = turn % 2 == 0 ? turn / 2 : count - 1 - turn / 2;
    weights.push_back(2 / (2 + lowest + (2 - lowest) * std::cos(std::numbers::pi * (root + 0.5) / count)));
  }
  return weights;
}

std::vector<Step> plan_cycle(const std::vector<LevelPlan>& levels, CycleForm form) {
  return CyclePlanner(levels, form).plan();
}

Schedule Schedule::of(const std::vector<Step>& cycle, const std::function<std::size_t(int, int)>& offset,
                      int first_small) {
  Schedule schedule;
  for (const Step& step : cycle) {
    const bool is_transfer = step.operation == Operation::Restrict || step.operation == Operation::Prolong;
    const bool is_small = step.level >= first_small && &step != &cycle.back();
    if (!is_small || schedule.launches.empty() || !schedule.launches.back().is_batch)
      schedule.launches.push_back({static_cast<int>(schedule.steps.size()), 0, is_small});
    ++schedule.launches.back().count;
    schedule.steps.push_back(
        {offset(step.level, source_vector), offset(step.level, step.in), offset(step.level, step.out),
         is_transfer ? offset(step.level + 1, step.coarse) : 0, step.operation, step.level,
         static_cast<float>(step.keep), static_cast<float>(step.push), static_cast<float>(step.pull), 0});
  }
  return schedule;
}

}  // namespace fieldwalk::multigrid
