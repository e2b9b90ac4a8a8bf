#pragma once

#include <memory>

#include "solvers/driver/solver.hpp"

namespace fieldwalk::mcmc {

/// The solver for a deck with `batch`: one fit per data set, of which only the estimates are stored.
std::unique_ptr<driver::Solver> make_batch_sampler(inputs::Deck& deck, driver::Context& context);

}  // namespace fieldwalk::mcmc
