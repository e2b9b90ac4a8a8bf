#pragma once

#include <stop_token>

namespace fieldwalk::cli {

/// From now on SIGINT, SIGTERM and SIGHUP ask for a stop. Another, a second or more later, ends the process.
std::stop_token stop_on_signals();

/// The signal that asked, or 0.
int stopping_signal();

}  // namespace fieldwalk::cli
