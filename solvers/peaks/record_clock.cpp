#include "solvers/peaks/record_clock.hpp"

#include <cmath>

namespace fieldwalk::peaks {

std::vector<double> RecordClock::read(const signal::Timestamps& timestamps, filters::Range records) {
  std::vector<double> times(records.size());
  timestamps.counts.read(records.first, times);
  const double cycle = std::ldexp(1, timestamps.bits);
  for (double& time : times) {
    const double count = timestamps.bits > 0 ? time - cycle * std::floor(time / cycle) : time;
    // A smaller drop is a record out of order, and such a record may also lie just before the last wrap.
    if (timestamps.bits > 0 && last_count - count > cycle / 2) ++wraps;
    if (wraps > 0 && count - last_count > 0.999 * cycle) --wraps;
    last_count = count;
    time = (count + wraps * cycle) * timestamps.tick;
  }
  if (records.first == 0) first_time = times.front();
  last_time = times.back();
  return times;
}

}  // namespace fieldwalk::peaks
