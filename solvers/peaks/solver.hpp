#pragma once

#include "solvers/driver/solver.hpp"

namespace fieldwalk::peaks {

driver::SolverKind solver_kind();

}  // namespace fieldwalk::peaks
