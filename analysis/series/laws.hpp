#pragma once

#include <cmath>
#include <span>

#include "analysis/series/range.hpp"

/// Power laws through a few points.
namespace fieldwalk::analysis {

/// y = prefactor x^exponent
struct PowerLaw {
  double exponent = NAN, error = NAN, prefactor = NAN;
  Range fitted;  ///< The x of the points that were used.
};

/// By least squares in the logarithms. The error is the standard one, from the scatter of three points or
/// more.
PowerLaw fit_power_law(const Points& points);

/// Where values go as the spacing vanishes, if they follow limit + C spacing^order.
struct Extrapolation {
  double order = NAN, limit = NAN, error = NAN;
};

/// Richardson's estimate from the last three points, whose x are spacings that fall by any ratios. The error
/// is 1.25 times (Roache 1998) its distance from the estimate before it or, with three points, from the last
/// value. Values that do not approach a limit have no order; the last one then stands, with their spread as
/// its error.
Extrapolation extrapolate(const Points& points);

}  // namespace fieldwalk::analysis
