#include "solvers/mcmc/walkers.hpp"

#include <algorithm>
#include <cmath>

namespace fieldwalk::mcmc {

std::vector<double> Walkers::log_densities(double beta) const {
  std::vector<double> densities(size());
  for (std::size_t w = 0; w < size(); ++w) densities[w] = log_density(w, beta);
  return densities;
}

void Walkers::append(const Walkers& others, std::size_t first, std::size_t end) {
  const auto extend = [&](std::vector<double>& own, const std::vector<double>& theirs, std::size_t width) {
    own.insert(own.end(), theirs.data() + first * width, theirs.data() + end * width);
  };
  dimension = others.dimension;
  extend(positions, others.positions, dimension);
  extend(log_priors, others.log_priors, 1);
  extend(log_likelihoods, others.log_likelihoods, 1);
}

std::vector<double> Walkers::sample_of(std::size_t coordinate) const {
  std::vector<double> values(std::min<std::size_t>(size(), 1024));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = at(i * size() / values.size())[coordinate];
  return values;
}

std::vector<double> Walkers::spreads() const {
  std::vector<double> ranges(dimension);
  for (std::size_t k = 0; k < dimension; ++k) {
    const std::vector<double> values = sample_of(k);
    ranges[k] = quantile_of(values, 0.75) - quantile_of(values, 0.25);
  }
  return ranges;
}

double quantile_of(std::vector<double> values, double probability) {
  const auto place = values.begin() + std::lround(probability * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

}  // namespace fieldwalk::mcmc
