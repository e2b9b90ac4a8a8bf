#pragma once

#include "solvers/driver/job.hpp"
#include "solvers/driver/stopwatch.hpp"

namespace fieldwalk::driver {

/// Takes a job whose solver is ready to advance to its end, or to a stop, with checkpoints on the way.
class RunLoop {
 public:
  /// `earlier` is the report of the run that this one resumes. `notes` go with each checkpoint.
  RunLoop(Job& job, Stopwatch since_start, outputs::Report earlier, outputs::Json notes);

  /// Calls the solver, and counts the time as solving.
  void solve(const std::function<void()>& call);
  /// Starts the result, runs, and closes the result.
  Outcome run(const Plan& plan);

 private:
  outputs::Status advance_to_end(const Plan& plan);
  void checkpoint(outputs::Status status);
  void update_report(outputs::Status status);
  void record_failure(const std::string& cause);

  Job& job_;
  Stopwatch since_start_;
  outputs::Report report_;
  outputs::Seconds earlier_;
  outputs::Json notes_;
  double solving_ = 0;
};

/// A result's report, with an unfinished run's summary worked out from its rows where the solver can.
outputs::Report current_report(const SolverKind* kind, const outputs::ResultReader& result);

}  // namespace fieldwalk::driver
