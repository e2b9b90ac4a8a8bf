#include "solvers/driver/run_loop.hpp"

#include <algorithm>

namespace fieldwalk::driver {

using outputs::Status;

namespace {

constexpr double least_checkpoint_interval = 1;
constexpr double work_per_checkpoint = 40;
constexpr double guessed_disk_bytes_per_second = 5e8;

void put_first(std::vector<std::string>& warnings, const outputs::Json& first) {
  auto place = warnings.begin();
  for (const outputs::Json& warning : first.items()) {
    if (std::find(warnings.begin(), warnings.end(), warning.text()) != warnings.end()) continue;
    place = warnings.insert(place, warning.text()) + 1;
  }
}

}  // namespace

RunLoop::RunLoop(Job& job, Stopwatch since_start, outputs::Report earlier, outputs::Json notes)
    : job_(job),
      since_start_(since_start),
      report_(std::move(earlier)),
      earlier_(report_.seconds),
      notes_(std::move(notes)) {
  report_.solver = job.kind->name;
}

void RunLoop::solve(const std::function<void()>& call) {
  const Stopwatch watch;
  const auto overhead = [&] { return job_.compile_seconds() + job_.opening_seconds(); };
  const double before = overhead();
  call();
  solving_ += std::max(watch.seconds() - (overhead() - before), 0.0);
}

void RunLoop::update_report(Status status) {
  report_.status = status;
  report_.seconds = {earlier_.compile + job_.compile_seconds(), earlier_.solve + solving_,
                     earlier_.total + since_start_.seconds()};
  notes_["warnings"] = job_.deck->warnings();
  put_first(report_.summary.warnings, notes_["warnings"]);
}

void RunLoop::checkpoint(Status status) {
  job_.result->wait();
  report_.summary = job_.solver->summary();
  const auto report = [&] {
    update_report(status);
    return report_;
  };
  job_.result->checkpoint([&](outputs::State& state) { job_.solver->state(state); }, report, notes_);
}

Status RunLoop::advance_to_end(const Plan& plan) {
  double checkpoint_cost = static_cast<double>(plan.state_bytes) / guessed_disk_bytes_per_second;
  Stopwatch since_checkpoint;
  while (!job_.options.stop.stop_requested()) {
    Progress progress;
    solve([&] { progress = job_.solver->advance(); });
    job_.options.on_progress(progress);
    if (progress.finished) {
      Status status = Status::Failed;
      solve([&] { status = job_.solver->finish(); });
      return status;
    }
    const double interval = job_.options.checkpoint_seconds.value_or(
        std::max(least_checkpoint_interval, work_per_checkpoint * checkpoint_cost));
    if (since_checkpoint.seconds() >= interval) {
      const Stopwatch cost;
      checkpoint(Status::Running);
      checkpoint_cost = cost.seconds();
      since_checkpoint = {};
    }
  }
  return Status::Interrupted;
}

void RunLoop::record_failure(const std::string& cause) {
  try {
    report_.summary.warnings.push_back(cause);
    update_report(Status::Failed);
    job_.result->amend(report_, notes_);
  } catch (const std::exception&) {
    // The first fault is the one to report; the file stays as a kill would leave it.
    return;
  }
}

Outcome RunLoop::run(const Plan& plan) {
  outputs::ResultFile& result = *job_.result;
  update_report(Status::Running);
  result.start(report_, notes_);
  try {
    result.replace_text("/deck", job_.deck->resolved());
    checkpoint(advance_to_end(plan));
    result.replace_text("/deck", job_.deck->resolved());
  } catch (const std::exception& error) {
    record_failure(error.what());
    throw;
  }
  Outcome outcome{.report = current_report(job_.kind, result.reader())};
  result.close();
  outcome.profile = job_.profile();
  return outcome;
}

outputs::Report current_report(const SolverKind* kind, const outputs::ResultReader& result) {
  outputs::Report report = result.report();
  if (kind != nullptr && kind->summarize &&
      (report.status == Status::Running || report.status == Status::Interrupted)) {
    report.summary = kind->summarize(result);
    put_first(report.summary.warnings, result.notes()["warnings"]);
  }
  return report;
}

}  // namespace fieldwalk::driver
