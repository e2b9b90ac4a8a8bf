#pragma once

#include <array>
#include <optional>

#include "frameworks/compute/device_info.hpp"
#include "frameworks/filters/filter.hpp"
#include "frameworks/io/array.hpp"

namespace fieldwalk::filters {

/// The part of a pass that combines neighbouring samples. From RunningBaseline on, it is made of boxes.
enum class Core {
  None,
  Taps,
  Fft,
  PoleZero,
  RunningBaseline,
  SecondDerivative,
  Trapezoid,
  Steps,
  DecayTrapezoid
};

/// Filters that run in one kernel: a baseline, pointwise filters, a core, and more pointwise filters.
struct Pass {
  io::Type input = io::Type::Float64;
  int sign = 1;
  bool counts_gaps = false;
  bool stores = true;

  std::int64_t baseline_samples = 0;
  std::vector<Pointwise> before;
  Core core = Core::None;
  std::vector<Pointwise> after;

  /// Output i depends on the inputs from i + edges[0] up to i + edges[3]; boxes lie between the edges.
  std::array<std::int32_t, 4> edges{0, 0, 0, 1};
  double divisor = 1;
  double tau = 0;
  std::vector<double> weights;

  std::int64_t span() const { return edges[3] - edges[0]; }
  std::int64_t reach() const { return std::max(-edges[0], edges[3]); }
  bool has_boxes() const { return core >= Core::RunningBaseline; }
  /// Whether the output is just the input, apart from its sign.
  bool is_plain() const { return core == Core::None && baseline_samples == 0 && before.empty(); }
  /// Boxes whose weights sum to zero need no baseline, and without it their sums of integers are exact.
  bool subtracts_baseline() const;
  bool may_have_gaps() const;
  bool makes_gaps() const;
  bool uses_totals() const;
  io::Type sum_type() const;
  int channels() const;
};

struct Fusion {
  std::vector<Pass> passes;  ///< At least one.
  double time_shift = 0;     ///< Output i stands for the time i + time_shift, which lies in (-1, 0].
};

/// Groups a chain of filters into as few passes as it can, and centres each filter on its output.
Fusion fuse(const std::vector<Filter>& filters, io::Type input, int sign);

/// A work-group of `group` work-items filters `items` samples each, of which the tile owns all but a few.
struct TileShape {
  int group;
  int items;
  int lanes;

  std::int64_t own() const { return group * items - 32; }
};

TileShape tile_shape(const compute::DeviceInfo& device, const std::vector<Pass>& passes);

/// The program of a pass, with the kernels of kernels/filters/.
compute::Source pass_source(const Pass& pass, const TileShape& tiles);

/// "uchar", "float", ...
std::string opencl_name(io::Type type);

}  // namespace fieldwalk::filters
