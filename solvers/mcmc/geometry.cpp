#include "solvers/mcmc/geometry.hpp"

#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <numeric>

namespace fieldwalk::mcmc {
namespace {

/// An evenly spaced sample of some walkers, centred, scaled to unit spread, and factored as Q R.
class Cloud {
 public:
  Cloud(const Walkers& walkers, const std::vector<std::size_t>& members) {
    const std::size_t count = std::min(members.size(), 512 + 4 * walkers.dimension);
    Eigen::MatrixXd points(count, walkers.dimension);
    for (std::size_t i = 0; i < count; ++i)
      points.row(static_cast<Eigen::Index>(i)) = vector(walkers.at(members[i * members.size() / count]));
    centre_ = points.colwise().mean();
    points.rowwise() -= centre_.transpose();
    scales_ = points.cwiseAbs().colwise().maxCoeff().cwiseMax(1e-300).cwiseInverse();
    factors_.compute(points * scales_.asDiagonal());
  }

  /// The Mahalanobis distance from the centre, up to a constant factor.
  double distance(std::span<const double> position) const {
    const Eigen::VectorXd offset =
        factors_.colsPermutation().transpose() * (vector(position) - centre_).cwiseProduct(scales_);
    return triangle(offset.size()).transpose().triangularView<Eigen::Lower>().solve(offset).norm();
  }

  /// The log volume of the smallest box about the centre that holds the cloud's bulk and `position`, over
  /// that of the cloud.
  double log_box_ratio(std::span<const double> position) const {
    const Eigen::ArrayXd reach = (vector(position) - centre_).cwiseAbs().cwiseProduct(scales_).cwiseMax(0.5);
    const double root_count = std::sqrt(static_cast<double>(factors_.rows()));
    return reach.log().sum() - (factors_.matrixR().diagonal().array().abs() / root_count).log().sum();
  }

  /// A direction in which the cloud has no extent, or nothing.
  Eigen::VectorXd flat_direction(double tolerance) {
    const Eigen::Index rank = factors_.setThreshold(tolerance).rank();
    if (rank == centre_.size()) return {};
    Eigen::VectorXd direction = -Eigen::VectorXd::Unit(centre_.size(), rank);
    direction.head(rank) =
        triangle(rank).triangularView<Eigen::Upper>().solve(factors_.matrixR().col(rank).head(rank));
    return factors_.colsPermutation() * direction;
  }

 private:
  static Eigen::Map<const Eigen::VectorXd> vector(std::span<const double> values) {
    return {values.data(), std::ssize(values)};
  }
  Eigen::Block<const Eigen::MatrixXd> triangle(Eigen::Index size) const {
    return factors_.matrixR().topLeftCorner(size, size);
  }

  Eigen::VectorXd centre_, scales_;
  Eigen::ColPivHouseholderQR<Eigen::MatrixXd> factors_;
};

}  // namespace

std::vector<bool> find_stragglers(const Walkers& walkers, std::span<const double> best_densities) {
  const double typical_density = quantile_of(walkers.log_densities(), 0.5);
  const double negligible = typical_density - std::log(50 * static_cast<double>(walkers.size()));

  std::vector<std::size_t> bulk;
  for (std::size_t w = 0; w < walkers.size(); ++w) {
    if (best_densities[w] >= typical_density) bulk.push_back(w);
  }
  std::vector<bool> is_straggler(walkers.size(), false);
  if (bulk.size() <= walkers.dimension || std::ranges::min(best_densities) >= negligible) return is_straggler;

  const Cloud cloud(walkers, bulk);
  std::vector<double> distances(std::min<std::size_t>(bulk.size(), 256));
  for (std::size_t i = 0; i < distances.size(); ++i)
    distances[i] = cloud.distance(walkers.at(bulk[i * bulk.size() / distances.size()]));
  const double typical_distance = quantile_of(distances, 0.5);
  for (std::size_t w = 0; w < walkers.size(); ++w) {
    if (best_densities[w] >= negligible) continue;
    const double log_volume =
        static_cast<double>(walkers.dimension) * std::log(cloud.distance(walkers.at(w)) / typical_distance);
    is_straggler[w] =
        best_densities[w] + std::min(log_volume, cloud.log_box_ratio(walkers.at(w))) < negligible;
  }
  return is_straggler;
}

std::vector<std::size_t> dependent_coordinates(const Walkers& walkers, double tolerance) {
  std::vector<std::size_t> all(walkers.size());
  std::iota(all.begin(), all.end(), 0);
  const Eigen::VectorXd direction = Cloud(walkers, all).flat_direction(tolerance);
  std::vector<std::size_t> coordinates;
  for (Eigen::Index k = 0; k < direction.size(); ++k) {
    if (std::abs(direction[k]) > 1e-3) coordinates.push_back(k);
  }
  return coordinates;
}

}  // namespace fieldwalk::mcmc
