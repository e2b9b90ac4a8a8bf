#pragma once

#include "solvers/driver/solver.hpp"
#include "solvers/mcmc/annealing.hpp"
#include "solvers/mcmc/settings.hpp"
#include "solvers/mcmc/stored_columns.hpp"

namespace fieldwalk::mcmc {

/// A sampling deck, read and checked, and once planned its form on the device.
struct Problem {
  explicit Problem(inputs::Deck& deck);

  /// Completes `layout` and `target`, for `fits` fits at a time.
  driver::Plan plan(const compute::DeviceInfo& device, std::size_t fits);
  /// The step at which burn-in ends at the latest.
  std::size_t burn_in_limit() const { return settings.burn_in.value_or(settings.max_steps / 2); }
  Annealing::Options annealing_options() const;

  std::uint64_t seed;
  pdf::Model model;
  Settings settings;
  StoredColumns stored;
  pdf::Workload work;
  Layout layout;
  pdf::Target target;
  Moves possible_moves;  ///< A positive weight for each move that burn-in or sampling may make.
};

}  // namespace fieldwalk::mcmc
