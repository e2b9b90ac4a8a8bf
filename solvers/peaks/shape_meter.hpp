#pragma once

#include "frameworks/compute/device.hpp"
#include "solvers/peaks/design.hpp"
#include "solvers/peaks/skyline.hpp"

namespace fieldwalk::peaks {

/// Measures prominences and widths on the device; see kernels/peaks/shape.cl.
class ShapeMeter {
 public:
  static std::size_t device_bytes(const Design& design);
  ShapeMeter(compute::Device device, const Design& design);

  /// Builds the pyramid over a chunk's filtered samples.
  void look_at(const filters::Chunk& chunk, const compute::Memory& filtered);
  /// Adds that chunk to a skyline.
  void survey(Skyline& skyline) const;
  /// Takes the record's finished skyline. Its size is known only now, so this allocates.
  void use(const Skyline& skyline);
  /// Queues the measurement of that chunk's candidates.
  void measure(const compute::Launch& launch, std::int32_t count, const Rows& rows,
               const compute::Memory& peaks, const compute::Memory& shapes, const compute::Memory& fates);

 private:
  void build_pyramid(std::int64_t count, int levels, bool is_skyline,
                     const compute::Buffer<double>& nodes) const;

  compute::Device device_;
  const Design& design_;
  compute::Kernel build_level_, measure_shapes_;
  compute::Buffer<double> nodes_, skyline_, skyline_nodes_;
  compute::Buffer<std::int64_t> skyline_indices_;
  std::vector<std::int64_t> skyline_starts_;
  compute::Memory filtered_;
  std::int64_t part_ = 0;
  SearchArea area_{};
};

}  // namespace fieldwalk::peaks
