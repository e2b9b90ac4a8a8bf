#pragma once

#include <span>
#include <vector>

#include "frameworks/formula/evaluate.hpp"
#include "models/pdf/model.hpp"

namespace fieldwalk::pdf {

/// Draws starting points: around `start` where it is given, else from the prior, else from a default range.
class StartSampler {
 public:
  StartSampler(const Model& model, Precision precision);

  /// Fills in one walker's coordinates. Later attempts search more widely.
  void draw(HostRandom& random, int attempt, std::span<double> position);

 private:
  const std::vector<double>& argument_values(formula::Expr argument, std::span<const double> position);
  double draw_element(HostRandom& random, int attempt, const Parameter& parameter, std::size_t element,
                      const std::vector<std::vector<double>>& arguments) const;

  const Model& model_;
  double scatter_;
  formula::Values arguments_;
};

}  // namespace fieldwalk::pdf
