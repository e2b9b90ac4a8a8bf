#pragma once

#include <array>
#include <cstdint>

#include "frameworks/compute/device.hpp"
#include "solvers/multigrid/medium.hpp"

/// How cells and nodes are spread over a device, and the structures that describe them to kernels.
namespace fieldwalk::multigrid {

/// See kernels/multigrid/box.cl.
struct Box {
  std::array<std::int32_t, 3> cells;
  std::int32_t pitch, dimensions, periodic;
  std::array<std::int32_t, 3> span;
  std::array<std::int32_t, 6> walls;

  /// `depth` is the most rows that a GPU's work-item marches through.
  static Box of(const grid::Grid& grid, const std::array<bool, 3>& periodic,
                const compute::DeviceInfo& device, int depth = 16);
  std::size_t size() const { return std::size_t(pitch) * cells[1] * cells[2]; }
  /// The launch of a kernel that uses FOR_EACH_XYZ.
  compute::Launch launch(const compute::DeviceInfo& device) const;
};

/// See kernels/multigrid/medium.cl.
struct Coefficients {
  grid::Point weight = {}, drop = {}, inner = {};
  std::array<double, 6> outer = {};
  double absorption = 0, unit = 0;
  std::int32_t resistivity_stride = 0, absorption_varies = 0;

  static Coefficients of(const Medium& medium);
};

/// The launch of a kernel that uses FOR_EACH_NODE.
compute::Launch node_launch(std::size_t nodes, const compute::DeviceInfo& device);
/// The one work-group of a kernel that runs the small levels.
compute::Launch batch_launch(const compute::Kernel& kernel, const compute::DeviceInfo& device);
/// The work-items in any other work-group.
std::size_t group_size(const compute::DeviceInfo& device);

/// A program that starts with the macros and the files that all of this solver's kernels use.
compute::Source base_source(const std::string& name, const compute::DeviceInfo& device, Precision precision,
                            const std::vector<std::pair<const char*, int>>& macros = {});

/// Three sums and two maxima; see kernels/multigrid/tally.cl.
struct Tally {
  std::array<double, 3> sums;
  std::array<double, 2> maxima;
};

/// The results of the reductions that ride along with one launch shape.
class Tallies {
 public:
  Tallies(const compute::Device& device, const compute::Program& program, const compute::Launch& launch,
          int slots);

  const compute::Buffer<Tally>& partials() const { return partials_; }
  const compute::Buffer<Tally>& totals() const { return totals_; }
  /// Queues the totals of some slots.
  void finish(int first, int count = 1) const;
  /// The same, then waits for them and returns all slots.
  std::vector<Tally> read(int first, int count = 1) const;

 private:
  std::int32_t groups_;
  std::size_t group_size_;
  compute::Kernel finish_;
  compute::Buffer<Tally> partials_, totals_;
};

}  // namespace fieldwalk::multigrid
