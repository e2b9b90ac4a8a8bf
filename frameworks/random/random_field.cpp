#include "frameworks/random/random_field.hpp"

#include <algorithm>

namespace fieldwalk::random {
namespace {

/// A stream gives at least one block of twelve words per fill, and there are enough to occupy a large GPU.
std::size_t stream_count(std::size_t length) {
  constexpr std::size_t multiple = 64;
  return multiple * std::clamp<std::size_t>(length / 12 / multiple, 1, 2048);
}

}  // namespace

std::size_t RandomField::bytes_needed(std::size_t length) {
  return stream_count(length) * words_per_stream * sizeof(std::uint64_t);
}

RandomField::RandomField(const compute::Device& device, Precision precision, Family family,
                         std::size_t length)
    : length_(length), streams_(upload_streams(device, family, 0, stream_count(length))) {
  const int lanes = device.info().lanes(precision);
  launch_ = compute::Launch::covering(stream_count(length) / lanes, device.info().is_gpu ? 64 : 1);
  fill_ = device.build(compute::Source("random_field", precision, lanes).include("random/fill.cl"))
              .kernel("fill_random");
}

void RandomField::fill(const compute::RealBuffer& field, bool is_normal) const {
  fill_(launch_, streams_, field, std::uint64_t{length_}, std::int32_t{is_normal});
}

}  // namespace fieldwalk::random
