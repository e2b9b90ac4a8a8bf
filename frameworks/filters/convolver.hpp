#pragma once

#include "frameworks/compute/device.hpp"
#include "frameworks/fft/line_transform.hpp"

namespace fieldwalk::filters {

/// Correlates complex lines of one length with real weights, cyclically and in place, by FFT.
class Convolver {
 public:
  static std::size_t device_bytes(std::size_t length, std::size_t lines) {
    return 16 * length * (2 * lines + 1);
  }

  /// `program` is a pass's, whose work-groups have `group` work-items.
  Convolver(const compute::Device& device, const compute::Program& program, std::size_t group,
            const std::vector<double>& weights, std::size_t length, std::size_t lines);

  const compute::Buffer<double>& segments() const { return segments_; }
  void convolve() const;

 private:
  fft::LineTransform transform_;
  compute::Kernel apply_response_;
  compute::Launch launch_;
  compute::Buffer<double> segments_;
  compute::Buffer<double> response_;
};

}  // namespace fieldwalk::filters
