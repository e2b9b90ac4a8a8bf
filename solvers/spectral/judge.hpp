#pragma once

#include <span>
#include <vector>

#include "solvers/spectral/pipeline.hpp"

namespace fieldwalk::spectral {

/// The control block (kernels/spectral/names.cl), the host's copy of it, and the kernels that work on it.
class Judge {
 public:
  /// The most attempts between two looks at the log.
  static constexpr std::size_t most_attempts = 64;

  Judge(const compute::Device& device, const Problem& problem, const Blueprint& plan);

  const compute::RealBuffer& block() const { return block_; }
  const Counts& counts() const { return counts_; }
  std::size_t row_width() const { return 2 + counts_.probes + counts_.integrals; }

  /// The host's copy.
  double& operator[](int index) { return copy_[index]; }
  double operator[](int index) const { return copy_[index]; }
  std::vector<double>& copy() { return copy_; }
  Verdict verdict() const { return static_cast<Verdict>(copy_[VERDICT]); }
  void send() const { block_.write(copy_); }
  /// Waits for the device.
  void receive();
  /// Of the log as last received. Row ROWS is the last attempt, if that was not accepted.
  std::span<const double> row(std::size_t index) const;

  /// Queues the probes and integrals of the trial solution, and the verdict on it.
  void judge(Pipeline& pipeline, Judging judging, Control gate) const;
  /// Queues the scalars of conjugate gradients: after a product if `gate` is ITERATING, else after a
  /// residual.
  void update_gradients(const Pipeline& pipeline, Control gate) const;
  /// Reduces `count` tallies over their work-groups. Waits for the device.
  std::vector<double> totals(const compute::Memory& partials, int first, int count, int groups,
                             bool maxima) const;

 private:
  Counts counts_;
  phase_field::Chain integrals_;
  compute::Launch launch_;
  compute::RealBuffer block_, totals_;
  std::vector<double> copy_, received_;
  compute::Kernel judge_, gradients_, total_;
};

}  // namespace fieldwalk::spectral
