#include "app/cli/command_line.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>

#include "app/cli/commands.hpp"
#include "app/cli/signals.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::cli {
namespace {

constexpr int bad_input = 2;

using Command = int (*)(const Solvers&, const Arguments&);

void add_deck_options(CLI::App& command, Arguments& arguments, const std::string& set_help) {
  command.add_option("--set", arguments.assignments, set_help)
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  command.add_option("--device", arguments.device, "Default: the best GPU, else the CPU")
      ->type_name("cpu|gpu|INDEX|NAME");
}

void add_run_options(CLI::App& command, Arguments& arguments) {
  command.add_flag("-q,--quiet", arguments.quiet,
                   "Print no progress or messages, only the summary and errors");
  command.add_flag("--profile", arguments.profile, "Print the time spent in each kernel");
  command
      .add_option_function<double>(
          "--checkpoint-every", [&](double seconds) { arguments.checkpoint_seconds = seconds; },
          "Default: as often as costs 2.5% of the time")
      ->type_name("SECONDS")
      ->check(CLI::NonNegativeNumber.description(""));
}

/// Parsing then sets `chosen`.
void add_commands(CLI::App& app, Arguments& arguments, Command& chosen) {
  const auto add = [&](const std::string& name, Command command, const std::string& help) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&chosen, command] { chosen = command; });
  };
  const std::string set_help = "Change a key of the deck; VALUE is a TOML value, else text";

  CLI::App& run_command = add("run", run, "Run a deck and write its result");
  run_command.add_option("DECK", arguments.deck, "A TOML file")->required()->type_name("");
  run_command
      .add_option("-o,--output", arguments.result, "Default: the deck's name with .h5, in this folder")
      ->type_name("RESULT.h5");
  add_deck_options(run_command, arguments, set_help);
  run_command.add_flag("--force", arguments.force, "Replace an existing result");
  add_run_options(run_command, arguments);

  CLI::App& resume_command = add("resume", resume, "Finish a run, or lengthen a finished one");
  resume_command.add_option("RESULT", arguments.result, "The run's result")->required()->type_name("");
  add_deck_options(resume_command, arguments, "Give a new total, such as mcmc.steps=20000");
  add_run_options(resume_command, arguments);

  CLI::App& check_command = add("check", check, "Validate and compile a deck, and state what it needs");
  check_command.add_option("DECK", arguments.deck, "A TOML file")->required()->type_name("");
  add_deck_options(check_command, arguments, set_help);
  check_command.add_option("--emit", arguments.emit, "Write out the kernels' sources and binaries")
      ->type_name("DIR");

  CLI::App& analyze_command = add("analyze", analyze, "Summarise results: finished, running or killed");
  analyze_command.add_option("RESULT", arguments.results, "One or more")->required()->type_name("");
  analyze_command.add_flag("--json", arguments.json, "Print a JSON object, or a list of them for several");

  CLI::App& devices_command = add("devices", list_devices, "List the OpenCL devices");
  devices_command.add_flag("--measure", arguments.measure, "Measure bandwidths, launch cost and overlap");
  devices_command.add_option("--device", arguments.device, "Measure only this one")
      ->type_name("cpu|gpu|INDEX|NAME");

  CLI::App& new_command = add("new", write_example, "List the example decks, or write one out with its data");
  new_command.add_option("EXAMPLE", arguments.example, "Its name")->type_name("");
  new_command.add_flag("--force", arguments.force, "Replace files of the same names");
}

void refuse_unknown_command(const CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  if (word.starts_with('-') || std::find(names.begin(), names.end(), word) != names.end()) return;
  const std::string near =
      word.ends_with(".toml") ? "; to run a deck: fieldwalk run " + word : suggestion(word, names);
  throw InputError(
      fmt::format("unknown command '{}'{}", word, near.empty() ? "; see fieldwalk --help" : near));
}

int parse_and_run(int argc, const char* const* argv, const Solvers& solvers) {
  CLI::App app("Sampling, Poisson, phase-field and peak-finding solvers for GPUs: a deck in, HDF5 out.",
               "fieldwalk");
  app.footer("To begin:\n  fieldwalk new curve_fit\n  fieldwalk run curve_fit.toml");
  app.set_version_flag("--version", "fieldwalk " FIELDWALK_VERSION);
  app.require_subcommand(0, 1);
  Arguments arguments;
  Command command = nullptr;
  add_commands(app, arguments, command);
  for (CLI::App* subcommand : app.get_subcommands({})) subcommand->footer("");
  if (argc > 1) refuse_unknown_command(app, argv[1]);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    const auto used = app.get_subcommands();
    throw InputError(fmt::format("{}; see fieldwalk {}--help", error.what(),
                                 used.empty() ? "" : used[0]->get_name() + " "));
  }
  if (command != nullptr) return command(solvers, arguments);
  std::fputs(app.help().c_str(), stderr);
  return bad_input;
}

}  // namespace

int run_command_line(int argc, const char* const* argv, const Solvers& solvers) {
  const auto report = [](const char* cause, int status) {
    std::fprintf(stderr, "fieldwalk: %s\n", cause);
    return stopping_signal() != 0 ? 128 + stopping_signal() : status;
  };
  try {
    const int status = parse_and_run(argc, argv, solvers);
    return std::fflush(stdout) == 0 ? status : report("cannot write to standard output", 1);
  } catch (const InputError& error) {
    return report(error.what(), bad_input);
  } catch (const std::bad_alloc&) {
    return report("out of memory on the host; make the problem smaller", 1);
  } catch (const std::exception& error) {
    return report(error.what(), 1);
  }
}

}  // namespace fieldwalk::cli
