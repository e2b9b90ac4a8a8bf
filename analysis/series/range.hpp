#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "frameworks/io/array.hpp"

namespace fieldwalk::analysis {

/// An interval, which starts empty.
struct Range {
  double lower = INFINITY;
  double upper = -INFINITY;

  double width() const { return upper - lower; }
  /// The place `part` / `parts` of the way up.
  double at(double part, double parts = 1) const { return std::lerp(lower, upper, part / parts); }
  bool contains(double value) const { return value >= lower && value <= upper; }
  /// Passes over values that are not finite.
  void include(double value) {
    if (!std::isfinite(value)) return;
    lower = std::min(lower, value);
    upper = std::max(upper, value);
  }
  /// Widened if it is empty, or so narrow that only rounding fills it.
  Range opened() const;
  /// With `share` of its width added at each end.
  Range padded(double share) const { return {at(-share), at(1 + share)}; }
};

/// About `wanted` rows, in short runs that are spread evenly over the first axis; all if there are no more.
std::vector<double> even_sample(const io::Array& array, std::size_t wanted);

/// Leaves out the share `tail` of the finite values at each end. Reorders them, and drops the others.
Range central_range(std::vector<double>& values, double tail);

/// The points of a line.
struct Points {
  std::vector<double> x, y;
};

/// Reduces a line to the lowest and the highest point in each of `columns` equal parts of a range of x, so a
/// plot that wide looks the same and keeps every spike.
class Envelope {
 public:
  Envelope(Range range, std::size_t columns, bool is_logarithmic = false);

  /// In order of x. Points outside the range are left out.
  void add(double x, double y);
  Points points();

 private:
  struct Point {
    double x, y;
  };
  void close_column();

  Range range_;
  double columns_;
  bool is_logarithmic_;
  double column_end_ = -INFINITY;
  Point lowest_{}, highest_{};
  bool has_points_ = false;
  Points points_;
};

}  // namespace fieldwalk::analysis
