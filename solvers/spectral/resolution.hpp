#pragma once

#include <cstddef>
#include <span>

namespace fieldwalk::spectral {

/// Watches the top third of one field's spectrum along one axis.
class ResolutionWatch {
 public:
  /// Its amplitude, over the whole field's at its largest, above which the grid is marginal, and plainly too
  /// coarse.
  static constexpr double marginal = 1.5e-4;
  static constexpr double too_coarse = 1e-2;

  /// Takes the tallies of the spectrum kernel. `scale` is what the field's errors are measured against.
  void observe(double time, std::span<const double> tallies, double scale);

  double worst() const { return worst_ > 0 ? worst_ / whole_ : 0; }
  double worst_time() const { return worst_time_; }
  /// How many cells would bring it below `marginal`, if the spectrum goes on falling as it does.
  std::size_t cells_needed(std::size_t cells) const;

 private:
  double first_power_ = -1;
  double last_power_ = 0;
  double last_time_ = 0;
  double decay_ = 0;  ///< The e-foldings by which the initial top third has been damped.
  double whole_ = 0;
  double worst_ = 0;
  double worst_time_ = 0;
  double middle_ = 0;  ///< The middle third's amplitude at that time.
};

}  // namespace fieldwalk::spectral
