#pragma once

#include <array>
#include <cstdint>

#include "solvers/spectral/judge.hpp"

/// Backward differentiation of order HISTORY with variable steps, kernels/spectral/implicit.cl.
namespace fieldwalk::spectral::implicit {

/// Which earlier solutions the history register holds.
struct History {
  std::array<double, HISTORY> times = {};
  int oldest = 0;  ///< The place that the next one takes.
  int count = 0;
  int expected_iterations = 4;  ///< Of conjugate gradients: how many to queue before looking.

  bool is_full() const { return count == HISTORY; }
  /// Copies the state over the oldest solution.
  void keep_state(const Registers& registers) const;
  /// Counts that copy, of the solution at `time`.
  void confirm(double time);
};

/// Solves for the step that the judge's copy holds, has it judged, and waits. Returns its evaluations.
std::uint64_t attempt(Pipeline& pipeline, Judge& judge, const phase_field::Equations& equations,
                      History& history, Judging judging);

}  // namespace fieldwalk::spectral::implicit
