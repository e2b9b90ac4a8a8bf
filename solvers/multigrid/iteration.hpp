#pragma once

#include <memory>
#include <optional>

#include "solvers/multigrid/equation.hpp"

namespace fieldwalk::multigrid {

enum class CycleKind { V, W };

struct CycleSettings {
  CycleKind kind = CycleKind::V;
  std::optional<int> sweeps;  ///< Before and after the coarse correction.
};

/// One way to improve a solution, given its residual. A floating part is a connected set of cells with no
/// path to a fixed value, on which u is known only up to a constant.
class Iteration {
 public:
  virtual ~Iteration() = default;

  /// Builds the coarse levels from the medium's present values.
  virtual void set_up() = 0;
  virtual int levels() const = 0;

  /// Where `precondition` expects the scaled residual.
  virtual const compute::Memory& residual() const = 0;
  /// Queues the part of an iteration that changes only scratch vectors.
  virtual void precondition(bool is_first) = 0;
  /// Queues the rest: a correction of u, and the partial sums of `ChangeSlot`.
  virtual void correct(const compute::Buffer<double>& u, double scale, bool is_first,
                       double last_alignment) = 0;
  /// What `correct` keeps from one call to the next, besides the total of `AlignmentSlot`.
  virtual compute::Memory direction() const { return {}; }

  virtual bool has_floating_parts() const = 0;
  /// A cell of a floating part over which |sum of the field| exceeds `limit` times the sum of |scale|.
  virtual std::optional<std::size_t> find_unbalanced(const compute::Buffer<double>& field,
                                                     const compute::Buffer<double>& scale, double limit) = 0;
  /// Makes a field's mean zero on each floating part.
  virtual void remove_means(const compute::Buffer<double>& field) = 0;
};

/// Plain cycles with a full-multigrid start.
std::unique_ptr<Iteration> make_uniform_cycles(const Equation& equation, const CycleSettings& settings);
/// Conjugate gradients around a cycle over clusters of cells.
std::unique_ptr<Iteration> make_conjugate_gradients(const Equation& equation, const CycleSettings& settings);

/// The axes to coarsen: those of more than one cell whose k / h^2 is at least half the largest. Point
/// relaxation smooths along these only.
std::array<bool, 3> strong_axes(const grid::Grid& level, const grid::Point& conductivity);
/// Halves a level along some axes.
grid::Grid coarsened(grid::Grid level, const std::array<bool, 3>& axes);
/// The lowest eigenvalue of A / D among the waves that the next level cannot hold.
double lowest_rough_eigenvalue(const grid::Grid& level, const grid::Point& conductivity);

}  // namespace fieldwalk::multigrid
