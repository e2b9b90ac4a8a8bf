#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "analysis/chain/moments.hpp"

namespace fieldwalk::analysis {

constexpr double window_in_times = 5;

/// The integrated autocorrelation time of one column, in draws, by the estimator that emcee uses: each
/// walker's normalised autocorrelation is averaged over walkers, and summed up to the first lag M that
/// is at least five times the sum so far (Sokal 1997).
///
/// It takes a second pass over the chain. A slow series is first averaged in blocks of an eighth of its
/// time, which leaves the integral as it is and keeps the number of lags fixed.
class AutocorrelationTime {
 public:
  AutocorrelationTime(const ChainSums& sums, std::size_t column, std::size_t columns);

  /// One draw: [walker, column].
  void add(std::span<const double> draw);
  double value() const;

 private:
  struct Series {
    std::size_t place;  ///< In a draw.
    double mean;
    double scale;  ///< Makes its squares add up to 1.
  };

  std::vector<Series> series_;
  std::size_t block_length_ = 1;
  std::size_t draws_ = 0;
  std::vector<double> products_;  ///< By lag, in blocks.
  std::vector<float> recent_;     ///< [block modulo lags, series]
};

}  // namespace fieldwalk::analysis
