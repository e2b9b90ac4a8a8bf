#include "frameworks/filters/filter.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <unsupported/Eigen/FFT>

namespace fieldwalk::filters {
namespace {

using HostFft = Eigen::FFT<double>;

/// |H|^2 of the digital Butterworth filter, whose frequencies are warped by the tangent.
double butterworth_power(double frequency, double low, double high, int order) {
  const auto warped = [](double cycles) { return std::tan(std::numbers::pi * cycles); };
  const double w = warped(frequency);
  const double ratio = low <= 0      ? w / warped(high)
                       : high >= 0.5 ? warped(low) / w
                                     : (w - warped(low) * warped(high) / w) / (warped(high) - warped(low));
  return 1 / (1 + std::pow(ratio, 2 * order));
}

}  // namespace

Pointwise window(double lower, double upper) {
  return {[](compute::Source& source, const std::string& name) {
            source.append(
                "INLINE double " + name +
                "(double x, __global const double* range) { return x < range[0] || x > range[1] ? 0 : x; }");
          },
          {lower, upper}};
}

Fir gaussian(double sigma) {
  const double radius = std::round(4 * sigma);
  std::vector<double> weights(static_cast<std::size_t>(2 * radius + 1));
  for (std::size_t k = 0; k < weights.size(); ++k)
    weights[k] = std::exp(-0.5 * std::pow((k - radius) / sigma, 2));
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= sum;
  return {weights, radius};
}

Fir convolution(std::vector<double> kernel, double delay) {
  std::ranges::reverse(kernel);
  const double centre = kernel.size() - 1 - delay;
  return {std::move(kernel), centre};
}

Fir matched(std::vector<double> shape) {
  const double energy = std::inner_product(shape.begin(), shape.end(), shape.begin(), 0.0);
  const double centre =
      std::ranges::max_element(shape, {}, [](double x) { return std::abs(x); }) - shape.begin();
  for (double& weight : shape) weight /= energy;
  return {std::move(shape), centre};
}

Fir bandpass(double low, double high, int order) {
  // The impulse response is the inverse transform of |H|^2, on a period that grows until it has died away.
  const double narrowest = std::min({low > 0 ? low : 1, high < 0.5 ? 0.5 - high : 1, high - low});
  HostFft fft({}, HostFft::HalfSpectrum);
  for (std::size_t period = 256; period <= 2 * most_weights; period *= 2) {
    if (period * narrowest < 8) continue;
    std::vector<std::complex<double>> power(period / 2 + 1);
    for (std::size_t k = 0; k < power.size(); ++k) {
      power[k] = butterworth_power(static_cast<double>(k) / period, low, high, order);
    }
    std::vector<double> response;
    fft.inv(response, power);
    std::size_t radius = period / 2;
    while (radius > 0 && std::abs(response[radius]) < 1e-12 * response[0]) --radius;
    if (radius >= period / 4) continue;
    std::vector<double> weights(2 * radius + 1);
    for (std::size_t k = 0; k <= radius; ++k) weights[radius + k] = weights[radius - k] = response[k];
    return {weights, static_cast<double>(radius)};
  }
  return {};
}

}  // namespace fieldwalk::filters
