#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "frameworks/compute/device.hpp"

namespace fieldwalk::random {

/// The last twelve 48-bit words of x(n) = x(n-5) - x(n-12) - borrow, oldest first, with no borrow pending.
using RanluxWords = std::array<std::uint64_t, 12>;

/// Names a family of streams. Stream k starts ((seed 2^32 + purpose) 2^64 + k) 2^96 words into one sequence
/// whose period exceeds 2^568 words, so no two streams meet before one has used 2^96 words.
struct Family {
  std::uint64_t seed = 0;
  std::uint32_t purpose = 0;
};

/// Where streams first to first + count - 1 start.
std::vector<RanluxWords> stream_starts(Family family, std::uint64_t first, std::size_t count);

/// The state 2^doublings words later, computed by the jump that separates the streams.
RanluxWords jumped(const RanluxWords& words, unsigned doublings);

/// Those streams as kernels/random/ranlux.cl loads them. Saving the buffer saves their positions.
compute::Buffer<std::uint64_t> upload_streams(const compute::Device& device, Family family,
                                              std::uint64_t first, std::size_t count);

constexpr std::size_t words_per_stream = 13;

}  // namespace fieldwalk::random
