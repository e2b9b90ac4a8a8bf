#include "analysis/chain/distribution.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>

namespace fieldwalk::analysis {
namespace {

/// 0 below the range, then `bins` bins, then one for what is above or not a number.
std::size_t bin_of(double value, const Range& range, double bins) {
  const double place = (value - range.lower) * (bins / range.width());
  return place < 0 ? 0
                   : 1 + static_cast<std::size_t>(place < bins           ? place
                                                  : value == range.upper ? bins - 1
                                                                         : bins);
}

std::size_t whole_draws(const io::Array& draws) {
  const std::size_t size = draws.shape()[1] * draws.shape()[2];
  return std::bit_floor(std::max<std::size_t>(1, (1 << 18) / size)) * size;
}

}  // namespace

void for_each_draw(const io::Array& draws, const std::function<void(std::span<const double>)>& visit) {
  const std::size_t size = draws.shape()[1] * draws.shape()[2];
  draws.for_each_block(
      [&](std::size_t /*first*/, std::span<double> block) {
        for (std::size_t i = 0; i < block.size(); i += size) visit(block.subspan(i, size));
      },
      whole_draws(draws));
}

std::vector<std::vector<double>> covariance(const io::Array& draws) {
  const auto columns = static_cast<Eigen::Index>(draws.shape()[2]);
  Eigen::VectorXd origin, sums = Eigen::VectorXd::Zero(columns);
  Eigen::MatrixXd products = Eigen::MatrixXd::Zero(columns, columns);
  draws.for_each_block(
      [&](std::size_t first, std::span<double> block) {
        Eigen::Map<Eigen::MatrixXd> samples(block.data(), columns, std::ssize(block) / columns);
        if (first == 0) origin = samples.rowwise().mean();
        samples.colwise() -= origin;
        sums += samples.rowwise().sum();
        products.noalias() += samples * samples.transpose();
      },
      whole_draws(draws));
  const auto count = static_cast<double>(draws.shape()[0] * draws.shape()[1]);
  std::vector<std::vector<double>> rows(columns);
  for (Eigen::Index i = 0; i < columns; ++i) {
    for (Eigen::Index j = 0; j < columns; ++j)
      rows[i].push_back((products(i, j) - sums(i) * sums(j) / count) / (count - 1));
  }
  return rows;
}

std::vector<Range> bulk_ranges(const io::Array& draws) {
  const std::size_t columns = draws.shape()[2];
  const std::vector<double> sample = even_sample(draws.reshaped({draws.size() / columns, columns}), 1 << 15);
  std::vector<Range> ranges;
  for (std::size_t column = 0; column < columns; ++column) {
    std::vector<double> values;
    for (std::size_t i = column; i < sample.size(); i += columns) values.push_back(sample[i]);
    const Range core = central_range(values, 0.02), most = central_range(values, 0.0005);
    const double reach = core.width() > 0 ? core.width() / 2 : INFINITY;
    ranges.push_back(
        Range{std::max(most.lower, core.lower - reach), std::min(most.upper, core.upper + reach)}.opened());
  }
  return ranges;
}

std::vector<Histogram> histograms(const io::Array& draws, std::size_t bins, std::size_t ensembles,
                                  double tau) {
  const std::size_t length = draws.shape()[0], walkers = draws.shape()[1], columns = draws.shape()[2];
  const std::vector<Range> ranges = bulk_ranges(draws);
  const std::size_t groups = std::min<std::size_t>(ensembles, 64);
  const auto runs = static_cast<std::size_t>(std::clamp(
      static_cast<double>(length) / (20 * std::fmax(tau, 0.5)), 1.0, 64.0 / static_cast<double>(groups)));
  const std::size_t batches = runs * groups, slots = bins + 2;
  std::vector<double> counts(batches * columns * slots), sizes(batches);
  std::size_t seen = 0;
  for_each_draw(draws, [&](std::span<const double> draw) {
    const std::size_t run = seen++ * runs / length;
    for (std::size_t walker = 0; walker < walkers; ++walker) {
      const std::size_t ensemble = ((walker + 1) * ensembles - 1) / walkers,
                        batch = run * groups + ensemble % groups;
      ++sizes[batch];
      for (std::size_t column = 0; column < columns; ++column)
        ++counts[(batch * columns + column) * slots +
                 bin_of(draw[walker * columns + column], ranges[column], bins)];
    }
  });

  const auto total = static_cast<double>(length * walkers);
  std::vector<Histogram> result(columns);
  for (std::size_t column = 0; column < columns; ++column) {
    const double scale = static_cast<double>(bins) / (ranges[column].width() * total);
    for (std::size_t edge = 0; edge <= bins; ++edge)
      result[column].edges.push_back(ranges[column].at(edge, bins));
    for (std::size_t bin = 1; bin <= bins; ++bin) {
      const auto count = [&](std::size_t batch) { return counts[(batch * columns + column) * slots + bin]; };
      double sum = 0, squares = 0;
      for (std::size_t batch = 0; batch < batches; ++batch) sum += count(batch);
      for (std::size_t batch = 0; batch < batches; ++batch)
        squares += std::pow(count(batch) - sum * sizes[batch] / total, 2);
      result[column].density.push_back(scale * sum);
      result[column].error.push_back(batches < 4 ? NAN : scale * std::sqrt(squares / (1 - 1.0 / batches)));
    }
  }
  return result;
}

Marginals::Marginals(const io::Array& draws)
    : ranges_(bulk_ranges(draws)),
      samples_(static_cast<double>(draws.shape()[0] * draws.shape()[1])),
      singles_(ranges_.size() * (fine_bins + 2)),
      pairs_(ranges_.size() * (ranges_.size() - 1) / 2 * (bins + 1) * (bins + 1)) {
  std::vector<std::size_t> places(ranges_.size());
  for_each_draw(draws, [&](std::span<const double> draw) {
    for (std::size_t first = 0; first < draw.size(); first += places.size()) {
      std::uint64_t* pair = pairs_.data();
      for (std::size_t row = 0; row < places.size(); ++row) {
        const std::size_t fine = bin_of(draw[first + row], ranges_[row], fine_bins);
        ++singles_[row * (fine_bins + 2) + fine];
        places[row] = std::min(bins, (fine - 1) / (fine_bins / bins));
        for (std::size_t column = 0; column < row; ++column, pair += (bins + 1) * (bins + 1))
          ++pair[places[row] * (bins + 1) + places[column]];
      }
    }
  });
}

std::vector<double> Marginals::counts(std::size_t column) const {
  std::vector<double> coarse(bins);
  for (std::size_t fine = 0; fine < fine_bins; ++fine)
    coarse[fine * bins / fine_bins] += static_cast<double>(singles_[column * (fine_bins + 2) + 1 + fine]);
  return coarse;
}

std::vector<double> Marginals::counts(std::size_t row, std::size_t column) const {
  const std::uint64_t* pair = &pairs_[(row * (row - 1) / 2 + column) * (bins + 1) * (bins + 1)];
  std::vector<double> inside;
  for (std::size_t bin = 0; bin < bins; ++bin, pair += bins + 1)
    inside.insert(inside.end(), pair, pair + bins);
  return inside;
}

double Marginals::quantile(std::size_t column, double probability) const {
  const std::uint64_t* count = &singles_[column * (fine_bins + 2)];
  double remaining = probability * samples_ - static_cast<double>(*count++);
  std::size_t bin = 0;
  for (; bin + 1 < fine_bins && remaining >= static_cast<double>(count[bin]); ++bin)
    remaining -= static_cast<double>(count[bin]);
  return ranges_[column].at(static_cast<double>(bin) + remaining / static_cast<double>(count[bin]),
                            fine_bins);
}

}  // namespace fieldwalk::analysis
