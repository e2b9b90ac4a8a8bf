#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "solvers/driver/provenance.hpp"
#include "solvers/driver/solver.hpp"

/// The commands, as functions. They never print, exit or handle signals.
namespace fieldwalk::driver {

struct Options {
  std::string device;  ///< "cpu", "gpu", an index or part of a name; empty for the best.
  bool profile = false;
  /// Absent: as often as costs 2.5% of the time, but at most once a second.
  std::optional<double> checkpoint_seconds;
  std::stop_token stop;
  std::function<void(const Progress&)> on_progress = [](const Progress&) {};
  std::function<void(const std::string&)> on_message = [](const std::string&) {};
};

struct Destination {
  std::filesystem::path path;  ///< Empty for a result in memory.
  bool replace = false;
};

struct Outcome {
  outputs::Report report;
  std::vector<compute::KernelTime> profile;
  std::optional<outputs::ResultFile> memory;  ///< The result, if it went to no file.
};

/// The stop came before a run had replaced the older result, which is therefore kept.
class NotStarted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

Outcome run(const Registry& solvers, const DeckSource& source, const Destination& destination,
            const Options& options = {});

/// Finishes a run, or lengthens it by `assignments` to the solver's extensions.
Outcome resume(const Registry& solvers, const std::filesystem::path& path,
               const std::vector<std::string>& assignments = {}, const Options& options = {});

outputs::Report analyze(const Registry& solvers, const std::filesystem::path& path);
outputs::Report analyze(const Registry& solvers, const outputs::ResultReader& result);

/// The samples that a run searched, from its input file. Throws InputError if that has gone or changed.
analysis::Trace input_trace(const Registry& solvers, const std::filesystem::path& path);

struct Checked {
  std::string solver;
  Plan plan;
  std::vector<std::string> warnings;
  std::vector<std::filesystem::path> emitted;
};

/// Reads a deck, compiles its kernels and sees that it fits. Writes the kernels to `emit`, if that is given.
Checked check(const Registry& solvers, const DeckSource& source, const std::filesystem::path& emit = {},
              const Options& options = {});

}  // namespace fieldwalk::driver
