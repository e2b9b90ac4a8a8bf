#include "analysis/chain/autocorrelation.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace fieldwalk::analysis {

AutocorrelationTime::AutocorrelationTime(const ChainSums& sums, std::size_t column, std::size_t columns) {
  for (std::size_t k = 0; k < sums.tracked(); ++k) {
    const auto [mean, squares] = sums.walker_mean_and_squares(k, column);
    if (squares > 0)
      series_.push_back({sums.tracked_walker(k) * columns + column, mean, 1 / std::sqrt(squares)});
  }
  const Moments moments = sums.moments(column);
  // Twice the guess leaves room for its noise; no estimate of this kind can pass a fifth of the chain.
  const auto draws = static_cast<double>(sums.draws());
  const double guess = std::fmin(draws * static_cast<double>(sums.walkers()) / moments.ess, draws / 8);
  block_length_ = std::max<std::size_t>(1, static_cast<std::size_t>(guess / 8));
  products_.resize(8 + static_cast<std::size_t>(2 * window_in_times * guess) / block_length_);
  recent_.resize(products_.size() * series_.size());
}

void AutocorrelationTime::add(std::span<const double> draw) {
  const std::size_t block = draws_ / block_length_;
  const auto block_sums = [&](std::size_t index) {
    return Eigen::Map<Eigen::VectorXf>(recent_.data() + index % products_.size() * series_.size(),
                                       std::ssize(series_));
  };
  Eigen::Map<Eigen::VectorXf> current = block_sums(block);
  if (draws_ % block_length_ == 0) current.setZero();
  float* sum = current.data();
  for (const auto& [place, mean, scale] : series_) *sum++ += static_cast<float>((draw[place] - mean) * scale);
  if (++draws_ % block_length_ != 0) return;
  for (std::size_t lag = 0; lag < std::min(products_.size(), block + 1); ++lag) {
    products_[lag] += current.dot(block_sums(block - lag));
  }
}

double AutocorrelationTime::value() const {
  if (series_.empty()) return NAN;
  const double used_share = 1 - static_cast<double>(draws_ % block_length_) / static_cast<double>(draws_);
  double time = 0;
  for (std::size_t lag = 0; lag < products_.size(); ++lag) {
    time += (lag == 0 ? 1 : 2) * products_[lag] / (used_share * static_cast<double>(series_.size()));
    if (static_cast<double>(lag * block_length_) >= window_in_times * time) break;
  }
  return time;
}

}  // namespace fieldwalk::analysis
