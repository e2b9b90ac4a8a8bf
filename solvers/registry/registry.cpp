#include "solvers/registry/registry.hpp"

namespace fieldwalk {

driver::Registry built_in_solvers() {
  driver::Registry solvers;
  return solvers;
}

}  // namespace fieldwalk
