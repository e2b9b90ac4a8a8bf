#pragma once

#include <limits>
#include <memory>
#include <optional>

#include "solvers/multigrid/iteration.hpp"

namespace fieldwalk::multigrid {

struct Settings {
  std::optional<double> tolerance;  ///< Absent: 1e-10, or the rounding floor if that is higher.
  int max_iterations = 500;
  CycleSettings cycle;
};

enum class Outcome {
  Running,
  Converged,
  BelowFloor,       ///< Rounding keeps the residual above the user's tolerance.
  OutOfIterations,  ///< The solve can go on under a higher cap.
  Diverged
};

/// Where a solve stands. With u and `Multigrid::direction()`, it is all that the next step depends on.
struct Course {
  Outcome outcome = Outcome::Running;
  int iterations = 0;
  double residual = 1;  ///< |b - A u| / |b|, in float64.
  double floor = 0;     ///< The residual that rounding alone may cause.
  Audit audit = {};
  double right_side = 0;  ///< |b|, with the terms of walls and held cells.
  double scale = 1;       ///< Keeps the cycle's vectors within the range of float32.
  double alignment = 0;
  double least_change = std::numeric_limits<double>::infinity();
  std::int64_t idle_iterations = 0;  ///< Since the change was that small.
};

/// Solves -div(k grad u) + c u = f on device buffers. One set-up serves any number of loads:
///
///   Multigrid multigrid(device, medium, settings);
///   multigrid.set_up();
///   const Course course = multigrid.solve(load);
class Multigrid {
 public:
  /// Compiles, and allocates all but the coarse levels of a varying medium, whose size `set_up` finds.
  Multigrid(const compute::Device& device, const Medium& medium, const Settings& settings);

  /// float32, unless its rounding would hide the smoothest waves.
  static Precision cycle_precision(const Medium& medium);

  void set_up() { iteration_->set_up(); }
  int levels() const { return iteration_->levels(); }

  /// A cell of a floating part whose net source is more than `limit` times its sum of |scale|.
  std::optional<std::size_t> find_unbalanced(const Load& load, const compute::Buffer<double>& scale,
                                             double limit);

  /// Spreads a counterweight to its net source over each floating part, in `load.source`.
  Course start(const Load& load);
  /// Takes up a saved course, once u and `direction()` are restored.
  void resume(const Load& load, Course& course);
  /// One iteration. The one that converges gives each floating part a mean of zero.
  void step(const Load& load, Course& course);
  Course solve(const Load& load);
  /// Brings `course.floor` and `course.audit` up to date.
  void audit(const Load& load, Course& course) const;

  /// A new load whose solution is what u lacks. Beside a very good conductor that matters to the fluxes, even
  /// when it is too small to change u.
  Load remainder(const Load& load) const;

  compute::Memory direction() const { return iteration_->direction(); }

 private:
  Outcome judge(const Load& load, Course& course, const Tally& residual, double change) const;

  Settings settings_;
  Equation equation_;
  std::unique_ptr<Iteration> iteration_;
  compute::PinnedMemory totals_;
  bool is_preconditioned_ = false;
};

}  // namespace fieldwalk::multigrid
