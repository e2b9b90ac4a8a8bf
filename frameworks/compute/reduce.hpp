#pragma once

#include <cstdint>

#include "frameworks/compute/device.hpp"

namespace fieldwalk::compute {

struct Totals {
  double sum;
  double sum_of_squares;
  double least;  ///< Of the values that are not NaN, as is `greatest`.
  double greatest;
};

/// Sums and extremes of a buffer, in `wide` arithmetic and a fixed order.
class Reducer {
 public:
  Reducer(const Device& device, Precision precision);

  /// Of the first `count` values. Waits for the device.
  Totals operator()(const RealBuffer& values, std::size_t count) const;

 private:
  std::size_t group_size_;
  Kernel reduce_;
  RealBuffer partials_;
};

/// Exclusive prefix sums of counts.
class Scanner {
 public:
  explicit Scanner(const Device& device);

  /// Queues offsets[i] = counts[0] + ... + counts[i - 1] for i from 0 to `count`, so the last is the total.
  void operator()(const Buffer<std::uint32_t>& counts, std::size_t count,
                  const Buffer<std::uint64_t>& offsets) const;

 private:
  std::size_t group_size_;
  Kernel total_parts_;
  Kernel scan_parts_;
  Buffer<std::uint64_t> part_totals_;
};

}  // namespace fieldwalk::compute
