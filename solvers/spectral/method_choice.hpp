#pragma once

#include <algorithm>

namespace fieldwalk::spectral {

/// `method = "auto"`: runs the method that covers more time per evaluation. The implicit one is tried now and
/// then, and each failed trial lengthens the wait, so trials take a bounded share of the work.
class MethodChoice {
 public:
  bool is_implicit() const { return implicit_; }

  /// After a batch of steps, which `grew` if its last step was much longer than its first.
  void record(double time, double evaluations, bool grew) {
    if (!implicit_) {
      exponential_speed_ = time / evaluations;
      wait_ -= evaluations;
      implicit_ = wait_ <= 0 && !grew;
      return;
    }
    // An implicit evaluation takes more launches and more memory traffic.
    const double cost = 1.25 * evaluations, saved = time / exponential_speed_ - cost;
    saved_ += saved;
    if (saved > 0 || grew) return;
    patience_ = saved_ > 0 ? least_wait : std::min(2 * patience_, 64 * least_wait);
    wait_ = std::max(patience_, -8 * saved_);
    saved_ = 0;
    implicit_ = false;
  }

 private:
  static constexpr double least_wait = 512;

  double exponential_speed_ = 0;
  double wait_ = least_wait;  ///< Evaluations until the next trial.
  double patience_ = least_wait;
  double saved_ = 0;  ///< Evaluations that this trial has saved so far.
  bool implicit_ = false;
};

}  // namespace fieldwalk::spectral
