#include "app/cli/command_line.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>

#include "app/cli/commands.hpp"
#include "app/cli/signals.hpp"
#include "frameworks/io/array.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::cli {
namespace {

constexpr int bad_input = 2;

using Command = int (*)(const Solvers&, const Arguments&);

void add_device_option(CLI::App& command, Arguments& arguments) {
  command.add_option("--device", arguments.device, "Default: the best GPU, else the CPU")
      ->type_name("cpu|gpu|INDEX|NAME");
}

void add_deck_options(CLI::App& command, Arguments& arguments, const std::string& set_help) {
  command.add_option("--set", arguments.assignments, set_help)
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  add_device_option(command, arguments);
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

CLI::Validator between(double least, double most) { return CLI::Range(least, most).description(""); }

template <class T>
CLI::Option* add_value(CLI::App& command, const std::string& name, const std::string& type, T& value,
                       const std::string& help) {
  return command.add_option(name, value, help)->type_name(type)->allow_extra_args(false);
}

void add_pair(CLI::App& command, const std::string& name, std::vector<double>& ends,
              const std::string& help) {
  add_value(command, name, "FROM,TO", ends, help)->delimiter(',');
}

void add_chain_options(CLI::App& command, PostArguments& post) {
  add_value(command, "--only", "NAME,...", post.only, "These parameters, fields or columns")->delimiter(',');
  add_value(command, "--discard", "N", post.discard, "Leave out a chain's first N stored draws")
      ->check(between(0, 1e15));
  add_value(command, "--thin", "N", post.thin, "Take every Nth of the rest")->check(between(1, 1e15));
  add_value(command, "--names", "NAME,...", post.names, "For the columns of a chain that emcee wrote")
      ->delimiter(',');
  add_value(command, "--group", "NAME", post.group, "Where emcee wrote it; default: mcmc");
}

/// Returns the option for the output.
CLI::Option* add_file_options(CLI::App& command, Arguments& arguments, const std::string& input,
                              const std::string& formats) {
  add_value(command, input, "", arguments.result, "The file to read")->required();
  command.add_flag("--force", arguments.force, "Replace an existing file");
  command.add_flag("-q,--quiet", arguments.quiet, "Print only errors");
  add_value(command, "--time", "T", arguments.post.time, "Only the snapshot saved at this time");
  return add_value(command, "-o,--output", formats, arguments.post.output, "The file to write");
}

void add_analyze_options(CLI::App& command, Arguments& arguments) {
  PostArguments& post = arguments.post;
  command
      .add_option("RESULT", arguments.results,
                  "One or more; several resolutions of one problem are extrapolated")
      ->required()
      ->type_name("");
  command.add_flag("--json", arguments.json, "Print a JSON object, or a list of them for several");
  command.add_flag("--all", post.all, "Add whichever of the next five apply");
  command.add_flag("--covariance", post.covariance, "A chain's covariance and correlation");
  command.add_flag("--histograms", post.histograms, "Its histograms, with error bars");
  command.add_flag("--autocorrelation", post.autocorrelation, "Its autocorrelation functions and times");
  command.add_flag("--statistics", post.statistics, "Each field's range, mean, sd and phase fractions");
  command.add_flag("--structure", post.structure,
                   "Its structure factor, domain size and coarsening exponent");
  command.add_flag("--convergence", post.convergence, "Extrapolate even if the decks differ");
  add_chain_options(command, post);
  add_value(command, "--bins", "N", post.bins, "Of histograms; default: 30")->check(between(1, 1000));
  add_value(command, "--threshold", "VALUE", post.threshold, "Between the phases; default: midway");
  add_pair(command, "--fit", post.fit, "The times for the coarsening exponent");
  add_device_option(command, arguments);
}

void add_plot_options(CLI::App& command, Arguments& arguments) {
  PostArguments& post = arguments.post;
  add_file_options(command, arguments, "RESULT", "FILE.png|.svg|.pdf|.gif")
      ->description("Default: the result's name with .png; a GIF is an animation");
  add_value(command, "--kind", "", post.kind, "Default: an overview")
      ->check(CLI::IsMember(
          {"corner", "traces", "autocorrelation", "fields", "series", "structure", "trace", "spectrum"}));
  command.add_flag("--follow", post.follow, "Draw again at each checkpoint, until the run ends");
  add_value(command, "--title", "TEXT", post.title, "Above the figure");
  add_chain_options(command, post);
  add_value(command, "--slice", "AXIS=PLACE", post.slice, "The plane of a 3-D field; default: the middle");
  add_pair(command, "--range", post.range, "A field's colour range, or the time span of a trace");
  add_pair(command, "--fit", post.fit, "The times for the coarsening exponent");
  add_value(command, "--record", "N", post.record, "Of a trace; default: 0")->check(between(0, 1e15));
  add_value(command, "--dpi", "N", post.dots_per_inch, "Default: 150")->check(between(30, 1200));
  add_device_option(command, arguments);
}

void add_export_options(CLI::App& command, Arguments& arguments) {
  add_file_options(command, arguments, "RESULT", "FILE.csv|.npy|.xdmf")->required();
  add_value(command, "--data", "WHAT", arguments.post.data,
            "chain, fields, series, peaks, spectrum or a dataset's path");
  add_chain_options(command, arguments.post);
}

void add_filter_options(CLI::App& command, Arguments& arguments) {
  PostArguments& post = arguments.post;
  add_file_options(command, arguments, "INPUT", "FILE.npy|.tif|.png")->required();
  const auto add_step = [&](const std::string& name, const std::string& type, const std::string& help) {
    const auto note = [&post, name](const std::string& word) { post.steps.emplace_back(name, word); };
    return command.add_option_function<std::string>(name, note, help)
        ->type_name(type)
        ->trigger_on_parse()
        ->group("Steps");
  };
  const CLI::IsMember wavelets({"5/3", "9/7"});
  add_step("--blur", "SIGMA", "Gaussian blur, in cells; one number, or X,Y[,Z]");
  add_step("--convolve", "FILE", "Convolve with the kernel in a table, NPY or TIFF file");
  add_step("--formula", "TEXT", "Replace each value u by a formula of u, x, y and z");
  add_step("--downsample", "N", "The mean of each block; one number, or X,Y[,Z]");
  add_step("--subsample", "N", "The middle value of each block, for labels");
  add_step("--denoise", "", "Wavelet transform, shrink by the measured noise, and transform back")
      ->check(wavelets);
  add_step("--wavelet", "", "Forward transform; 5/3 is lossless on integers")->check(wavelets);
  add_step("--shrink", "THRESHOLD|auto", "Move a transform's details towards zero");
  add_step("--inverse-wavelet", "", "Inverse transform")->check(wavelets);
  add_value(command, "--levels", "N", post.levels, "Of wavelet transforms; default: up to 4")
      ->check(between(1, 31));
  add_value(command, "--edges", "", post.edges, "Default: wrap on periodic axes, else reflect")
      ->check(CLI::IsMember(edge_names));
  add_value(command, "--only", "NAME", post.only, "The field, dataset or channel to read");
  command.add_flag("--colour,--color", post.colour, "An array's last axis holds channels");
  add_value(command, "--type", "", post.type, "Round the output to this type")
      ->check(CLI::IsMember(io::type_names()));
  command.add_flag("--clip", post.clip, "Let values beyond the type's range become its ends");
  add_value(command, "--precision", "", post.precision, "Default: the least that holds the input")
      ->check(CLI::IsMember({"single", "double"}));
  add_device_option(command, arguments);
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

  add_analyze_options(add("analyze", analyze, "Summarise results: finished, running or killed"), arguments);
  add_plot_options(add("plot", plot, "Draw a result"), arguments);
  add_export_options(add("export", export_result, "Write a result's data as CSV, NPY or XDMF"), arguments);
  add_filter_options(add("filter", filter, "Filter a field or an image; the steps apply in the order given"),
                     arguments);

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
