#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "analysis/series/trace.hpp"
#include "frameworks/compute/device.hpp"
#include "inputs/deck.hpp"
#include "inputs/examples.hpp"
#include "outputs/result_file.hpp"

namespace fieldwalk::driver {

/// What a run lends its solver.
class Context {
 public:
  /// The device that the user chose, opened at the first call: read the deck before asking for it.
  virtual compute::Device& device() = 0;

 protected:
  ~Context() = default;
};

/// What a run will need. The driver refuses one that cannot fit, and `check` prints it.
struct Plan {
  std::size_t device_bytes = 0;
  std::size_t disk_bytes = 0;             ///< Of results that are sure to be written, checkpoints apart.
  std::size_t state_bytes = 0;            ///< Of one checkpoint, roughly.
  std::vector<compute::Source> programs;  ///< What `check` compiles and `--emit` writes out.
  std::string description;                ///< One line: "5 parameters, 2048 walkers".

  std::size_t file_bytes() const { return disk_bytes + 2 * state_bytes; }
};

/// Where a run stands. The rate and the time left follow from how `done` grows within one phase.
struct Progress {
  std::string phase;  ///< "burn-in"; may be empty.
  double done = 0;
  double total = 0;    ///< An estimate, which may change; 0 if unknown.
  std::string unit;    ///< "steps"
  std::string detail;  ///< "residual 3.1e-7"; may be empty.
  bool finished = false;
};

/// Adapts a solver to the one run loop. Its constructor reads and checks the deck, and allocates nothing.
///
///   run:     plan, prepare, declare, initialize,    advance ... advance, finish
///   resume:  plan, prepare, declare, state (load),  advance ... advance, finish
///   check:   plan
///
/// Between two advances, and after `finish`, the driver may take a checkpoint: it waits for the result's
/// background jobs, then calls `summary` and `state`. It does so by the clock, so neither may change what
/// follows. A resumed run that has no checkpoint yet is initialized again.
///
/// The result file appears, and an old one is replaced, only after `initialize`. Throw InputError for a fault
/// in the user's input; a later exception of any kind leaves the result `failed` at its last checkpoint.
class Solver {
 public:
  virtual ~Solver() = default;

  virtual Plan plan() = 0;
  /// Compiles, allocates, and loads the data.
  virtual void prepare() = 0;
  /// Declares every object of the result, which outlives the solver's calls, and keeps the datasets. It may
  /// not write rows, except to a dataset whose size is still 0.
  virtual void declare(outputs::ResultFile& result) = 0;
  /// Sets the starting state. It may write rows.
  virtual void initialize() = 0;
  /// Names all that the next `advance` depends on. Datasets return to their checkpointed rows by themselves,
  /// so state that a finished run has already written there need not be saved again.
  virtual void state(outputs::State& state) = 0;
  /// Does a counted amount of work, aiming at 0.05 to 0.5 s. A resumed run may have none left: then it only
  /// says that it is finished. A finished run is resumed only to be lengthened.
  virtual Progress advance() = 0;
  /// Writes the last rows and works out the final summary. Returns Complete, Unconverged or Failed.
  virtual outputs::Status finish() = 0;
  /// The run so far; cheap until `finish` has been called. The driver adds the deck's warnings.
  virtual outputs::Summary summary() = 0;
};

/// A key that `resume --set` may change, in the direction that gives the run more to do.
struct Extension {
  std::string key;      ///< "mcmc.steps"
  bool lowers = false;  ///< True for a tolerance.
};

/// A solver's entry in the registry, solvers/registry/registry.cpp.
struct SolverKind {
  std::string name;
  std::vector<std::string> tables;  ///< Its top-level keys, besides those of every deck.
  std::vector<Extension> extensions;
  std::function<std::unique_ptr<Solver>(inputs::Deck&, Context&)> create;
  /// Optional. The summary of a run that has not finished, worked out from its rows; `result.report()` has
  /// what `summary` gave at the last checkpoint. `analyze` and an interrupted `run` print it.
  std::function<outputs::Summary(const outputs::ResultReader& result)> summarize;
  std::vector<inputs::Generator> generators;  ///< Of its examples' data.
  /// Optional. The samples that a deck searches, for `plot`.
  std::function<analysis::Trace(inputs::Deck&)> input_trace;
};

using Registry = std::vector<SolverKind>;

}  // namespace fieldwalk::driver
