#pragma once

#include <string>

#include "analysis/plot/figure.hpp"

namespace fieldwalk::plot {

/// The numbers along an axis that is `length` points long. They are kept short: an offset or a power of ten
/// that they share goes into the label.
struct Ticks {
  /// `name` is gnuplot's: "x", "y" or "cb".
  Ticks(const std::string& name, const Axis& axis, const Range& range, double length);

  /// The room that the numbers take when they are level.
  double width() const { return 5.2 * static_cast<double>(letters); }

  std::string commands;
  std::string label;
  std::size_t letters = 0;  ///< Of the longest number.

 private:
  /// Returns gnuplot's list of them.
  std::string round_numbers(const Axis& axis, const Range& range, double count);
};

/// With a true minus sign, and none on a zero.
std::string fixed_point(double value, int decimals);

}  // namespace fieldwalk::plot
