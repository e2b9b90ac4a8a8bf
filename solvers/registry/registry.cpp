#include "solvers/registry/registry.hpp"

#include "solvers/mcmc/solver.hpp"
#include "solvers/multigrid/solver.hpp"
#include "solvers/peaks/solver.hpp"
#include "solvers/spectral/solver.hpp"

namespace fieldwalk {

driver::Registry built_in_solvers() {
  driver::Registry solvers;
  solvers.push_back(mcmc::solver_kind());
  solvers.push_back(multigrid::solver_kind());
  solvers.push_back(spectral::solver_kind());
  solvers.push_back(peaks::solver_kind());
  return solvers;
}

}  // namespace fieldwalk
