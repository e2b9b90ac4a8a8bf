#include "frameworks/image/volume.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "frameworks/support/error.hpp"

namespace fieldwalk::image {
namespace {

constexpr std::size_t box_group = 64;

io::Type type_of_real(Precision precision) {
  return precision == Precision::Double ? io::Type::Float64 : io::Type::Float32;
}

}  // namespace

Extent extent_of(const io::Shape& shape) {
  if (shape.empty() || shape.size() > 3 || io::element_count(shape) == 0)
    throw InputError(fmt::format("filters take one to three axes, none empty, not {}", io::to_string(shape)));
  if (io::element_count(shape) / (shape.size() == 3 ? shape[0] : 1) > 2'000'000'000 ||
      shape[0] > 2'000'000'000)
    throw InputError(fmt::format("{} is too large: a plane may hold 2e9 values", io::to_string(shape)));
  Extent extent{1, 1, 1, 1};
  std::copy(shape.rbegin(), shape.rend(), extent.begin());
  return extent;
}

std::size_t count_of(const Extent& extent) { return std::size_t{1} * extent[0] * extent[1] * extent[2]; }

Volume::Volume(const compute::Device& device, const io::Array& array, Precision precision)
    : device_(device), shape_(array.shape()) {
  device.require(precision);
  device.require_memory(2 * count_of(extent()) * bytes_per_real(precision),
                        "the image and its filtered copy");
  values_ = device.allocate_real(array.size(), precision, "the image");
  spare_ = device.allocate_real(array.size(), precision, "the filtered image");
  array.for_each_block([&](std::size_t first, std::span<double> block) { values_.write(block, first); });
}

io::Array Volume::array() const {
  return {shape_, type_of_real(precision()),
          [values = values_](std::size_t first, std::span<std::byte> out) {
            values.read_bytes(out, first * bytes_per_real(values.precision()));
          },
          io::Array::Access::Sequential};
}

compute::Source Volume::box_source() const {
  compute::Source source("image", precision());
  return source.define("GROUP_SIZE", box_group).include("image/boxes.cl");
}

compute::Launch Volume::over(const Extent& box) const {
  return compute::Launch::groups((box[0] + box_group - 1) / box_group * box[1] * box[2], box_group);
}

void downsample(Volume& volume, Extent factor, bool picks) {
  io::Shape shape = volume.shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::size_t& length = shape[shape.size() - 1 - axis];
    length = (length + factor[axis] - 1) / factor[axis];
  }
  const Extent box = extent_of(shape);
  volume.device()
      .build(volume.box_source())
      .kernel("downsample")(volume.over(box), volume.values(), volume.spare(), volume.extent(), box, factor,
                            std::int32_t{picks});
  volume.swap();
  volume.shrink_to(shape);
}

}  // namespace fieldwalk::image
