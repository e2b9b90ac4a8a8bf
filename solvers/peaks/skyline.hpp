#pragma once

#include <span>
#include <vector>

#include "frameworks/filters/layout.hpp"

namespace fieldwalk::peaks {

/// A record reduced to what a search that comes from another chunk can meet: in each chunk, the samples that
/// are higher or lower than all between them and one of its ends, with their neighbours. Noise leaves about
/// 4 ln n of them.
struct Skyline {
  static constexpr std::int64_t block = 256;
  static constexpr std::size_t most_samples = std::size_t{1} << 26;

  /// A chunk's filtered samples as the device holds them, place by place.
  struct Source {
    filters::Range own;
    std::int64_t origin;             ///< The index in the record of place 0.
    std::span<const double> ranges;  ///< The least and the greatest value of each block of places.
    std::function<std::vector<double>(filters::Range places)> read;
  };

  /// Adds the next chunk, reading only the blocks that can matter.
  void add(const Source& chunk);

  std::vector<double> values;
  std::vector<std::int64_t> indices;
  std::vector<std::int64_t> starts{0};  ///< Of each chunk's part, and of the next one.
};

}  // namespace fieldwalk::peaks
