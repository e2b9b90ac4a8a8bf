#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inputs/keys.hpp"
#include "models/pdf/model.hpp"
#include "solvers/mcmc/moves.hpp"

namespace fieldwalk::mcmc {

/// The table `moves`.
struct Weights {
  std::array<double, move_names.size()> values{};

  void declare(inputs::Keys& keys);
};

/// The table [mcmc], with the defaults that follow from the number of parameters filled in.
struct Settings {
  static Settings read(const inputs::Entry& table, const pdf::Model& model);

  std::size_t walkers = 0;
  std::size_t ensembles = 0;
  std::optional<std::size_t> burn_in, steps, thin;
  double ess = 0;  ///< 0 when only `steps` is given.
  std::size_t max_steps = 0;
  std::optional<Weights> weights;  ///< Absent: chosen during burn-in.
  Moves moves;                     ///< Those weights, or else the plain mix.
  std::size_t temperatures = 0;
  bool evidence = false;
  inputs::Entry batch;
  std::vector<double> schedule;
  std::vector<std::string> save;

  void declare(inputs::Keys& keys);
};

}  // namespace fieldwalk::mcmc
