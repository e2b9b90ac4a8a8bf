#pragma once

#include <span>
#include <vector>

#include "frameworks/formula/evaluate.hpp"
#include "models/pdf/model.hpp"

namespace fieldwalk::pdf {

/// Draws starting points: around `start` where it is given, else from the prior, else from a default range.
class StartSampler {
 public:
  /// `data` replaces the stand-ins of a batch. Without `uses_starts`, only priors and bounds count.
  StartSampler(const Model& model, Precision precision, formula::Values data, bool uses_starts);

  /// Fills in one walker's coordinates. Later attempts search more widely.
  void draw(HostRandom& random, int attempt, std::span<double> position);

 private:
  const std::optional<Law>& law_of(const Parameter& parameter) const;
  const std::vector<double>& argument_values(formula::Expr argument, std::span<const double> position);
  double draw_element(HostRandom& random, int attempt, const Parameter& parameter, std::size_t element,
                      const std::vector<std::vector<double>>& arguments) const;

  const Model& model_;
  double scatter_;
  bool uses_starts_;
  formula::Values data_, arguments_;
};

}  // namespace fieldwalk::pdf
