#include "solvers/mcmc/peak.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>

namespace fieldwalk::mcmc {
namespace {

/// The log density of the parameters' values, over whitened offsets from the densest walker.
class Surface {
 public:
  Surface(Ensemble& ensemble, const pdf::Model& model) : ensemble_(ensemble), model_(model) {
    const Walkers walkers = ensemble.walkers();
    const std::vector<double> densities = walkers.log_densities();
    const std::span<const double> densest =
        walkers.at(std::ranges::max_element(densities) - densities.begin());
    frame_ = Gaussian(walkers);
    frame_.mean.assign(densest.begin(), densest.end());
  }

  std::vector<double> position(const Eigen::VectorXd& offset) const {
    return frame_.coloured({offset.data(), frame_.mean.size()});
  }

  /// At each column; -inf for NaN.
  Eigen::VectorXd heights(const Eigen::MatrixXd& offsets) const {
    std::vector<double> points;
    for (const auto& offset : offsets.colwise())
      std::ranges::copy(position(offset), std::back_inserter(points));
    const std::vector<double> densities = ensemble_.log_densities_at(points);
    Eigen::VectorXd result(offsets.cols());
    for (Eigen::Index i = 0; i < result.size(); ++i) {
      result[i] = densities[i];
      for (const pdf::Parameter& parameter : model_.parameters) {
        const double* own = &points[i * offsets.rows() + parameter.offset];
        if (parameter.is_logarithmic()) result[i] -= std::accumulate(own, own + parameter.size(), 0.0);
      }
      if (!std::isfinite(result[i])) result[i] = -INFINITY;
    }
    return result;
  }

  /// 0 along an axis that leaves the support.
  Eigen::VectorXd slope(const Eigen::VectorXd& offset) const {
    const double step = ensemble_.layout().precision == Precision::Double ? 1e-5 : 1e-2;
    const Eigen::Index size = offset.size();
    Eigen::MatrixXd around = offset.replicate(1, 2 * size);
    around.leftCols(size).diagonal().array() += step;
    around.rightCols(size).diagonal().array() -= step;
    const Eigen::VectorXd values = heights(around);
    return ((values.head(size) - values.tail(size)) / (2 * step)).unaryExpr([](double x) {
      return std::isfinite(x) ? x : 0;
    });
  }

 private:
  Ensemble& ensemble_;
  const pdf::Model& model_;
  Gaussian frame_;
};

}  // namespace

std::vector<double> find_peak(Ensemble& ensemble, const pdf::Model& model) {
  constexpr int most_iterations = 60;
  const Surface surface(ensemble, model);
  const auto size = static_cast<Eigen::Index>(model.dimension());
  Eigen::VectorXd lengths =
      Eigen::VectorXd::LinSpaced(32, 2, -29).unaryExpr([](double power) { return std::exp2(power); });
  lengths[lengths.size() - 1] = 0;
  Eigen::VectorXd offset = Eigen::VectorXd::Zero(size);
  Eigen::VectorXd slope = surface.slope(offset);
  Eigen::MatrixXd inverse_curvature = Eigen::MatrixXd::Identity(size, size);
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    const Eigen::VectorXd direction = inverse_curvature * slope;
    const Eigen::VectorXd heights = surface.heights((direction * lengths.transpose()).colwise() + offset);
    Eigen::Index best = 0;
    if (!(heights.maxCoeff(&best) > heights[heights.size() - 1] + 1e-11)) break;
    const Eigen::VectorXd step = lengths[best] * direction;
    offset += step;
    Eigen::VectorXd fall = slope;
    slope = surface.slope(offset);
    fall -= slope;
    if (const double bend = step.dot(fall); bend > 0) {
      const Eigen::VectorXd mapped = inverse_curvature * fall;
      inverse_curvature += ((1 + fall.dot(mapped) / bend) * step - mapped) * step.transpose() / bend -
                           step * mapped.transpose() / bend;
    }
  }
  return model.parameter_values(surface.position(offset));
}

}  // namespace fieldwalk::mcmc
