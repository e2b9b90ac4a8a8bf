#pragma once

#include "frameworks/compute/device.hpp"

namespace fieldwalk::compute {

/// What bounds a solver's speed on a device. Each figure is the best of a few repeats.
struct Measurements {
  double copy_bytes_per_second;  ///< Within device memory, counting bytes read and written.
  double pinned_upload_bytes_per_second;
  double pinned_download_bytes_per_second;
  double pageable_upload_bytes_per_second;
  double launch_seconds;      ///< Per queued launch of one work-group.
  double round_trip_seconds;  ///< A launch and a read of its result.
  double overlap_gain;        ///< Time of equal transfers and kernels in turn, over their time side by side.
};

Measurements measure(const Device& device);

}  // namespace fieldwalk::compute
