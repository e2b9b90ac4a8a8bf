#pragma once

#include <string>
#include <vector>

#include "analysis/chain/estimates.hpp"
#include "solvers/mcmc/problem.hpp"

namespace fieldwalk::mcmc {

struct FitResult {
  std::vector<analysis::Estimate> estimates;  ///< Empty if the fit found no start.
  std::size_t thin = 0;
  std::string doubt;  ///< Empty if it converged.
};

/// Runs as many fits of a batch side by side as fill the device. They are annealed, and then sampled in
/// windows of doubling length. Each window is judged like a whole chain; a fit that passes rests, and for
/// the others the window was burn-in.
class FitGroup {
 public:
  /// `problem` has been planned for one fit.
  static std::size_t size_for(const Problem& problem, const compute::DeviceInfo& device);
  static std::size_t device_bytes(const Problem& problem);

  FitGroup(const compute::Device& device, const Problem& problem);

  std::vector<FitResult> run(std::size_t first_fit, std::size_t count);

 private:
  void start(std::size_t first_fit, std::vector<FitResult>& results);
  void record_window(std::size_t draws, std::size_t thin);
  FitResult judge(std::size_t fit, std::size_t draws, std::size_t thin) const;
  void free_stragglers();

  const Problem& problem_;
  Ensemble ensemble_;
  compute::RealBuffer presented_;
  std::vector<double> block_;
  std::vector<std::vector<double>> parameters_, derived_;  ///< By fit: [draw, walker, column].
};

}  // namespace fieldwalk::mcmc
