#pragma once

#include "inputs/entry.hpp"
#include "models/signal/search.hpp"

namespace fieldwalk::signal {

/// When each record began: a counter that may wrap around.
struct Timestamps {
  io::Array counts;
  double tick;
  int bits;  ///< Of the counter; 0 if it does not wrap.
};

/// A deck's [trace], opened but not read.
struct Trace {
  io::Array samples;
  TraceFormat format;
  double period = 1;
  double start = 0;  ///< The time of a record's first sample.
  std::optional<Timestamps> timestamps;
};

Trace read_trace(const inputs::Entry& table);

/// A number, which is the lower end, or [min, max].
std::optional<Interval> read_interval(const inputs::Entry& entry);

}  // namespace fieldwalk::signal
