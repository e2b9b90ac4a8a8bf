#pragma once

#include "solvers/driver/solver.hpp"

namespace fieldwalk {

/// The solvers that come with fieldwalk. A program of your own may add to them.
driver::Registry built_in_solvers();

}  // namespace fieldwalk
