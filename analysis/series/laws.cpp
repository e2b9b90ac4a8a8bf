#include "analysis/series/laws.hpp"

#include <algorithm>

namespace fieldwalk::analysis {
namespace {

Extrapolation from_three(const double* h, const double* y) {
  // (y0 - y1) / (y1 - y2) under the law, which grows with the order.
  const auto ratio_for = [&](double order) {
    return (std::pow(h[0] / h[1], order) - 1) / (1 - std::pow(h[2] / h[1], order));
  };
  const double ratio = (y[0] - y[1]) / (y[1] - y[2]);
  const double spread = std::max({y[0], y[1], y[2]}) - std::min({y[0], y[1], y[2]});
  Range orders{0.1, 64};
  if (spread <= 1e-12 * std::abs(y[2]) || !(ratio > ratio_for(orders.lower))) return {NAN, y[2], spread};
  while (orders.width() > 1e-12)
    (ratio_for(orders.at(0.5)) < ratio ? orders.lower : orders.upper) = orders.at(0.5);
  const double correction = (y[2] - y[1]) / (std::pow(h[1] / h[2], orders.lower) - 1);
  return {orders.lower, y[2] + correction, 1.25 * std::abs(correction)};
}

}  // namespace

PowerLaw fit_power_law(const Points& points) {
  PowerLaw law;
  const auto count = static_cast<double>(points.x.size());
  if (count < 2) return law;
  double mean_x = 0, mean_y = 0, xx = 0, xy = 0, yy = 0;
  for (std::size_t i = 0; i < points.x.size(); ++i) {
    law.fitted.include(points.x[i]);
    mean_x += std::log(points.x[i]) / count;
    mean_y += std::log(points.y[i]) / count;
  }
  for (std::size_t i = 0; i < points.x.size(); ++i) {
    const double x = std::log(points.x[i]) - mean_x, y = std::log(points.y[i]) - mean_y;
    xx += x * x;
    xy += x * y;
    yy += y * y;
  }
  law.exponent = xy / xx;
  law.prefactor = std::exp(mean_y - law.exponent * mean_x);
  if (count > 2) law.error = std::sqrt(std::max(yy - law.exponent * xy, 0.0) / ((count - 2) * xx));
  return law;
}

Extrapolation extrapolate(const Points& points) {
  if (points.x.size() < 3) return {};
  const std::size_t first = points.x.size() - 3;
  Extrapolation last = from_three(&points.x[first], &points.y[first]);
  if (first == 0 || std::isnan(last.order)) return last;
  const Extrapolation before = from_three(&points.x[first - 1], &points.y[first - 1]);
  if (!std::isnan(before.order)) last.error = 1.25 * std::abs(last.limit - before.limit);
  return last;
}

}  // namespace fieldwalk::analysis
