#pragma once

#include "models/signal/trace.hpp"

namespace fieldwalk::signal {

/// A deck's [[filters]], checked against the trace.
std::vector<filters::Filter> read_filters(const inputs::Entry& list, const Trace& trace);

}  // namespace fieldwalk::signal
