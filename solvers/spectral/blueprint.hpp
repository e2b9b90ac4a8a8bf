#pragma once

#include <string>
#include <vector>

#include "frameworks/compute/device.hpp"
#include "solvers/spectral/problem.hpp"

namespace fieldwalk::spectral {

/// One launch of the columns kernel: it ends the pass `before`, does a stage, and starts the pass `after`.
struct Turn {
  int before;
  Stage stage;
  int after;

  auto operator<=>(const Turn&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// The layout, programs and memory of a problem on a device, worked out without allocating.
struct Blueprint {
  Blueprint(const compute::DeviceInfo& device, const Problem& problem, const fft::Tuning& tuning);

  /// The rows, the columns, the control kernels and, in 3-D, the middle axis.
  enum { Rows, Columns, Judge, Middle };
  std::vector<compute::Source> programs;
  fft::Layout layout;
  std::vector<int> special_passes;
  std::vector<Turn> special_turns;
  std::size_t control_group_size;

  /// Sizes in values.
  std::size_t register_size, work_size, cells_size, plain_lines_size = 0;
  std::size_t row_partials, column_partials, probe_partials;
  std::size_t device_bytes;
};

std::string kernel_name(int pass);
std::string kernel_name(const Turn& turn);

/// The blueprint that suits a device best, and that it can compile.
Blueprint choose_blueprint(const compute::Device& device, const Problem& problem);

}  // namespace fieldwalk::spectral
