#pragma once

#include "solvers/driver/solver.hpp"

namespace fieldwalk::mcmc {

/// The solver "mcmc".
driver::SolverKind solver_kind();

}  // namespace fieldwalk::mcmc
