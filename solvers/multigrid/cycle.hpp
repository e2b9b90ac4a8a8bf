#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace fieldwalk::multigrid {

/// The operations of kernels/multigrid/step.cl.
enum class Operation : std::int32_t { Relax, Defect, Restrict, Prolong };

/// Each level has three vectors: its right-hand side, and two that the smoother alternates between.
constexpr int source_vector = 0;
constexpr int vectors_per_level = 3;

/// One operation on a level. `in` and `out` are vectors of that level, `coarse` is one of the next.
struct Step {
  Operation operation;
  int level = 0;
  int in = 0, out = 0, coarse = 0;
  double keep = 0, push = 0, pull = 0;
};

/// What a cycle does on one level.
struct LevelPlan {
  std::vector<double> before, after;  ///< Jacobi weights, on either side of the coarse correction.
  double beside = 0;                  ///< One more, whose step uses the same defect as that correction.
  bool visits_twice = false;          ///< A W-cycle corrects twice.
};

/// The Jacobi weights whose product damps the eigenvalues of A / D from `lowest` to 2 best: the reciprocals
/// of the roots of a Chebyshev polynomial. Short and long steps alternate.
std::vector<double> chebyshev_weights(int count, double lowest);

struct CycleForm {
  bool separate_defect = false;  ///< Restricting takes two steps.
  bool full = false;             ///< Each level starts from the solution of the next.
};

/// The steps of a cycle from zero. The last is a relaxation on level 0 that leaves the result in its `out`.
/// The right-hand side of the last of several levels is taken to be its solution.
std::vector<Step> plan_cycle(const std::vector<LevelPlan>& levels, CycleForm form);

/// A step as the kernels take it.
struct PlacedStep {
  std::uint64_t source, in, out, coarse;
  Operation operation;
  std::int32_t level;
  float keep, push, pull, unused;
};

/// A cycle ready to launch. Consecutive steps on small levels share one launch.
struct Schedule {
  struct Launch {
    int first = 0, count = 0;
    bool is_batch = false;
  };
  std::vector<PlacedStep> steps;
  std::vector<Launch> launches;

  /// `offset(level, vector)` places the vectors. Levels from
  /// `first_small` on are batched, but never the last step.
  static Schedule of(const std::vector<Step>& cycle, const std::function<std::size_t(int, int)>& offset,
                     int first_small);
};

}  // namespace fieldwalk::multigrid
