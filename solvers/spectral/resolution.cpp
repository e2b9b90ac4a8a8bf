#include "solvers/spectral/resolution.hpp"

#include <algorithm>
#include <cmath>

#include "solvers/spectral/problem.hpp"

namespace fieldwalk::spectral {

void ResolutionWatch::observe(double time, std::span<const double> tallies, double scale) {
  const double power = tallies[TOP_POWER];
  if (first_power_ < 0) first_power_ = power;
  const double damping = power > 0 ? tallies[TOP_DAMPING] / power : 0;
  decay_ += std::max(damping, 0.0) * (time - last_time_);
  const bool is_falling = power * time < last_power_ * last_time_;
  last_time_ = time;
  last_power_ = power;
  // A rough start is no fault of the grid, as long as the equation is smoothing it. Through the nonlinear
  // terms, the rough modes below go on feeding the top third for a while after its own start has died away.
  const bool transient = damping > 0 && power <= 4 * first_power_ && decay_ < (is_falling ? 1000 : 14);
  whole_ = std::max({whole_, std::sqrt(tallies[VARYING_POWER]), scale});
  if (transient || time == 0) return;

  const auto amplitude = [&](int band, int thermal) {
    return std::sqrt(std::max(tallies[band] - 3 * tallies[thermal], 0.0));
  };
  if (amplitude(TOP_POWER, TOP_THERMAL) > worst_) {
    worst_ = amplitude(TOP_POWER, TOP_THERMAL);
    middle_ = amplitude(MIDDLE_POWER, MIDDLE_THERMAL);
    worst_time_ = time;
  }
}

std::size_t ResolutionWatch::cells_needed(std::size_t cells) const {
  // The amplitude falls by middle / worst over a third of the modes, and the top third starts at two thirds.
  const double fall = std::log(std::max(middle_ / worst_, 2.0));
  const double factor = 1 + 0.5 * std::log(2 * worst() / marginal) / fall;
  auto needed = static_cast<std::size_t>(std::ceil(static_cast<double>(cells) * factor / 8)) * 8;
  const auto is_smooth = [](std::size_t count) {
    for (const std::size_t prime : {2, 3, 5}) {
      while (count % prime == 0) count /= prime;
    }
    return count == 1;
  };
  while (!is_smooth(needed)) needed += 8;
  return needed;
}

}  // namespace fieldwalk::spectral
