#pragma once

#include "solvers/multigrid/layout.hpp"

namespace fieldwalk::multigrid {

/// The tallies of an iteration.
enum Slot : std::int32_t {
  ResidualSlot,
  ChangeSlot,
  AlignmentSlot,
  LineSlot,
  AuditSlot,
  SlotCount = AuditSlot + 2
};

/// Sums over the free cells, per cell volume.
struct Audit {
  double size;        ///< The 2-norm of |A| |u| + |b|.
  double energy;      ///< The sum of w (u_i - u_j)^2 over all faces.
  double imbalance;   ///< The net inflow from sources, walls and held cells.
  double throughput;  ///< The sum of the sizes of those terms,
  double rounding;    ///< and of what was subtracted to get them.
};

/// The discrete equation in float64, and the program that it shares with the cycle on the finest level.
class Equation {
 public:
  /// `precision` is the cycle's.
  Equation(const compute::Device& device, Medium medium, Precision precision);
  static compute::Source source(const compute::DeviceInfo& device, int dimensions, Medium::Kind kind,
                                Precision precision);

  /// Queues s = scale (b - A u) / D, and the partial sums of `ResidualSlot`.
  void residual(const Load& load, double scale, const compute::Memory& s) const;
  /// A new field that holds b - A u.
  compute::Buffer<double> wide_residual(const Load& load) const;
  Audit audit(const Load& load) const;

  const compute::Device device;
  const Medium medium;
  const Precision precision;
  const Box box;
  const compute::Launch launch;
  const compute::Program program;
  const Tallies tallies;

 private:
  template <class... Arguments>
  void run(const compute::Kernel& kernel, const Load& load, const Arguments&... arguments) const;

  compute::Kernel residual_, audit_;
};

}  // namespace fieldwalk::multigrid
