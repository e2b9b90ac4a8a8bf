#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "frameworks/compute/source.hpp"

/// The filters that a chain is made of. Lengths are in samples.
namespace fieldwalk::filters {

/// Subtracts the mean of each record's first samples.
struct Baseline {
  std::int64_t samples;
};

/// Subtracts the mean of the samples just before each one.
struct RunningBaseline {
  std::int64_t samples;
};

/// Turns a decay exp(-i / tau) into a step.
struct PoleZero {
  double tau;
};

/// The difference of two means, `flat` apart: a step of 1 gives a flat top of 1.
struct Trapezoid {
  std::int64_t rise;
  std::int64_t flat;
};

/// A mean minus those on either side: a rectangular pulse of this length and height 1 gives a peak of 1.
struct SecondDerivative {
  std::int64_t length;
};

/// Of three adjoining means, the last minus the first; the second difference goes to the trigger beside it.
struct Steps {
  std::int64_t length;
};

/// y(i) = sum of weights[k] x(i + k - centre)
struct Fir {
  std::vector<double> weights;
  double centre;
};

/// A function of each sample alone.
struct Pointwise {
  /// Adds `double NAME(double x, __global const double* numbers)` to a program.
  std::function<void(compute::Source& source, const std::string& name)> define;
  std::vector<double> numbers;
  bool makes_gaps = false;  ///< It may turn a number into a NaN or an infinity.
};

using Filter =
    std::variant<Baseline, RunningBaseline, PoleZero, Trapezoid, SecondDerivative, Steps, Fir, Pointwise>;

/// The most samples that one filter may span.
constexpr std::int64_t longest_filter = std::int64_t{1} << 24;
constexpr std::int64_t most_weights = std::int64_t{1} << 21;

/// Keeps values from `lower` to `upper`, and zeroes the others.
Pointwise window(double lower, double upper);

/// Cut off at four standard deviations, like SciPy's gaussian_filter1d.
Fir gaussian(double sigma);

/// Convolution with a kernel whose response is late by `delay` samples.
Fir convolution(std::vector<double> kernel, double delay);

/// The least-squares amplitude of a pulse of this shape, at the place of the shape's largest sample.
Fir matched(std::vector<double> shape);

/// A Butterworth filter run forwards and backwards, so without delay. Edges are in cycles per sample; 0 and
/// 0.5 leave that side open. Has no weights if its response would outlast `most_weights`.
Fir bandpass(double low, double high, int order);

}  // namespace fieldwalk::filters
