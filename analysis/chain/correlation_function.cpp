#include "analysis/chain/correlation_function.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "analysis/chain/autocorrelation.hpp"
#include "frameworks/support/rounding.hpp"

namespace fieldwalk::analysis {
namespace {

constexpr std::size_t most_lags = 256;
constexpr std::size_t coarsening = 16;
constexpr std::size_t most_series = 8192;

/// The lag products of some neighbouring series, from rows that arrive one by one. It mirrors
/// kernels/analysis/lag_products.cl.
class LagProducts {
 public:
  LagProducts(const compute::Device& device, std::size_t series, std::size_t length)
      : precision_(device.info().wide_precision()),
        lanes_(device.info().lanes(precision_)),
        panel_(device.info().is_gpu ? 32 : lanes_),
        run_(device.info().is_gpu ? 16 : 8),
        width_(round_up(series, panel_)),
        lags_(std::min(most_lags, round_up(length, run_))),
        batch_(
            round_up(std::clamp<std::size_t>((1 << 20) / width_, lags_, device.info().is_gpu ? 8192 : 1024),
                     run_) +
            run_),
        staged_(width_ * (lags_ + batch_)),
        heads_(series * lags_),
        sums_(series),
        values_(device.allocate_real(staged_.size(), precision_, "a block of the chain")),
        products_(device.allocate_real(width_ * lags_, precision_, "lag products")) {
    compute::Source source("autocorrelation", precision_, static_cast<int>(lanes_));
    source.define("PANEL", panel_).define("RUN", run_).include("analysis/lag_products.cl");
    kernel_ = device.build(source).kernel("add_lag_products");
    products_.zero();
  }

  /// Values are taken from the first row's, which keeps a large mean from costing digits.
  void add(std::span<const double> row) {
    if (rows_ == 0) origins_.assign(row.begin(), row.end());
    if (filled_ == batch_) flush();
    for (std::size_t first = 0; first < row.size(); first += panel_) {
      double* staged = &at(first, lags_ + filled_);
      for (std::size_t s = first; s < std::min(row.size(), first + panel_); ++s)
        sums_[s] += * staged++ = row[s] - origins_[s];
    }
    for (std::size_t s = 0; rows_ < lags_ && s < row.size(); ++s)
      heads_[s * lags_ + rows_] = row[s] - origins_[s];
    ++rows_;
    ++filled_;
  }

  /// Gives each series' sums of (y(t) - mean) (y(t - lag) - mean), by lag.
  void finish(const std::function<void(std::size_t series, std::span<const double>)>& take) {
    flush();
    const std::vector<double> products = products_.read();
    std::vector<double> covariances(std::min(lags_, rows_));
    for (std::size_t s = 0; s < sums_.size(); ++s) {
      const double mean = sums_[s] / static_cast<double>(rows_);
      double both_factors = 2 * sums_[s];
      for (std::size_t lag = 0; lag < covariances.size(); ++lag) {
        covariances[lag] = products[(s / panel_ * lags_ + lag) * panel_ + s % panel_] -
                           mean * (both_factors - static_cast<double>(rows_ - lag) * mean);
        both_factors -= heads_[s * lags_ + lag] + at(s, lags_ - 1 - lag);
      }
      take(s, covariances);
    }
  }

 private:
  double& at(std::size_t series, std::size_t row) {
    return staged_[(series / panel_ * (lags_ + batch_) + row) * panel_ + series % panel_];
  }

  void flush() {
    const std::size_t rows = round_up(filled_, run_);
    for (std::size_t s = 0; s < width_; s += panel_)
      std::fill_n(&at(s, 0) + (lags_ + filled_) * panel_, (rows - filled_) * panel_, 0.0);
    values_.write(staged_);
    kernel_(compute::Launch::groups(width_ / panel_ * lags_ / run_, panel_ / lanes_), values_, products_,
            static_cast<std::int32_t>(lags_), static_cast<std::int32_t>(rows),
            static_cast<std::int32_t>(lags_ + batch_));
    for (std::size_t s = 0; s < width_; s += panel_) std::copy_n(&at(s, filled_), lags_ * panel_, &at(s, 0));
    filled_ = 0;
  }

