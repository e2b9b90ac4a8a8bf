#include "analysis/chain/estimates.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>
#include <numbers>
#include <numeric>

#include "analysis/chain/autocorrelation.hpp"
#include "analysis/chain/quantiles.hpp"

namespace fieldwalk::analysis {
namespace {

constexpr std::size_t values_per_read = 1 << 18;
constexpr std::size_t values_in_samples = 1 << 20;
constexpr std::size_t most_tracked_series = 1 << 16;

/// One dataset [draw, walker, column], read in blocks, with its periodic columns unwrapped.
class Draws {
 public:
  Draws(io::Array array, const std::vector<std::string>& names, const std::map<std::string, Circle>& circles)
      : array_(std::move(array)), columns_(names.size()), draw_size_(array_.shape()[1] * columns_) {
    for (std::size_t column = 0; column < columns_; ++column) {
      const auto circle = circles.find(names[column]);
      if (circle != circles.end())
        cuts_.push_back({column, centre(column, circle->second), circle->second.period});
    }
  }

  void for_each(const std::function<void(std::span<const double>)>& visit) const {
    const std::size_t block_size = draws_per_read() * draw_size_;
    std::vector<double> block;
    for (std::size_t first = 0; first < array_.size(); first += block_size) {
      block.resize(std::min(block_size, array_.size() - first));
      array_.read(first, block);
      for (const auto& [column, centre, period] : cuts_) {
        for (std::size_t i = column; i < block.size(); i += columns_)
          block[i] -= period * std::rint((block[i] - centre) / period);
      }
      for (std::size_t i = 0; i < block.size(); i += draw_size_)
        visit(std::span(block).subspan(i, draw_size_));
    }
  }

 private:
  struct Cut {
    std::size_t column;
    double centre;
    double period;
  };

  std::size_t draws_per_read() const { return std::max<std::size_t>(1, values_per_read / draw_size_); }

  /// The circular mean of the last draws, within the bounds.
  double centre(std::size_t column, const Circle& circle) const {
    std::vector<double> block(std::min(array_.size(), draws_per_read() * draw_size_));
    array_.read(array_.size() - block.size(), block);
    const double radians = 2 * std::numbers::pi / circle.period;
    std::complex<double> sum;
    for (std::size_t i = column; i < block.size(); i += columns_)
      sum += std::polar(1.0, radians * (block[i] - circle.lower));
    return circle.lower + (std::arg(-sum) + std::numbers::pi) / radians;
  }

  io::Array array_;
  std::size_t columns_;
  std::size_t draw_size_;
  std::vector<Cut> cuts_;
};

/// Takes about `wanted` of `count` values, by a stride that visits all walkers alike.
std::size_t sample_stride(std::size_t count, std::size_t wanted, std::size_t walkers) {
  std::size_t stride = count / wanted + 1;
  while (std::gcd(stride, walkers) > 1) ++stride;
  return stride;
}

void add_estimates(const outputs::StoredChain& chain, bool are_parameters,
                   const std::map<std::string, Circle>& circles, std::vector<Estimate>& estimates) {
  const std::vector<std::string> names =
      column_names(are_parameters ? chain.layout.parameters : chain.layout.derived);
  if (names.empty()) return;
  const std::size_t columns = names.size();
  const std::size_t walkers = chain.layout.walkers;
  const Draws draws(are_parameters ? chain.parameters : chain.derived, names, circles);

  ChainSums sums(walkers, chain.layout.ensembles, columns,
                 std::clamp<std::size_t>(most_tracked_series / columns, 64, 4096));
  const std::size_t stride =
      sample_stride(chain.draws * walkers, std::max<std::size_t>(values_in_samples / columns, 4096), walkers);
  std::vector<std::vector<double>> samples(columns);
  std::size_t next_sampled = 0;
  draws.for_each([&](std::span<const double> draw) {
    sums.add(draw);
    for (; next_sampled < walkers; next_sampled += stride) {
      for (std::size_t column = 0; column < columns; ++column)
        samples[column].push_back(draw[next_sampled * columns + column]);
    }
    next_sampled -= walkers;
  });

  std::vector<AutocorrelationTime> times;
  std::vector<Quantile> quantiles;
  for (std::size_t column = 0; column < columns; ++column) {
    times.emplace_back(sums, column, columns);
    for (const double probability : {0.05, 0.5, 0.95})
      quantiles.emplace_back(probability, samples[column], chain.draws * walkers);
  }
  draws.for_each([&](std::span<const double> draw) {
    for (AutocorrelationTime& time : times) time.add(draw);
    // A few hundred walkers at a time stay in the cache for all the quantiles.
    for (std::size_t first = 0; first < draw.size(); first += 256 * columns) {
      const auto part = draw.subspan(first, std::min(256 * columns, draw.size() - first));
      for (std::size_t k = 0; k < quantiles.size(); ++k) quantiles[k].add(part.subspan(k / 3), columns);
    }
  });

  for (std::size_t column = 0; column < columns; ++column) {
    const Quantile* own = &quantiles[3 * column];
    estimates.push_back({sums.moments(column), names[column], are_parameters, own[0].value(), own[1].value(),
                         own[2].value(), times[column].value()});
  }
}

}  // namespace

std::vector<Estimate> estimate(const outputs::StoredChain& chain,
                               const std::map<std::string, Circle>& circles) {
  std::vector<Estimate> estimates;
  if (chain.draws == 0) return estimates;
  add_estimates(chain, true, circles, estimates);
  add_estimates(chain, false, {}, estimates);
  return estimates;
}

}  // namespace fieldwalk::analysis
