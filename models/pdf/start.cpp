#include "models/pdf/start.hpp"

#include <algorithm>
#include <cmath>

namespace fieldwalk::pdf {
namespace {

constexpr int plain_attempts = 20;

/// Uniform between two bounds; else within a few units, times `scale`, of the bound or of 0.
double draw_flat(HostRandom& random, double lower, double upper, double scale) {
  if (std::isfinite(upper - lower)) return draw_uniform(random, lower, upper);
  const double offset = draw_uniform(random, -2, 2);
  if (std::isinf(lower) && std::isinf(upper)) return scale * offset;
  const double bound = std::isfinite(lower) ? lower : upper;
  const double distance = scale * std::exp(offset) * std::max(1.0, 1e-3 * std::abs(bound));
  return std::isfinite(lower) ? bound + distance : bound - distance;
}

}  // namespace

StartSampler::StartSampler(const Model& model, Precision precision, formula::Values data, bool uses_starts)
    : model_(model),
      scatter_(precision == Precision::Double ? 1e-7 : 1e-4),
      uses_starts_(uses_starts),
      data_(std::move(data)) {}

const std::optional<Law>& StartSampler::law_of(const Parameter& parameter) const {
  return uses_starts_ && parameter.start_law ? parameter.start_law : parameter.prior;
}

const std::vector<double>& StartSampler::argument_values(formula::Expr argument,
                                                         std::span<const double> position) {
  if (!argument->varies && arguments_.contains(argument)) return arguments_[argument];
  formula::Values known = model_.values_at(position);
  known.insert(data_.begin(), data_.end());
  return arguments_[argument] = formula::evaluate(argument, std::move(known));
}

double StartSampler::draw_element(HostRandom& random, int attempt, const Parameter& parameter,
                                  std::size_t element,
                                  const std::vector<std::vector<double>>& arguments) const {
  const double lower = parameter.lower[element];
  const double upper = parameter.upper[element];
  const bool has_start = uses_starts_ && parameter.has_start();
  const double decades = 0.1 * std::max(0, attempt - plain_attempts);
  const double widening = decades > 0 ? std::pow(10.0, draw_uniform(random, -0.5 * decades, decades)) : 1;
  Distribution::Arguments own{};
  std::ranges::transform(arguments, own.begin(),
                         [&](const auto& values) { return values[values.size() == 1 ? 0 : element]; });

  for (int trial = 0; trial < 100 && (has_start || parameter.prior); ++trial) {
    double value = !has_start || parameter.start_law ? law_of(parameter)->distribution->draw(random, own)
                                                     : parameter.start_values[element];
    // Walkers that agree in a coordinate, or lie in one plane, could never leave it.
    if (has_start)
      value +=
          scatter_ * widening * (value != 0 ? value : std::min(1.0, upper - lower)) * draw_normal(random);
    if (parameter.is_periodic) value -= (upper - lower) * std::floor((value - lower) / (upper - lower));
    if (value >= lower && value <= upper && std::isfinite(value)) return value;
  }
  return draw_flat(random, lower, upper, widening);
}

void StartSampler::draw(HostRandom& random, int attempt, std::span<double> position) {
  for (const Parameter& parameter : model_.parameters) {
    std::vector<std::vector<double>> arguments;
    if (const std::optional<Law>& law = law_of(parameter)) {
      for (const formula::Expr argument : law->arguments)
        arguments.push_back(argument_values(argument, position));
    }
    const std::span<double> own = position.subspan(parameter.offset, parameter.size());
    for (std::size_t k = 0; k < own.size(); ++k)
      own[k] = draw_element(random, attempt, parameter, k, arguments);
    // Chance almost never meets a constraint that orders a long vector.
    if (attempt > plain_attempts && parameter.start_values.empty() && random() % 2 == 0) {
      std::ranges::sort(own);
      if (random() % 2 == 0) std::ranges::reverse(own);
    }
    if (parameter.is_logarithmic())
      std::ranges::transform(own, own.begin(), [](double x) { return std::log(x); });
  }
}

}  // namespace fieldwalk::pdf
