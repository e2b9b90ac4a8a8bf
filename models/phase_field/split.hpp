#pragma once

#include "frameworks/support/precision.hpp"
#include "models/phase_field/equations.hpp"
#include "models/phase_field/system.hpp"

namespace fieldwalk::phase_field {

/// Works out the passes that evaluate a system, and the stiff part L of each rate, and writes their code.
Equations split(const System& system, Precision precision);

}  // namespace fieldwalk::phase_field
