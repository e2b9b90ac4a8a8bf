#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "frameworks/compute/device.hpp"
#include "models/pdf/target.hpp"
#include "outputs/state.hpp"
#include "solvers/mcmc/layout.hpp"
#include "solvers/mcmc/mixture.hpp"
#include "solvers/mcmc/moves.hpp"

namespace fieldwalk::mcmc {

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

/// The walkers on the device: [population, walker, coordinate] and [population, walker].
struct WalkerBuffers {
  compute::RealBuffer betas, positions, log_priors, log_likelihoods;
};

/// Populations of walkers on a device, each made of independent ensembles. A population is one temperature,
/// or one fit of a batch. What they do depends on the seed, the layout and the number of steps taken, and
/// not on how those steps are cut into calls.
class Ensemble {
 public:
  /// `possible` has a positive weight for every move that the run may make.
  static compute::Source source(const pdf::Target& target, const Layout& layout, const Moves& possible);
  static std::size_t state_bytes(const pdf::Target& target, const Layout& layout);
  static std::size_t device_bytes(const pdf::Target& target, const Layout& layout);
  /// The bytes of one stored draw of all recorded walkers, and the most draws that one call records.
  static std::size_t draw_bytes(const pdf::Target& target, const Layout& layout);
  static std::size_t record_capacity(const pdf::Target& target, const Layout& layout);

  Ensemble(const compute::Device& device, const pdf::Target& target, const Layout& layout,
           const Moves& possible, std::uint64_t seed);

  /// Starts at step 0 with these constants, of each fit in turn, and the random streams of `first_fit` on.
  void load(std::span<const std::uint64_t> constants, std::size_t first_fit);
  /// The power of the likelihood in each of the leading populations. The others rest, as does one with a
  /// negative power.
  void set_betas(std::vector<double> betas);
  const std::vector<double>& betas() const { return betas_; }
  void set_moves(const Moves& moves, const Mixture& mixture = {});
  const Moves& moves() const { return moves_; }
  /// Is called whenever the walkers have been queued up to the end of a grouping.
  void after_each_grouping(std::function<void()> action) { after_grouping_ = std::move(action); }

  /// Puts the leading walkers at these positions, and evaluates their densities.
  void place(std::span<const double> positions);
  std::vector<double> log_densities(std::size_t leading_walkers) const;
  /// The log densities of any number of points. The walkers stay as they are.
  std::vector<double> log_densities_at(std::span<const double> points);
  /// The first population; and each that has a beta.
  Walkers walkers() const { return download(1); }
  std::vector<Walkers> populations() const;
  const WalkerBuffers& buffers() const { return walkers_; }

  /// Queues steps.
  void advance(std::size_t steps);
  /// Queues up to `steps` steps, as many as the records have room for, and counts them in `cadence`.
  /// Returns the number of records, which replace those of the last call.
  std::size_t advance_recording(std::size_t steps, Cadence& cadence);
  Records records(std::size_t count) const;
  /// Queues turning the records into stored draws, laid out as kernels/mcmc/present.cl says.
  void present(std::size_t count, const compute::Memory& draws) const;

  std::size_t steps_taken() const { return steps_taken_; }
  void clear_acceptance() const { accepted_.zero(); }
  /// Each recorded walker's accepted proposals since then, over `steps`.
  std::vector<double> accepted_shares(std::size_t steps) const;
  NanReport nans() const;
  const Layout& layout() const { return layout_; }
  std::size_t dimension() const { return dimension_; }
  /// A hash of the seed, the first fit and these numbers.
  std::uint64_t key(std::initializer_list<std::uint64_t> numbers) const;

  void state(outputs::State& state);

 private:
  void launch(std::size_t steps, std::size_t until_record, std::size_t record_every,
              std::size_t first_record);
  std::size_t steps_in_grouping(std::size_t steps) const;
  Walkers download(std::size_t populations) const;

  compute::Device device_;
  Layout layout_;
  std::size_t dimension_;
  std::size_t record_capacity_;
  std::size_t constants_stride_;
  std::uint64_t seed_;
  std::size_t first_fit_ = 0;
  std::size_t steps_taken_ = 0;
  std::size_t gaussian_count_ = 0;
  Moves moves_;
  std::vector<double> betas_;
  std::function<void()> after_grouping_;
  compute::Kernel step_, present_;
  WalkerBuffers walkers_;
  compute::Buffer<std::uint64_t> constants_, streams_, nan_counts_, nan_steps_;
  compute::Buffer<std::uint32_t> accepted_, scratch_counts_;
  compute::RealBuffer wraps_, gaussians_, scratch_positions_, scratch_densities_, nan_positions_,
      recorded_positions_, recorded_densities_;
};

}  // namespace fieldwalk::mcmc
