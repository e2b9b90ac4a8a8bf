#pragma once

#include "frameworks/filters/layout.hpp"
#include "models/signal/trace.hpp"

namespace fieldwalk::peaks {

/// Turns the records' counters into times, in order, undoing each wrap-around.
struct RecordClock {
  std::vector<double> read(const signal::Timestamps& timestamps, filters::Range records);

  double first_time = 0;
  double last_time = 0;
  double last_count = 0;
  double wraps = 0;
};

}  // namespace fieldwalk::peaks
