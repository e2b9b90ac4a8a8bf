#include "solvers/driver/job.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "frameworks/support/bytes.hpp"
#include "solvers/driver/stopwatch.hpp"

namespace fieldwalk::driver {

const SolverKind* find_kind(const Registry& solvers, const std::string& name) {
  const auto found =
      std::find_if(solvers.begin(), solvers.end(), [&](const SolverKind& kind) { return kind.name == name; });
  return found != solvers.end() ? &*found : nullptr;
}

Job::Job(const Registry& solvers, const DeckSource& source, const Options& options,
         std::optional<outputs::ResultFile> reopened)
    : options(options),
      result(std::move(reopened)),
      deck(std::make_unique<inputs::Deck>(source.tree(), source.folder, source.arrays)) {
  const inputs::Entry solver_entry = (*deck)["solver"];
  std::vector<std::string> names;
  for (const SolverKind& each : solvers) names.push_back(each.name);
  if (solver_entry) kind = &solvers[inputs::Keys::choose(solver_entry, names)];

  // Without a solver, a misspelt or misplaced `solver` is the likelier fault.
  std::vector<std::string> keys = inputs::Deck::common_keys();
  for (const SolverKind& each : solvers) {
    if (kind == nullptr || kind == &each) keys.insert(keys.end(), each.tables.begin(), each.tables.end());
  }
  inputs::Keys::refuse_unknown(inputs::Entry(*deck), keys);
  solver = solvers[inputs::Keys::choose(solver_entry, names)].create(*deck, *this);
}

Job::~Job() {
  // Background jobs may use the solver's memory.
  if (result) result->wait(std::nothrow);
}

compute::Device& Job::device() {
  if (!device_) {
    const Stopwatch opening;
    device_.emplace(compute::DeviceOptions{.choice = options.device, .profile = options.profile});
    opening_seconds_ = opening.seconds();
    options.on_message("device: " + device_name());
    device_->require(deck->precision());
  }
  return *device_;
}

std::string Job::device_name() const { return device_ ? device_->info().name : "host"; }

double Job::compile_seconds() const { return device_ ? device_->build_counts().seconds : 0; }

std::vector<compute::KernelTime> Job::profile() const {
  return device_ ? device_->profile() : std::vector<compute::KernelTime>();
}

Plan Job::plan(const std::filesystem::path& folder, std::size_t written) {
  Plan plan = solver->plan();
  if (plan.device_bytes > 0) device().require_memory(plan.device_bytes, "this run");
  if (folder.empty()) return plan;
  const std::size_t needed = plan.file_bytes() - std::min(plan.file_bytes(), written);
  if (const std::size_t free = std::filesystem::space(folder).available; needed > free) {
    throw std::runtime_error(
        fmt::format("this run needs {} of disk, but {} has {} free; store less, or elsewhere",
                    format_bytes(needed), folder.string(), format_bytes(free)));
  }
  return plan;
}

}  // namespace fieldwalk::driver
