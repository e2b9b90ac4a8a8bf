#pragma once

#include <optional>
#include <vector>

#include "inputs/deck.hpp"
#include "solvers/spectral/problem.hpp"

namespace fieldwalk::spectral {

/// A deck's [spectral].
struct Settings {
  static constexpr double most_snapshots = 1e7;
  static constexpr double most_fixed_steps = 1e12;

  double end = 0;
  std::optional<double> tolerance, step, max_step, save_every;
  std::vector<double> save;
  Method method = Method::Auto;
  bool dealias = false;
  inputs::Entry entry;

  void declare(inputs::Keys& keys);
  /// Checks them against the problem's equations, and sets its method and steps.
  void apply_to(Problem& problem) const;

  /// The first time after `time` at which to save; at the latest, the end.
  double next_save(double time) const;
  std::size_t snapshot_count() const;
};

}  // namespace fieldwalk::spectral
