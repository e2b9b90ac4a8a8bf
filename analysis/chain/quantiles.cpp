#include "analysis/chain/quantiles.hpp"

#include <algorithm>
#include <cmath>

namespace fieldwalk::analysis {
namespace {

constexpr std::size_t bin_count = 512;

double order_statistic(std::span<double> sample, double rank) {
  const auto place = sample.begin() + static_cast<std::ptrdiff_t>(
                                          std::clamp(rank, 0.0, static_cast<double>(sample.size() - 1)));
  std::nth_element(sample.begin(), place, sample.end());
  return *place;
}

}  // namespace

Quantile::Quantile(double probability, std::span<double> sample, std::size_t count)
    : rank_(probability * (static_cast<double>(count) - 1)), estimate_(NAN) {
  if (sample.empty() || std::ranges::any_of(sample, [](double x) { return std::isnan(x); })) return;
  const auto size = static_cast<double>(sample.size());
  const double rank = probability * (size - 1);
  estimate_ =
      std::lerp(order_statistic(sample, rank), order_statistic(sample, rank + 1), rank - std::floor(rank));
  if (sample.size() == count) return;

  const double margin = 8 * std::sqrt(size * probability * (1 - probability));
  lower_ = order_statistic(sample, rank - margin);
  bins_per_unit_ = bin_count / (order_statistic(sample, rank + margin) - lower_);
  // A value that the sample repeats around this rank, as a derived 0 or 1 does, is the answer already.
  const bool is_atom = static_cast<double>(std::ranges::count(sample, estimate_)) > margin / 4;
  if (std::isnormal(bins_per_unit_) && !is_atom) bins_.resize(bin_count + 1);
}

void Quantile::add(std::span<const double> values, std::size_t stride) {
  if (bins_.empty()) return;
  std::size_t below = 0;
  for (std::size_t i = 0; i < values.size(); i += stride) {
    // Which side a value lies on is unpredictable, so only the rare hit of the bracket takes a branch.
    const double bin = (values[i] - lower_) * bins_per_unit_;
    below += static_cast<std::size_t>(bin < 0);
    if (std::abs(bin - 0.5 * bin_count) < 0.5 * bin_count || bin == 0) ++bins_[static_cast<std::size_t>(bin)];
  }
  below_ += below;
}

double Quantile::value() const {
  double remaining = rank_ + 0.5 - static_cast<double>(below_);
  for (std::size_t bin = 0; bin < bins_.size() && remaining >= 0; ++bin) {
    const auto count = static_cast<double>(bins_[bin]);
    if (remaining < count) return lower_ + (static_cast<double>(bin) + remaining / count) / bins_per_unit_;
    remaining -= count;
  }
  return estimate_;
}

}  // namespace fieldwalk::analysis
