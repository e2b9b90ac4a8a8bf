#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/chain/moments.hpp"
#include "solvers/mcmc/ensemble.hpp"

namespace fieldwalk::mcmc {

/// The part of burn-in at the posterior itself. It watches windows of doubling length, frees stuck walkers
/// after each, and ends with the first that is ten autocorrelation times long and shows no trend.
class Settling {
 public:
  /// `names` are those of the coordinates.
  Settling(Ensemble& ensemble, std::vector<std::string> names);

  /// Starts afresh with a window of `first_window` steps, to end by step `last_step` of the run.
  void begin(std::size_t first_window, std::size_t last_step, bool may_end_early);
  /// Takes up to `steps` steps.
  void advance(std::size_t steps);
  bool is_done() const { return is_done_; }
  /// The longest autocorrelation time in the last window, in steps; 0 if none was measured.
  double time() const { return now_.time; }
  /// Why sampling would be pointless, or "".
  const std::string& fault() const { return fault_; }
  /// A parameter that was still spreading in the last window, or "".
  const std::string& spreading() const { return spreading_; }

  void state(outputs::State& state);

 private:
  void begin_window();
  void end_window();
  std::string find_fault(const Walkers& walkers) const;
  analysis::ChainSums empty_sums(std::size_t columns) const;

  Ensemble& ensemble_;
  std::vector<std::string> names_;
  struct {
    std::size_t first_window = 0;
    std::size_t last_step = 0;
    std::size_t window_steps = 0;
    Cadence cadence;
    double time = 0;
  } now_;
  bool may_end_early_ = true;
  bool is_done_ = false;
  analysis::ChainSums positions_, densities_;
  std::vector<double> best_densities_;
  std::string fault_, spreading_;
};

}  // namespace fieldwalk::mcmc
