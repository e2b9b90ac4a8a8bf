#include "solvers/mcmc/mixture.hpp"

#include <fmt/core.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numeric>

namespace fieldwalk::mcmc {
namespace {

std::size_t row_start(std::size_t row) { return row * (row + 1) / 2; }

}  // namespace

Gaussian::Gaussian(const Walkers& walkers) {
  const auto dimension = static_cast<Eigen::Index>(walkers.dimension);
  const auto count = static_cast<Eigen::Index>(std::min(walkers.size(), 4096 + 32 * walkers.dimension));
  Eigen::MatrixXd points = Eigen::Map<const Eigen::MatrixXd>(walkers.positions.data(), dimension, count);
  const Eigen::VectorXd centre = points.rowwise().mean();
  points.colwise() -= centre;
  Eigen::MatrixXd covariance = points * points.transpose() / static_cast<double>(count);
  // The ridge, just above rounding, makes a flat cloud solid.
  covariance.diagonal() =
      covariance.diagonal().array() * (1 + 1e-15 * static_cast<double>(dimension)) + 1e-300;
  const Eigen::LLT<Eigen::MatrixXd> cholesky(covariance);
  const Eigen::MatrixXd lower = cholesky.info() == Eigen::Success
                                    ? Eigen::MatrixXd(cholesky.matrixL())
                                    : Eigen::MatrixXd(covariance.diagonal().cwiseSqrt().asDiagonal());
  mean.assign(centre.begin(), centre.end());
  for (Eigen::Index row = 0; row < dimension; ++row) {
    for (Eigen::Index column = 0; column <= row; ++column) factor.push_back(lower(row, column));
  }
  const std::vector<double> densities = walkers.log_densities();
  mean_log_density =
      std::accumulate(densities.begin(), densities.end(), 0.0) / static_cast<double>(densities.size());
}

double Gaussian::squared_distance(std::span<const double> position) const {
  std::vector<double> white(mean.size());
  for (std::size_t k = 0; k < mean.size(); ++k) {
    const double* row = &factor[row_start(k)];
    white[k] = (position[k] - std::inner_product(row, row + k, white.begin(), mean[k])) / row[k];
  }
  return std::inner_product(white.begin(), white.end(), white.begin(), 0.0);
}

std::vector<double> Gaussian::coloured(std::span<const double> white) const {
  std::vector<double> position = mean;
  for (std::size_t k = 0; k < mean.size(); ++k) {
    const double* row = &factor[row_start(k)];
    position[k] += std::inner_product(row, row + k + 1, white.begin(), 0.0);
  }
  return position;
}

double Gaussian::log_determinant() const {
  double sum = 0;
  for (std::size_t k = 0; k < mean.size(); ++k) sum += std::log(factor[row_start(k) + k]);
  return sum;
}

std::size_t Mixture::table_size(std::size_t dimension) {
  return (dimension <= most_jump_dimensions ? most_parts : 1) * (2 + 2 * dimension + row_start(dimension));
}

void Mixture::refit(const Walkers& walkers) {
  if (parts.size() <= 1) {
    parts = {Gaussian(walkers)};
    return;
  }
  std::vector<double> log_peaks;
  for (const Gaussian& part : parts) log_peaks.push_back(std::log(part.weight) - part.log_determinant());
  std::vector<Walkers> members(parts.size());
  std::vector<double> fits(parts.size());
  for (std::size_t w = 0; w < walkers.size(); ++w) {
    for (std::size_t k = 0; k < parts.size(); ++k)
      fits[k] = log_peaks[k] - parts[k].squared_distance(walkers.at(w)) / 2;
    members[std::ranges::max_element(fits) - fits.begin()].append(walkers, w, w + 1);
  }
  for (std::size_t k = 0; k < parts.size(); ++k) {
    if (members[k].size() > 20 * walkers.dimension) parts[k] = Gaussian(members[k]);
    parts[k].weight =
        static_cast<double>(members[k].size() + 1) / static_cast<double>(walkers.size() + parts.size());
  }
  std::ranges::stable_sort(parts, std::greater(), &Gaussian::weight);
}

std::vector<double> Mixture::table() const {
  // A light mode is proposed more often than its weight, so that its share is soon known well.
  constexpr double least_weight = 0.02;
  double total = 0;
  for (const Gaussian& part : parts) total += part.weight + least_weight;
  std::vector<double> values;
  double running = 0;
  for (const Gaussian& part : parts) {
    const double share = (part.weight + least_weight) / total;
    values.push_back(running += share);
    values.push_back(std::log(share) - part.log_determinant() + parts[0].log_determinant());
    values.insert(values.end(), part.mean.begin(), part.mean.end());
    for (std::size_t k = 0; k < part.mean.size(); ++k) {
      const double* row = &part.factor[row_start(k)];
      values.insert(values.end(), row, row + k + 1);
      values.push_back(1 / row[k]);
    }
  }
  return values;
}

void Mixture::state(outputs::State& state, const std::string& name) {
  std::size_t count = parts.size();
  state.value(name + "/count", count);
  parts.resize(count);
  for (std::size_t k = 0; k < count; ++k) {
    const std::string prefix = fmt::format("{}/{}/", name, k);
    state.list(prefix + "mean", parts[k].mean);
    state.list(prefix + "factor", parts[k].factor);
    state.value(prefix + "mean_log_density", parts[k].mean_log_density);
    state.value(prefix + "weight", parts[k].weight);
  }
}

}  // namespace fieldwalk::mcmc
