#pragma once

#include "frameworks/random/ranlux.hpp"

namespace fieldwalk::random {

/// Fills buffers of one length with fresh random numbers. Which stream feeds which element depends only on
/// that length, so all devices draw the same field up to rounding.
class RandomField {
 public:
  RandomField(const compute::Device& device, Precision precision, Family family, std::size_t length);

  /// Queues a fill of the first `length` elements: uniform on (0, 1), or standard normal.
  void fill_uniform(const compute::RealBuffer& field) const { fill(field, false); }
  void fill_normal(const compute::RealBuffer& field) const { fill(field, true); }

  /// Save and restore this buffer to continue the same draws.
  const compute::Buffer<std::uint64_t>& state() const { return streams_; }
  static std::size_t bytes_needed(std::size_t length);

 private:
  void fill(const compute::RealBuffer& field, bool is_normal) const;

  std::size_t length_;
  compute::Launch launch_;
  compute::Kernel fill_;
  compute::Buffer<std::uint64_t> streams_;
};

}  // namespace fieldwalk::random
