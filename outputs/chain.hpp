#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "outputs/result_file.hpp"

namespace fieldwalk::outputs {

/// A stored parameter or derived value.
struct Quantity {
  std::string name;
  io::Shape shape;  ///< Empty for a scalar.
};

/// What a chain holds. Each list of quantities is flattened, in order, into the last axis of its dataset.
struct ChainLayout {
  std::size_t walkers = 0;
  std::size_t ensembles = 1;
  std::vector<Quantity> parameters;  ///< /mcmc/chain [draw, walker, column]
  std::vector<Quantity> derived;     ///< /mcmc/derived [draw, walker, column], if there are any
  io::Type type = io::Type::Float64;
  std::size_t expected_draws = 0;  ///< Only sets the size of HDF5's chunks.
};

/// One name per column: "mu", "beta[0]", "cov[0,1]".
std::vector<std::string> column_names(const std::vector<Quantity>& quantities);

/// Stored draws, for reading in blocks: `parameters.read(draw * walkers * columns, block)`.
struct StoredChain {
  ChainLayout layout;
  std::size_t draws = 0;
  std::size_t thin = 0;  ///< Steps per draw; 0 until burn-in has ended.
  io::Array parameters;  ///< [draw, walker, column]
  io::Array derived;     ///< [draw, walker, column], perhaps with no columns
  io::Array log_prob;    ///< [draw, walker]
  io::Array accepted;    ///< [walker]: the fraction accepted times `draws`, as in emcee; [0] before any.

  static StoredChain read(const ResultReader& result);
};

/// Writes a chain once and shows it twice: /mcmc as emcee's `HDFBackend` reads it, and /posterior and
/// /sample_stats as ArviZ does. Any one thread at a time may write.
class ChainWriter {
 public:
  /// Declares the datasets, or finds them on resume. The result must outlive the writer.
  ChainWriter(ResultFile& result, ChainLayout layout);

  /// Adds whole draws, laid out as in `StoredChain`. `Real` is float or double.
  template <class Real>
  void append(std::span<const Real> parameters, std::span<const Real> derived,
              std::span<const Real> log_prob) {
    parameters_.append(parameters);
    if (!layout_.derived.empty()) derived_.append(derived);
    log_prob_.append(log_prob);
    number_draws();
  }
  /// Each walker's accepted share of its proposals since burn-in. Call it after appending.
  void set_acceptance(std::span<const double> fractions);
  /// Records the steps of burn-in and the steps per draw, once they are known.
  void set_schedule(std::size_t burn_in, std::size_t thin);

  std::size_t draws() const { return log_prob_.rows(); }
  /// The draws appended so far. It waits for the result's background jobs.
  StoredChain stored() const { return StoredChain::read(result_->reader()); }

 private:
  void number_draws();

  ResultFile* result_;
  ChainLayout layout_;
  Dataset parameters_, derived_, log_prob_, accepted_;
  std::vector<Dataset> draw_numbers_;
};

}  // namespace fieldwalk::outputs
