#pragma once

#include "models/poisson/problem.hpp"
#include "solvers/driver/solver.hpp"
#include "solvers/multigrid/multigrid.hpp"

namespace fieldwalk::multigrid {

/// A deck with solver = "multigrid".
struct Job {
  Settings settings;
  poisson::Problem problem;

  static Job read(inputs::Deck& deck);
};

driver::SolverKind solver_kind();

}  // namespace fieldwalk::multigrid
