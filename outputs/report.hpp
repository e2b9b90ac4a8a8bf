#pragma once

#include <string>
#include <vector>

#include "outputs/json.hpp"

namespace fieldwalk::outputs {

enum class Status {
  Running,
  Complete,
  Unconverged,  ///< The run ended, but its answer cannot be trusted.
  Interrupted,  ///< Stopped or killed, and ready to resume.
  Failed
};

/// "running", "complete", ...
const std::string& name_of(Status status);

/// What a solver has to say about a run.
struct Summary {
  Json values = Json::object();       ///< The solver's keys of `analyze --json`.
  std::string text;                   ///< The same for people: whole lines, with no status or warnings.
  std::vector<std::string> warnings;  ///< One sentence each. Say here why a run is unconverged or failed.
};

/// Wall-clock time, added up over a run and its resumptions.
struct Seconds {
  double compile = 0;
  double solve = 0;  ///< Set-up on the device and all steps, without compiling and checkpoints.
  double total = 0;
};

/// What `run`, `resume` and `analyze` print.
struct Report {
  std::string solver;
  Status status = Status::Running;
  Summary summary;
  Seconds seconds;

  /// The object of `analyze --json`.
  Json json() const;
  std::string text() const;
};

}  // namespace fieldwalk::outputs
