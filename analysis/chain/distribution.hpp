#pragma once

#include <span>
#include <vector>

#include "analysis/series/range.hpp"
#include "frameworks/io/array.hpp"

/// The shape of the distribution of `draws`, [draw, walker, column], in bounded memory.
namespace fieldwalk::analysis {

/// Reads whole draws in order, some at a time.
void for_each_draw(const io::Array& draws, const std::function<void(std::span<const double>)>& visit);

/// [column][column], as NumPy's `cov`.
std::vector<std::vector<double>> covariance(const io::Array& draws);

/// For each column, the range that holds all but its far tails.
std::vector<Range> bulk_ranges(const io::Array& draws);

struct Histogram {
  std::vector<double> edges;
  std::vector<double> density;  ///< Its integral is the share of draws within the edges.
  std::vector<double> error;    ///< NaN if the chain is too short to tell.
};

/// The errors come from the scatter among batches: each ensemble's draws, cut into runs of at least 20 times
/// `tau`, the longest autocorrelation time in draws.
std::vector<Histogram> histograms(const io::Array& draws, std::size_t bins, std::size_t ensembles,
                                  double tau);

/// Counts of each column and of each pair of columns, for a corner plot.
class Marginals {
 public:
  static constexpr std::size_t bins = 48;

  explicit Marginals(const io::Array& draws);

  const Range& range(std::size_t column) const { return ranges_[column]; }
  double samples() const { return samples_; }
  std::vector<double> counts(std::size_t column) const;
  /// [bin of `row`, bin of `column`], for column < row.
  std::vector<double> counts(std::size_t row, std::size_t column) const;
  double quantile(std::size_t column, double probability) const;

 private:
  static constexpr std::size_t fine_bins = 128 * bins;

  std::vector<Range> ranges_;
  double samples_;
  std::vector<std::uint64_t> singles_;  ///< [column, below | fine bins | above]
  std::vector<std::uint64_t> pairs_;    ///< [pair, bins | outside, bins | outside]
};

}  // namespace fieldwalk::analysis
