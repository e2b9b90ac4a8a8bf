#include "app/cli/commands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/cli/progress_line.hpp"
#include "app/cli/signals.hpp"
#include "frameworks/support/bytes.hpp"
#include "solvers/driver/driver.hpp"

namespace fieldwalk::cli {
namespace {

/// A name as a shell takes it.
std::string shell_word(const std::string& name) {
  if (name.find_first_of(" \t\n\"'\\$`&|;<>()[]{}*?!#~") == std::string::npos) return name;
  std::string quoted = "'";
  for (const char letter : name) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

void print_profile(const std::vector<compute::KernelTime>& kernels) {
  double total = 0;
  for (const compute::KernelTime& kernel : kernels) total += kernel.seconds;
  fmt::print("\n{:<32}{:>10}{:>12}{:>12}{:>8}\n", "kernel", "launches", "total ms", "mean us", "share");
  for (const auto& [name, launches, seconds] : kernels) {
    fmt::print("{:<32}{:>10}{:>12.3f}{:>12.1f}{:>7.1f}%\n", name, launches, 1e3 * seconds,
               1e6 * seconds / static_cast<double>(launches), 100 * seconds / total);
  }
}

/// What `run` and `resume` share: signals, progress, the summary and the exit status.
int attend(const Arguments& arguments, const std::string& result,
           const std::function<driver::Outcome(const driver::Options&)>& work) {
  ProgressLine line;
  driver::Options options{.device = arguments.device,
                          .profile = arguments.profile,
                          .checkpoint_seconds = arguments.checkpoint_seconds,
                          .stop = stop_on_signals()};
  if (!arguments.quiet) {
    options.on_progress = [&](const driver::Progress& progress) { line.update(progress); };
    options.on_message = [&](const std::string& text) { line.message(text); };
  }
  const driver::Outcome outcome = work(options);
  line.clear();
  fmt::print("{}", outcome.report.text());
  if (arguments.profile) print_profile(outcome.profile);
  std::fflush(stdout);

  const outputs::Status status = outcome.report.status;
  if (status == outputs::Status::Interrupted) {
    options.on_message("stopped; to go on: fieldwalk resume " + shell_word(result));
    return 128 + stopping_signal();
  }
  options.on_message("result: " + result);
  return status == outputs::Status::Complete ? 0 : status == outputs::Status::Unconverged ? 3 : 1;
}

}  // namespace

int run(const Solvers& solvers, const Arguments& arguments) {
  const auto source = driver::DeckSource::load(arguments.deck, arguments.assignments);
  const std::string result = arguments.result.empty()
                                 ? std::filesystem::path(arguments.deck).stem().string() + ".h5"
                                 : arguments.result;
  return attend(arguments, result, [&](const driver::Options& options) {
    return driver::run(solvers, source, {result, arguments.force}, options);
  });
}

int resume(const Solvers& solvers, const Arguments& arguments) {
  return attend(arguments, arguments.result, [&](const driver::Options& options) {
    return driver::resume(solvers, arguments.result, arguments.assignments, options);
  });
}

int check(const Solvers& solvers, const Arguments& arguments) {
  const driver::Checked checked = driver::check(
      solvers, driver::DeckSource::load(arguments.deck, arguments.assignments), arguments.emit,
      {.device = arguments.device, .on_message = [](const std::string& text) { fmt::print("{}\n", text); }});
  fmt::print("{}: {}\n", checked.solver, checked.plan.description);
  fmt::print("device memory: {}\n", format_bytes(checked.plan.device_bytes));
  fmt::print("disk: {}\n", format_bytes(checked.plan.file_bytes()));
  for (const std::filesystem::path& file : checked.emitted) fmt::print("wrote {}\n", file.string());
  for (const std::string& warning : checked.warnings) fmt::print("warning: {}\n", warning);
  fmt::print("{} is ready to run\n", arguments.deck);
  return 0;
}

int write_example(const Solvers& solvers, const Arguments& arguments) {
  if (arguments.example.empty()) {
    for (const auto& [name, solver, description] : inputs::examples()) {
      fmt::print("{:<26}{:<11}{}\n", name, solver, description);
    }
    return 0;
  }
  std::vector<inputs::Generator> generators;
  for (const driver::SolverKind& kind : solvers) {
    generators.insert(generators.end(), kind.generators.begin(), kind.generators.end());
  }
  const auto files = inputs::write_example(arguments.example, ".", generators, arguments.force);
  for (const std::string& file : files) fmt::print("wrote {}\n", file);
  return 0;
}

}  // namespace fieldwalk::cli
