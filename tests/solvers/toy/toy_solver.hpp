#pragma once

#include "solvers/driver/solver.hpp"

namespace fieldwalk {

/// A solver that needs no device unless asked to, and uses every part of the deck and the result: a chain of
/// random numbers after a burn-in, snapshots written in the background, and state that changes size.
driver::SolverKind toy_solver();

}  // namespace fieldwalk
