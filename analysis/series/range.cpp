#include "analysis/series/range.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

namespace fieldwalk::analysis {

Range Range::opened() const {
  if (!(width() >= 0)) return {0, 1};
  const double size = std::max(std::abs(lower), std::abs(upper));
  if (width() > 1e-12 * size) return *this;
  const double margin = size > 0 ? 0.01 * size : 1;
  return {lower - margin, upper + margin};
}

std::vector<double> even_sample(const io::Array& array, std::size_t wanted) {
  constexpr std::size_t runs = 512;
  const std::size_t rows = array.shape()[0], run = wanted / runs;
  if (rows <= 2 * wanted) return array.values();
  const std::size_t width = array.size() / rows, stretch = rows / runs;
  std::vector<double> sample(runs * run * width);
  for (std::size_t k = 0; k < runs; ++k) {
    // Shifts by the golden ratio keep the runs out of step with walkers and with the rows of a grid.
    const double shift = std::fmod(static_cast<double>(k) * std::numbers::phi, 1);
    const std::size_t first =
        k * stretch + static_cast<std::size_t>(shift * static_cast<double>(stretch - run));
    array.read(first * width, std::span(sample).subspan(k * run * width, run * width));
  }
  return sample;
}

Range central_range(std::vector<double>& values, double tail) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) return {};
  const auto skipped = static_cast<std::ptrdiff_t>(tail * static_cast<double>(values.size()));
  const auto ranked = [&](std::ptrdiff_t rank) {
    std::ranges::nth_element(values, values.begin() + rank);
    return values[rank];
  };
  return {ranked(skipped), ranked(std::ssize(values) - 1 - skipped)};
}

Envelope::Envelope(Range range, std::size_t columns, bool is_logarithmic)
    : range_(range), columns_(static_cast<double>(columns)), is_logarithmic_(is_logarithmic) {}

void Envelope::add(double x, double y) {
  if (!range_.contains(x) || !std::isfinite(y)) return;
  if (x >= column_end_) {
    close_column();
    column_end_ = is_logarithmic_ ? x * std::pow(range_.upper / range_.lower, 1 / columns_)
                                  : x + range_.width() / columns_;
    lowest_ = highest_ = {x, y};
    has_points_ = true;
  }
  if (y < lowest_.y) lowest_ = {x, y};
  if (y >= highest_.y) highest_ = {x, y};
}

void Envelope::close_column() {
  if (!std::exchange(has_points_, false)) return;
  if (highest_.x < lowest_.x) std::swap(lowest_, highest_);
  for (const auto& [x, y] : {lowest_, highest_}) {
    if (!points_.x.empty() && points_.x.back() == x) continue;
    points_.x.push_back(x);
    points_.y.push_back(y);
  }
}

Points Envelope::points() {
  close_column();
  return points_;
}

}  // namespace fieldwalk::analysis
