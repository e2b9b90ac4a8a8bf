#include "solvers/driver/driver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "solvers/driver/run_loop.hpp"

namespace fieldwalk::driver {

using outputs::Json;
using outputs::Status;

namespace {

void refuse_to_replace_an_input(const std::filesystem::path& result, const inputs::Deck& deck) {
  for (const std::string& name : deck.files()) {
    if (std::error_code absent; std::filesystem::equivalent(result, deck.folder() / name, absent)) {
      throw InputError({result.string()}, "this file is an input of the run; choose another name with -o");
    }
  }
}

inputs::Entry entry_at(inputs::Deck& deck, const std::string& key) {
  inputs::Entry entry(deck);
  for (const std::string& part : inputs::split_key(key)) entry = entry[part];
  return entry;
}

/// Throws unless each assignment is to one of the solver's extensions, and gives the run more to do.
void require_extensions(const SolverKind& kind, DeckSource source,
                        const std::vector<std::string>& assignments) {
  if (assignments.empty()) return;
  inputs::Deck before(source.tree(), source.folder);
  source.assignments.insert(source.assignments.end(), assignments.begin(), assignments.end());
  inputs::Deck after(source.tree(), source.folder);
  std::string allowed;
  for (const Extension& extension : kind.extensions) allowed += (allowed.empty() ? "" : ", ") + extension.key;

  for (const std::string& assignment : assignments) {
    const std::string key = assignment.substr(0, assignment.find('='));
    const auto extension =
        std::find_if(kind.extensions.begin(), kind.extensions.end(),
                     [&](const Extension& e) { return inputs::split_key(e.key) == inputs::split_key(key); });
    if (extension == kind.extensions.end()) {
      throw InputError({"--set " + key},
                       fmt::format("`resume` takes only keys that lengthen a run; {} has {}", kind.name,
                                   allowed.empty() ? "none" : allowed));
    }
    const inputs::Entry was = entry_at(before, key);
    const inputs::Entry now = entry_at(after, key);
    if (!was || was.is_list() || now.is_list()) continue;
    const auto old_value = was.as<double>();
    const auto new_value = now.as<double>();
    if (extension->lowers ? new_value > old_value : new_value < old_value) {
      now.fail(fmt::format("would shorten the run, which has {}; the value is the total for the whole run",
                           old_value));
    }
  }
}

}  // namespace

Outcome run(const Registry& solvers, const DeckSource& source, const Destination& destination,
            const Options& options) {
  const Stopwatch since_start;
  const std::filesystem::path& path = destination.path;
  Job job(solvers, source, options);
  refuse_to_replace_an_input(path, *job.deck);
  outputs::ResultFile& result =
      job.result.emplace(path.empty() ? outputs::ResultFile::in_memory()
                                      : outputs::ResultFile::create(path, destination.replace));
  const Plan plan = job.plan(path.empty() ? path : std::filesystem::absolute(path).parent_path());

  Json notes;
  notes["device"] = options.device;
  RunLoop loop(job, since_start, {}, notes);
  loop.solve([&] { job.solver->prepare(); });
  job.solver->declare(result);
  loop.solve([&] { job.solver->initialize(); });

  result.wait();
  refuse_to_replace_an_input(path, *job.deck);
  record_inputs(result, path, source, *job.deck);
  result.attribute("/", "solver", job.kind->name);
  result.attribute("/", "version", FIELDWALK_VERSION);
  result.attribute("/", "device", job.device_name());
  result.attribute("/", "seed", static_cast<std::int64_t>(job.deck->seed()));
  if (options.stop.stop_requested() && std::filesystem::exists(path)) {
    throw NotStarted(fmt::format("stopped before the run began; {} is unchanged", path.string()));
  }
  Outcome outcome = loop.run(plan);
  if (path.empty()) outcome.memory.emplace(std::move(result));
  return outcome;
}

Outcome resume(const Registry& solvers, const std::filesystem::path& path,
               const std::vector<std::string>& assignments, const Options& options) {
  const Stopwatch since_start;
  // Reading first keeps a foreign or damaged file from being opened for writing.
  const std::string solver = outputs::ResultReader(path).report().solver;
  const SolverKind* kind = find_kind(solvers, solver);
  if (kind == nullptr)
    throw InputError({path.string()}, fmt::format("this build has no solver '{}'", solver));
  outputs::ResultFile reopened = outputs::ResultFile::reopen(path);
  const outputs::ResultReader stored = reopened.reader();
  outputs::Report earlier = stored.report();
  if (assignments.empty() && (earlier.status == Status::Complete || earlier.status == Status::Unconverged)) {
    reopened.close();
    options.on_message(fmt::format("{} is already finished", path.string()));
    return {.report = earlier};
  }

  DeckSource source = DeckSource::recall(stored, path);
  Json notes = stored.notes();
  for (const Json& assignment : notes["set"].items()) source.assignments.push_back(assignment.text());
  require_extensions(*kind, source, assignments);
  for (const std::string& assignment : assignments) {
    source.assignments.push_back(assignment);
    notes["set"].push_back(assignment);
  }
  Options chosen = options;
  if (chosen.device.empty()) chosen.device = notes["device"].text();
  notes["device"] = chosen.device;

  Job job(solvers, source, chosen, std::move(reopened));
  const Plan plan = job.plan(std::filesystem::absolute(path).parent_path(), std::filesystem::file_size(path));
  earlier.summary.warnings.clear();
  RunLoop loop(job, since_start, earlier, notes);
  loop.solve([&] { job.solver->prepare(); });
  if (const std::string first = stored.text_attribute("/", "device"); first != job.device_name()) {
    job.deck->warn(
        fmt::format("the run began on {} and went on on {}, so its last bits may differ from an "
                    "unbroken run's",
                    first, job.device_name()));
  }
  job.solver->declare(*job.result);
  if (!job.result->restore([&](outputs::State& state) { job.solver->state(state); })) {
    loop.solve([&] { job.solver->initialize(); });
  }
  return loop.run(plan);
}

outputs::Report analyze(const Registry& solvers, const std::filesystem::path& path) {
  return analyze(solvers, outputs::ResultReader(path));
}

outputs::Report analyze(const Registry& solvers, const outputs::ResultReader& result) {
  return current_report(find_kind(solvers, result.report().solver), result);
}

analysis::Trace input_trace(const Registry& solvers, const std::filesystem::path& path) {
  const outputs::ResultReader result(path);
  const SolverKind* kind = find_kind(solvers, result.report().solver);
  if (kind == nullptr || !kind->input_trace) throw InputError({path.string()}, "its solver reads no trace");
  const DeckSource source = DeckSource::recall(result, path);
  inputs::Deck deck(source.tree(), source.folder, source.arrays);
  return kind->input_trace(deck);
}

Checked check(const Registry& solvers, const DeckSource& source, const std::filesystem::path& emit,
              const Options& options) {
  Job job(solvers, source, options);
  Checked checked{.solver = job.kind->name, .plan = job.plan(std::filesystem::current_path())};
  const auto write = [&](const std::string& name, std::string_view bytes) {
    std::ofstream file(checked.emitted.emplace_back(emit / name), std::ios::binary);
    if (!(file << bytes).flush()) throw std::runtime_error("cannot write " + (emit / name).string());
  };
  if (!emit.empty()) std::filesystem::create_directories(emit);
  std::map<std::string, int> uses;
  for (const compute::Source& kernels : checked.plan.programs) {
    std::string name = kernels.name();
    std::replace_if(
        name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    if (const int use = ++uses[name]; use > 1) name += fmt::format(".{}", use);
    const compute::Program program = job.device().build(kernels);
    if (emit.empty()) continue;
    const std::vector<unsigned char> binary = program.binary();
    write(name + ".cl", program.text());
    write(name + (job.device().info().is_nvidia ? ".ptx" : ".bin"),
          std::string(binary.begin(), binary.end()));
  }
  checked.warnings = job.deck->warnings();
  return checked;
}

}  // namespace fieldwalk::driver
