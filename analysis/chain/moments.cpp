#include "analysis/chain/moments.hpp"

#include <algorithm>
#include <cmath>

namespace fieldwalk::analysis {

ChainSums::ChainSums(std::size_t walkers, std::size_t ensembles, std::size_t columns, std::size_t tracked)
    : walkers_(walkers),
      ensembles_(ensembles),
      columns_(columns),
      tracked_(std::min(tracked, walkers)),
      most_batches_(2 * std::clamp<std::size_t>(2048 / ensembles, 32, 128)),
      by_walker_(tracked_ * columns) {}

void ChainSums::add(std::span<const double> draw) {
  if (draws_ == 0) origins_.assign(draw.begin(), draw.begin() + static_cast<std::ptrdiff_t>(columns_));
  const std::size_t batch_size = ensembles_ * columns_;
  if (whole_batches() == most_batches_) {
    for (std::size_t i = 0; i < by_batch_.size() / 2; ++i) {
      const Sums* pair = &by_batch_[i + i / batch_size * batch_size];
      by_batch_[i] = {pair[0].values + pair[batch_size].values, pair[0].squares + pair[batch_size].squares};
    }
    by_batch_.resize(by_batch_.size() / 2);
    batch_length_ *= 2;
  }
  by_batch_.resize((whole_batches() + 1) * batch_size);

  const auto add_walker = [&](std::size_t walker, Sums* sums) {
    for (std::size_t column = 0; column < columns_; ++column) {
      const double deviation = draw[walker * columns_ + column] - origins_[column];
      sums[column].values += deviation;
      sums[column].squares += deviation * deviation;
    }
  };
  for (std::size_t ensemble = 0; ensemble < ensembles_; ++ensemble) {
    Sums* sums = by_batch_.data() + whole_batches() * batch_size + ensemble * columns_;
    const std::size_t end = first_walker(ensemble + 1);
    for (std::size_t walker = first_walker(ensemble); walker < end; ++walker) add_walker(walker, sums);
  }
  for (std::size_t k = 0; k < tracked_; ++k) add_walker(tracked_walker(k), by_walker_.data() + k * columns_);
  ++draws_;
}

std::pair<double, double> ChainSums::walker_mean_and_squares(std::size_t k, std::size_t column) const {
  const Sums& sums = by_walker_[k * columns_ + column];
  const double mean = sums.values / static_cast<double>(draws_);
  return {origins_[column] + mean, sums.squares - mean * sums.values};
}

ChainSums::Spread ChainSums::spread(std::size_t column, std::size_t ensemble, std::size_t first_batch,
                                    std::size_t end_batch) const {
  Sums total;
  for (std::size_t batch = first_batch; batch < end_batch; ++batch) {
    const Sums& sums = by_batch_[(batch * ensembles_ + ensemble) * columns_ + column];
    total = {total.values + sums.values, total.squares + sums.squares};
  }
  const std::size_t draws = std::min(draws_, end_batch * batch_length_) - first_batch * batch_length_;
  const auto count = static_cast<double>(draws * (first_walker(ensemble + 1) - first_walker(ensemble)));
  const double mean = total.values / count;
  return {mean, std::max(total.squares / count - mean * mean, 0.0)};
}

std::vector<ChainSums::Spread> ChainSums::spreads(std::size_t column, std::size_t first_batch,
                                                  std::size_t end_batch) const {
  std::vector<Spread> parts(ensembles_);
  for (std::size_t ensemble = 0; ensemble < ensembles_; ++ensemble)
    parts[ensemble] = spread(column, ensemble, first_batch, end_batch);
  return parts;
}

ChainSums::Spread ChainSums::pooled(const std::vector<Spread>& parts) const {
  const auto weight = [&](std::size_t e) {
    return static_cast<double>(first_walker(e + 1) - first_walker(e)) / static_cast<double>(walkers_);
  };
  Spread all{0, 0};
  for (std::size_t e = 0; e < ensembles_; ++e) all.mean += weight(e) * parts[e].mean;
  for (std::size_t e = 0; e < ensembles_; ++e)
    all.variance += weight(e) * (parts[e].variance + std::pow(parts[e].mean - all.mean, 2));
  return all;
}

double ChainSums::variance_of_means(const std::vector<Spread>& parts) {
  const auto count = static_cast<double>(parts.size());
  double mean = 0;
  double squares = 0;
  for (const Spread& part : parts) mean += part.mean / count;
  for (const Spread& part : parts) squares += std::pow(part.mean - mean, 2);
  return squares / (count - 1);
}

/// The sum over all lags of the autocovariance of an ensemble's batch means, cut off by Geyer's (1992)
/// initial monotone sequence. Deviations are from the common mean, so ensembles that disagree lengthen it.
double ChainSums::long_run_variance(std::size_t column) const {
  const std::size_t batches = whole_batches();
  const double mean = pooled(spreads(column, 0, batches)).mean;
  std::vector<double> deviations(batches * ensembles_);
  for (std::size_t i = 0; i < deviations.size(); ++i) {
    deviations[i] = spread(column, i % ensembles_, i / ensembles_, i / ensembles_ + 1).mean - mean;
  }
  const auto count = static_cast<double>(deviations.size());
  const auto autocovariance = [&](std::size_t lag) {
    double sum = 0;
    for (std::size_t i = lag * ensembles_; i < deviations.size(); ++i)
      sum += deviations[i] * deviations[i - lag * ensembles_];
    return sum / count;
  };
  double total = -autocovariance(0);
  double pair = INFINITY;
  std::size_t lag = 0;
  for (; lag < batches && (pair = std::min(pair, autocovariance(lag) + autocovariance(lag + 1))) > 0;
       lag += 2) {
    total += 2 * pair;
  }
  // Taking out the mean has lowered each of the 2 lag - 1 terms by total / count.
  return total / std::max(0.5, 1 - (2 * static_cast<double>(lag) - 1) / count);
}

void ChainSums::compare_parts(std::size_t column, Moments& moments) const {
  const std::size_t batches = whole_batches();
  std::vector<Spread> halves = spreads(column, 0, batches / 2);
  const std::vector<Spread> late = spreads(column, batches - batches / 2, batches);
  moments.spreading = std::sqrt(pooled(late).variance / pooled(halves).variance);
  halves.insert(halves.end(), late.begin(), late.end());
  double within = 0;
  for (const Spread& half : halves) within += half.variance / static_cast<double>(halves.size());
  moments.rhat = std::sqrt(1 + variance_of_means(halves) / within);

  const std::size_t early = std::max<std::size_t>(1, batches / 10);
  std::vector<Spread> shifts = spreads(column, 0, early);
  std::vector<Spread> widenings(ensembles_);
  const std::vector<Spread> rest = spreads(column, early, batches);
  for (std::size_t e = 0; e < ensembles_; ++e) {
    shifts[e].mean = (shifts[e].mean - rest[e].mean) / moments.sd;
    widenings[e].mean = std::log(shifts[e].variance / rest[e].variance) / 2;
  }
  const double inverse_lengths = 1 / static_cast<double>(early) + 1 / static_cast<double>(batches - early);
  const double expected =
      std::max(moments.walker_tau, 1.0) * inverse_lengths / static_cast<double>(walkers_ * batch_length_);
  const auto score = [&](const std::vector<Spread>& changes, double least_variance) {
    // With one ensemble there is no scatter to observe, and fmax passes over the NaN.
    return pooled(changes).mean /
           std::sqrt(std::fmax(least_variance, variance_of_means(changes) / static_cast<double>(ensembles_)));
  };
  // Widths scatter more than a Gaussian's where tails are heavy, which few ensembles cannot reveal.
  moments.drift = std::fmax(std::abs(score(shifts, expected)),
                            score(widenings, ensembles_ < ensembles_for_errors ? 9 * expected : expected));
}

Moments ChainSums::moments(std::size_t column) const {
  Moments moments{NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
  if (draws_ == 0) return moments;
  const std::vector<Spread> ensembles = spreads(column, 0, (draws_ + batch_length_ - 1) / batch_length_);
  const Spread all = pooled(ensembles);
  const auto samples = static_cast<double>(draws_ * walkers_);
  const double variance = all.variance * samples / (samples - 1);
  moments.mean = origins_[column] + all.mean;
  moments.sd = std::sqrt(variance);
  if (variance == 0) moments.mcse = 0;
  if (draws_ < 2 || !(variance > 0)) return moments;

  std::vector<Spread> walkers(tracked_);
  for (std::size_t k = 0; k < tracked_; ++k)
    walkers[k].mean = by_walker_[k * columns_ + column].values / static_cast<double>(draws_);
  moments.walker_tau = static_cast<double>(draws_) * variance_of_means(walkers) / variance;
  moments.ensemble_tau = long_run_variance(column) / variance *
                         static_cast<double>(batch_length_ * walkers_) / static_cast<double>(ensembles_);
  moments.ess = samples / std::max({moments.walker_tau, moments.ensemble_tau, 1.0});
  moments.mcse = std::sqrt(ensembles_ >= ensembles_for_errors
                               ? variance_of_means(ensembles) / static_cast<double>(ensembles_)
                               : variance / moments.ess);
  compare_parts(column, moments);
  return moments;
}

void ChainSums::state(outputs::State& state, const std::string& name) {
  state.value(name + "/draws", draws_);
  state.value(name + "/batch_length", batch_length_);
  state.list(name + "/origins", origins_);
  state.list(name + "/by_batch", by_batch_);
  state.list(name + "/by_walker", by_walker_);
}

}  // namespace fieldwalk::analysis
