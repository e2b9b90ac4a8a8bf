#pragma once

#include <optional>
#include <vector>

#include "analysis/field/fields.hpp"
#include "analysis/series/laws.hpp"
#include "frameworks/compute/device.hpp"

namespace fieldwalk::analysis {

/// How the pattern in a field coarsens.
struct Structure {
  /// The mean |k| of the modes in each shell. Shells are 2 pi / (longest side) thick, and end where the
  /// coarsest axis does.
  std::vector<double> wavenumbers;
  /// [snapshot][shell]: the cell volume times the mean square of the orthonormal coefficients of the field
  /// less its mean. They are Fourier coefficients along periodic axes and cosine coefficients along the
  /// others.
  std::vector<std::vector<double>> factors;
  std::vector<double> sizes;  ///< [snapshot]: 2 pi sum(S) / sum(k S).
  PowerLaw growth;            ///< Of the size with time.
};

/// `fit` is the time span of the growth law. Without it: the last decade in which the size is below half the
/// box.
Structure structure_of(const compute::Device& device, const Fields& fields, const Field& field,
                       std::optional<Range> fit);

}  // namespace fieldwalk::analysis
