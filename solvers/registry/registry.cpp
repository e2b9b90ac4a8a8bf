#include "solvers/registry/registry.hpp"

#include "solvers/multigrid/solver.hpp"

namespace fieldwalk {

driver::Registry built_in_solvers() {
  driver::Registry solvers;
  solvers.push_back(multigrid::solver_kind());
  return solvers;
}

}  // namespace fieldwalk
