#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "frameworks/formula/text.hpp"
#include "frameworks/image/convolution.hpp"
#include "frameworks/image/wavelet.hpp"

namespace fieldwalk::image {

struct Convolve {
  io::Array kernel;
};
/// One number for all axes, or one for each of x, y and z.
struct Blur {
  std::vector<double> sigma;
};
struct Downsample {
  std::vector<double> factor;
  bool picks;
};
/// Of the value `u` and the coordinates.
struct Pointwise {
  formula::Text formula;
};
/// Cdf53 becomes Integer53 if the input has an integer type and every step keeps integers.
struct Transform {
  Wavelet wavelet;
  bool is_forward;
};
/// Of the details of a transform. No threshold: from the noise.
struct Shrink {
  std::optional<double> threshold;
};
/// Transform, shrink and transform back, without rounding.
struct Denoise {
  Wavelet wavelet;
};
using Step = std::variant<Convolve, Blur, Downsample, Pointwise, Transform, Shrink, Denoise>;

/// Filters to apply in order.
struct Pipeline {
  std::vector<Step> steps;
  Edges edges{};
  std::optional<int> levels;
  std::optional<Precision> precision;  ///< Absent: the least that holds the input exactly.
  /// Where the cells lie, for formulas.
  std::array<double, 3> lower{0, 0, 0}, spacing{1, 1, 1};

  /// The output lies on the device.
  io::Array operator()(const compute::Device& device, const io::Array& input) const;

  /// Whether every step maps integers to integers.
  bool keeps_integers() const;
  /// Whether the output is in the input's units, so that rounding it to the input's type makes sense.
  bool keeps_scale() const;
};

}  // namespace fieldwalk::image
