#include "analysis/chain/estimates.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/chain/autocorrelation.hpp"
#include "analysis/chain/distribution.hpp"
#include "analysis/chain/quantiles.hpp"
#include "frameworks/support/parallel.hpp"

namespace fieldwalk::analysis {
namespace {

constexpr std::size_t values_in_samples = 1 << 20;
constexpr std::size_t most_tracked_series = 1 << 16;
constexpr std::size_t values_for_threads = 1 << 18;

/// Takes about `wanted` of `count` values, by a stride that visits all walkers alike.
std::size_t sample_stride(std::size_t count, std::size_t wanted, std::size_t walkers) {
  std::size_t stride = count / wanted + 1;
  while (std::gcd(stride, walkers) > 1) ++stride;
  return stride;
}

void add_estimates(const Chain& chain, bool are_parameters, std::vector<Estimate>& estimates) {
  const std::vector<std::string> names =
      column_names(are_parameters ? chain.layout.parameters : chain.layout.derived);
  if (names.empty()) return;
  const std::size_t columns = names.size();
  const std::size_t walkers = chain.layout.walkers;
  const io::Array draws = are_parameters ? chain.unwrapped(names) : chain.derived;

  ChainSums sums(walkers, chain.layout.ensembles, columns,
                 std::clamp<std::size_t>(most_tracked_series / columns, 64, 4096));
  const std::size_t stride =
      sample_stride(chain.draws * walkers, std::max<std::size_t>(values_in_samples / columns, 4096), walkers);
  std::vector<std::vector<double>> samples(columns);
  std::size_t next_sampled = 0;
  for_each_draw(draws, [&](std::span<const double> draw) {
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
  for_each_draw(draws, [&](std::span<const double> draw) {
    // Only a large draw repays starting a thread for each column.
    const std::size_t shares = draw.size() < values_for_threads ? 1 : std::min<std::size_t>(columns, 16);
    parallel_for(shares, [&](std::size_t share) {
      const std::size_t begin = share * columns / shares;
      const std::size_t end = (share + 1) * columns / shares;
      for (std::size_t column = begin; column < end; ++column) times[column].add(draw);
      // A few hundred walkers at a time stay in the cache for all the quantiles.
      for (std::size_t first = 0; first < draw.size(); first += 256 * columns) {
        const auto part = draw.subspan(first, std::min(256 * columns, draw.size() - first));
        for (std::size_t k = 3 * begin; k < 3 * end; ++k) quantiles[k].add(part.subspan(k / 3), columns);
      }
    });
  });

  for (std::size_t column = 0; column < columns; ++column) {
    const Quantile* own = &quantiles[3 * column];
    estimates.push_back({sums.moments(column), names[column], are_parameters, own[0].value(), own[1].value(),
                         own[2].value(), times[column].value()});
  }
}

}  // namespace

std::vector<Estimate> estimate(const Chain& chain) {
  std::vector<Estimate> estimates;
  if (chain.draws == 0) return estimates;
  add_estimates(chain, true, estimates);
  add_estimates(chain, false, estimates);
  return estimates;
}

}  // namespace fieldwalk::analysis
