#pragma once

#include <cstddef>
#include <memory>

#include "frameworks/compute/device.hpp"

namespace fieldwalk::fft {

/// VkFFT's complex transform of `lines` consecutive lines of any length, in place. Values are interleaved,
/// real part first. Neither direction is normalised, and the forward one has exp(-2 pi i k n / length).
class LineTransform {
 public:
  LineTransform(const compute::Device& device, Precision precision, std::size_t length, std::size_t lines);

  /// Each queues the transform of the lines that begin `buffer`.
  void forward(const compute::Memory& buffer) const { queue(buffer, -1); }
  void inverse(const compute::Memory& buffer) const { queue(buffer, 1); }

 private:
  struct Application;
  void queue(const compute::Memory& buffer, int sign) const;
  std::shared_ptr<Application> application_;
};

}  // namespace fieldwalk::fft
