#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace fieldwalk::analysis {

/// One quantile of more values than fit in memory, interpolated linearly as NumPy does. An even sample of
/// the values brackets it; a second pass over all of them then fills a fine histogram of that bracket.
class Quantile {
 public:
  /// `sample` is reordered. If it holds all `count` values, the answer is exact and `add` does nothing.
  Quantile(double probability, std::span<double> sample, std::size_t count);

  /// Takes values[0], values[stride], ...
  void add(std::span<const double> values, std::size_t stride);
  double value() const;

 private:
  double rank_;
  double estimate_;
  double lower_ = 0, bins_per_unit_ = 0;
  std::size_t below_ = 0;
  std::vector<std::size_t> bins_;
};

}  // namespace fieldwalk::analysis
