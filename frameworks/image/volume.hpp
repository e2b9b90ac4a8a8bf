#pragma once

#include <array>
#include <cstdint>

#include "frameworks/compute/device.hpp"
#include "frameworks/io/array.hpp"

/// Filters of fields and pictures with one to three axes, on the device.
namespace fieldwalk::image {

/// Along x, y and z; an `int4` in kernels.
using Extent = std::array<std::int32_t, 4>;

/// Of an array [z, y, x], which may lack its leading axes.
Extent extent_of(const io::Shape& shape);
std::size_t count_of(const Extent& extent);

/// Values on the device, and as much room again for a filter's output.
class Volume {
 public:
  Volume(const compute::Device& device, const io::Array& array, Precision precision);

  const compute::Device& device() const { return device_; }
  Precision precision() const { return values_.precision(); }
  const io::Shape& shape() const { return shape_; }
  Extent extent() const { return extent_of(shape_); }
  const compute::RealBuffer& values() const { return values_; }
  const compute::RealBuffer& spare() const { return spare_; }

  /// A filter has put its output in `spare`.
  void swap() { std::swap(values_, spare_); }
  void shrink_to(io::Shape shape) { shape_ = std::move(shape); }
  /// Refers to the device's memory.
  io::Array array() const;

  /// The start of a program with the kernels of kernels/image/boxes.cl, and their launch over a box.
  compute::Source box_source() const;
  compute::Launch over(const Extent& box) const;

 private:
  compute::Device device_;
  io::Shape shape_;
  compute::RealBuffer values_, spare_;
};

/// Replaces each block of `factor` values by its mean, or by its middle value if `picks`.
void downsample(Volume& volume, Extent factor, bool picks);

}  // namespace fieldwalk::image