  Precision precision_;
  std::size_t lanes_, panel_, run_, width_, lags_, batch_;
  std::size_t rows_ = 0, filled_ = 0;
  std::vector<double> staged_, heads_, sums_, origins_;
  compute::RealBuffer values_, products_;
  compute::Kernel kernel_;
};

/// Feeds the sums over each `block` draws of `count` series, from `first` on.
void feed(LagProducts& products, const io::Array& draws, std::size_t first, std::size_t count,
          std::size_t block) {
  const std::size_t width = draws.shape()[1] * draws.shape()[2];
  std::vector<double> sums(count);
  std::size_t seen = 0;
  const auto take = [&](std::span<const double> row) {
    if (block == 1) return products.add(row);
    std::ranges::transform(sums, row, sums.begin(), std::plus());
    if (++seen % block != 0) return;
    products.add(sums);
    std::ranges::fill(sums, 0.0);
  };
  if (count < width) {
    std::vector<double> row(count);
    for (std::size_t draw = 0; draw < draws.shape()[0]; ++draw) {
      draws.read(draw * width + first, row);
      take(row);
    }
    return;
  }
  draws.for_each_block(
      [&](std::size_t /*first*/, std::span<double> rows) {
        for (std::size_t i = 0; i < rows.size(); i += width) take(rows.subspan(i, width));
      },
      std::bit_floor((1 << 20) / width) * width);
}

/// Adds the lags that `function` lacks. Returns whether they reach the window.
bool extend(CorrelationFunction& function, std::span<const double> correlations, std::size_t block) {
  const auto step = static_cast<double>(block);
  function.tau = -step * correlations[0];
  for (std::size_t k = 0; k < correlations.size(); ++k) {
    const double lag = static_cast<double>(k) * step;
    function.tau += 2 * step * correlations[k];
    if (function.lags.empty() || lag > function.lags.back()) {
      function.lags.push_back(lag);
      function.values.push_back(correlations[k]);
    }
    if (!(lag < window_in_times * function.tau)) return true;
  }
  return false;
}

}  // namespace

std::vector<CorrelationFunction> correlation_functions(const compute::Device& device,
                                                       const io::Array& draws) {
  const std::size_t length = draws.shape()[0], columns = draws.shape()[2], width = draws.shape()[1] * columns;
  std::vector<CorrelationFunction> functions(columns, {.tau = NAN});
  std::vector<double> squares(width), moving_walkers(columns);
  std::vector<bool> is_done(columns, length < 2);
  for (std::size_t block = 1; std::ranges::count(is_done, false) > 0; block *= coarsening) {
    const std::size_t rows = length / block;
    std::vector<std::vector<double>> correlations(columns, std::vector<double>(std::min(rows, most_lags)));
    // A block's sum holds block^2 products, and draws after the last whole block are left out.
    const double weight = static_cast<double>(length) / static_cast<double>(rows * block * block);
    for (std::size_t first = 0; first < width; first += most_series) {
      const std::size_t count = std::min(most_series, width - first);
      LagProducts products(device, count, rows);
      feed(products, draws, first, count, block);
      products.finish([&](std::size_t series, std::span<const double> covariances) {
        series += first;
        if (block == 1) squares[series] = covariances[0];
        if (squares[series] == 0) return;
        if (block == 1) ++moving_walkers[series % columns];
        const double scale = weight / squares[series];
        for (std::size_t lag = 0; lag < covariances.size(); ++lag)
          correlations[series % columns][lag] += scale * covariances[lag];
      });
    }
    for (std::size_t column = 0; column < columns; ++column) {
      for (double& correlation : correlations[column]) correlation /= moving_walkers[column];
      is_done[column] =
          is_done[column] || extend(functions[column], correlations[column], block) || rows <= most_lags;
    }
  }
  return functions;
}

}  // namespace fieldwalk::analysis
