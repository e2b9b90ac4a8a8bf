#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inputs/keys.hpp"
#include "solvers/mcmc/ensemble.hpp"

namespace fieldwalk::mcmc {

/// The table [mcmc], with the defaults that follow from the number of parameters filled in.
struct Settings {
  static Settings read(const inputs::Entry& table, std::size_t dimension);

  struct Weights {
    double stretch = 0;
    double differential = 0;

    void declare(inputs::Keys& keys);
  };

  std::size_t walkers = 0;
  std::size_t ensembles = 0;
  std::optional<std::size_t> burn_in, steps, thin;
  double ess = 10'000;
  std::size_t max_steps = 0;
  std::optional<Weights> weights;
  Moves moves;
  std::vector<double> schedule;
  std::vector<std::string> save;

  void declare(inputs::Keys& keys);
};

}  // namespace fieldwalk::mcmc
