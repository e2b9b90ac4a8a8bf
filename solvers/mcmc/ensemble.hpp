#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "frameworks/compute/device.hpp"
#include "models/pdf/target.hpp"
#include "outputs/state.hpp"
#include "solvers/mcmc/layout.hpp"

namespace fieldwalk::mcmc {

struct Moves {
  double stretch_share = 1;  ///< The other steps are differential evolution.
  double stretch_scale = 2;
};

/// All walkers, on the host.
struct Walkers {
  std::size_t dimension = 0;
  std::vector<double> positions;  ///< [walker, coordinate]
  std::vector<double> log_priors;
  std::vector<double> log_likelihoods;

  std::size_t size() const { return log_priors.size(); }
  std::span<double> at(std::size_t walker) {
    return std::span(positions).subspan(walker * dimension, dimension);
  }
  std::span<const double> at(std::size_t walker) const {
    return std::span(positions).subspan(walker * dimension, dimension);
  }
  double log_density(std::size_t walker, double beta = 1) const {
    return log_priors[walker] + beta * log_likelihoods[walker];
  }
};

/// A run of steps of which every `every`-th is recorded.
struct Cadence {
  std::size_t every = 1;
  std::size_t done = 0;
};

/// Recorded steps, on the host.
struct Records {
  std::vector<double> positions;      ///< [record, walker, coordinate]
  std::vector<double> log_densities;  ///< [record, walker]
};

/// Proposals that were rejected because their density was NaN.
struct NanReport {
  std::uint64_t count = 0;
  std::vector<double> first_position;
};

/// Independent ensembles of walkers on a device. What they do depends on the seed, the layout and the number
/// of steps taken, and not on how those steps are cut into calls.
class Ensemble {
 public:
  static compute::Source source(const pdf::Target& target, const Layout& layout, const Moves& moves);
  static std::size_t state_bytes(const pdf::Target& target, const Layout& layout);
  static std::size_t device_bytes(const pdf::Target& target, const Layout& layout);

  Ensemble(const compute::Device& device, const pdf::Target& target, const Layout& layout, const Moves& moves,
           std::uint64_t seed);

  /// Puts the walkers at these positions, and evaluates their densities.
  void place(std::span<const double> positions);
  Walkers walkers() const;

  /// Queues steps with the likelihood raised to the power `beta`.
  void advance(std::size_t steps, double beta);
  /// Queues up to `steps` steps, as many as the records have room for, and counts them in `cadence`.
  /// Returns the number of records, which replace those of the last call.
  std::size_t advance_recording(std::size_t steps, Cadence& cadence);
  Records records(std::size_t count) const;
  /// Queues turning the records into stored draws, laid out as kernels/mcmc/present.cl says.
  void present(std::size_t count, const compute::Memory& draws) const;
  /// The bytes of one stored draw of all walkers, and the most draws that one call records.
  static std::size_t draw_bytes(const pdf::Target& target, const Layout& layout);
  static std::size_t record_capacity(const pdf::Target& target, const Layout& layout);

  std::size_t steps_taken() const { return steps_taken_; }
  void clear_acceptance() const { accepted_.zero(); }
  std::vector<std::uint32_t> accepted() const { return accepted_.read(); }
  NanReport nans() const;
  const Layout& layout() const { return layout_; }

  void state(outputs::State& state);

 private:
  void launch(std::size_t steps, double beta, std::size_t until_record, std::size_t record_every,
              std::size_t first_record);
  std::size_t steps_in_grouping(std::size_t steps) const;

  Layout layout_;
  std::size_t dimension_;
  std::size_t record_capacity_;
  std::size_t present_group_;
  Moves moves_;
  std::uint64_t seed_;
  std::size_t steps_taken_ = 0;
  compute::Kernel step_, present_;
  compute::Buffer<std::uint64_t> constants_, streams_, nan_counts_, nan_steps_;
  compute::Buffer<std::uint32_t> accepted_, scratch_counts_;
  compute::RealBuffer wraps_, positions_, log_priors_, log_likelihoods_, scratch_positions_,
      scratch_densities_, nan_positions_, recorded_positions_, recorded_densities_;
};

}  // namespace fieldwalk::mcmc
