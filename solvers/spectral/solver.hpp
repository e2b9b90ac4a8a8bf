#pragma once

#include "solvers/driver/solver.hpp"

namespace fieldwalk::spectral {

/// `solver = "spectral"`
driver::SolverKind solver_kind();

}  // namespace fieldwalk::spectral
