#include "solvers/multigrid/solver.hpp"

namespace fieldwalk::multigrid {
namespace {

struct MultigridKeys {
  Settings settings;
  poisson::Requests requests;

  void declare(inputs::Keys& keys) {
    keys.add("tolerance", settings.tolerance,
             "The relative residual to reach; absent: 1e-10, or the rounding floor")
        .above(0)
        .below(1);
    keys.add("max_iterations", settings.max_iterations, "The most cycles in one solve").at_least(1);
    keys.choice("cycle", settings.cycle.kind, {"V", "W"}, "The cycle's shape");
    keys.add("sweeps", settings.cycle.sweeps, "Smoothing steps before and after each coarse correction")
        .at_least(1)
        .at_most(8);
    keys.add("homogenize", requests.homogenize, "The axis along which to find the effective conductivity");
    keys.add("capacitance", requests.capacitance, "The regions of the Maxwell capacitance matrix");
  }
};

}  // namespace

Job Job::read(inputs::Deck& deck) {
  grid::Grid grid = domain::read_grid(deck);
  grid.row_alignment = row_alignment;
  const auto keys = deck["multigrid"].as<MultigridKeys>();
  return {keys.settings, poisson::Problem(deck, grid, keys.requests)};
}

}  // namespace fieldwalk::multigrid
