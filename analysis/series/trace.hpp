#pragma once

#include <string>

#include "frameworks/io/array.hpp"

namespace fieldwalk::analysis {

/// Evenly spaced samples: one record, or [record, sample].
struct Trace {
  io::Array samples;
  double start = 0;
  double period = 1;
  std::string label;
};

}  // namespace fieldwalk::analysis
