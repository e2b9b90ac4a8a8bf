// The commands that read results: analyze, plot, export and filter.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "analysis/plot/gnuplot.hpp"
#include "analysis/plot/plot.hpp"
#include "analysis/result/export.hpp"
#include "analysis/result/filtering.hpp"
#include "analysis/result/findings.hpp"
#include "app/cli/commands.hpp"
#include "app/cli/signals.hpp"
#include "solvers/driver/driver.hpp"

namespace fieldwalk::cli {
namespace {

using Paths = std::vector<std::filesystem::path>;

analysis::Choice choice_of(const Arguments& arguments) {
  const PostArguments& post = arguments.post;
  analysis::Choice choice{.discard = post.discard, .thin = post.thin, .time = post.time, .group = post.group};
  // "cov[0,1]" is one name.
  for (const auto& [words, names] : {std::pair{&post.only, &choice.only}, {&post.names, &choice.names}}) {
    for (const std::string& word : *words) {
      const bool continues =
          !names->empty() && std::ranges::count(names->back(), '[') > std::ranges::count(names->back(), ']');
      continues ? void(names->back() += ',' + word) : names->push_back(word);
    }
  }
  return choice;
}

std::optional<analysis::Range> range_from(const std::vector<double>& ends, const char* option) {
  if (ends.empty()) return {};
  if (ends.size() != 2 || !(ends[0] < ends[1]) || !std::isfinite(ends[1] - ends[0]))
    throw InputError(fmt::format("{} takes a number and a greater one", option));
  return analysis::Range{ends[0], ends[1]};
}

double number_from(const std::string& word, const std::string& option) {
  char* end = nullptr;
  const double value = std::strtod(word.c_str(), &end);
  if (word.empty() || *end != '\0' || !std::isfinite(value))
    throw InputError(fmt::format("{} takes a number, not '{}'", option, word));
  return value;
}

std::optional<std::pair<int, double>> plane_from(const std::string& words) {
  if (words.empty()) return {};
  if (words.find_first_of("xyz") != 0 || words.find('=') != 1)
    throw InputError("--slice takes a plane such as z=0.5");
  return std::pair{words[0] - 'x', number_from(words.substr(2), "--slice")};
}

image::Step step_from(const std::string& option, const std::string& word, Paths& inputs) {
  if (option == "--convolve") return image::Convolve{analysis::read_kernel(inputs.emplace_back(word))};
  if (option == "--formula") return image::Pointwise{{word, {{0, {option, 1, 1}}}}};
  const image::Wavelet wavelet = word == "5/3" ? image::Wavelet::Cdf53 : image::Wavelet::Cdf97;
  if (option == "--denoise") return image::Denoise{wavelet};
  if (option.ends_with("wavelet")) return image::Transform{wavelet, option == "--wavelet"};
  if (option == "--shrink") {
    if (word == "auto") return image::Shrink{};
    if (number_from(word, option) < 0) throw InputError("--shrink takes 'auto' or a threshold from 0");
    return image::Shrink{number_from(word, option)};
  }
  std::vector<double> numbers;
  for (std::size_t start = 0, end = 0; start <= word.size(); start = end + 1) {
    end = std::min(word.find(',', start), word.size());
    numbers.push_back(number_from(word.substr(start, end - start), option));
  }
  if (option == "--blur") return image::Blur{numbers};
  return image::Downsample{numbers, option == "--subsample"};
}

void finish(io::NewFile& file, const Arguments& arguments, const std::string& detail = "") {
  file.commit();
  if (!arguments.quiet) fmt::print(stderr, "wrote {}{}\n", file.path().string(), detail);
}

}  // namespace

int analyze(const Solvers& solvers, const Arguments& arguments) {
  const PostArguments& post = arguments.post;
  const analysis::Questions questions{post.covariance, post.histograms, post.autocorrelation,
                                      post.statistics, post.structure,  post.all,
                                      post.bins,       post.threshold,  range_from(post.fit, "--fit"),
                                      arguments.device};
  const bool several = arguments.results.size() > 1;
  std::vector<analysis::Contents> results;
  std::vector<outputs::Report> reports;
  std::string text;
  for (const std::string& path : arguments.results) {
    const analysis::Contents& contents = results.emplace_back(path, choice_of(arguments));
    outputs::Report& report = reports.emplace_back(contents.result && !contents.choice.cuts_chain()
                                                       ? driver::analyze(solvers, *contents.result)
                                                       : report_on_chain(contents, questions));
    add_answers(contents, questions, report.summary);
    if (!contents.result && !report.summary.warnings.empty()) report.status = outputs::Status::Unconverged;
    text += (text.empty() ? "" : "\n") + (several ? "== " + path + "\n" : "") + report.text();
  }
  if (several || post.convergence) text += add_convergence(results, reports, post.convergence);
  outputs::Json json;
  for (const outputs::Report& report : reports) json.push_back(report.json());
  fmt::print("{}", arguments.json ? (several ? json : json.items()[0]).dump(true) + "\n" : text);
  return 0;
}

int plot(const Solvers& solvers, const Arguments& arguments) {
  const PostArguments& post = arguments.post;
  const std::filesystem::path input = arguments.result;
  const std::filesystem::path output =
      post.output.empty() ? input.stem().string() + (post.kind.empty() ? "" : "_" + post.kind) + ".png"
                          : post.output;
  plot::Request request{post.kind,
                        post.title,
                        range_from(post.range, "--range"),
                        range_from(post.fit, "--fit"),
                        plane_from(post.slice),
                        post.record,
                        post.dots_per_inch,
                        arguments.device,
                        [&] { return driver::input_trace(solvers, input); }};
  if (!arguments.quiet)
    request.on_message = [](const std::string& text) { fmt::print(stderr, "{}\n", text); };
  const std::stop_token stop = post.follow ? stop_on_signals() : std::stop_token();
  for (double drawn = -1; !stop.stop_requested();
       std::this_thread::sleep_for(std::chrono::milliseconds(500))) {
    const analysis::Contents contents(input, choice_of(arguments));
    const bool goes_on =
        post.follow && contents.result && contents.result->report().status == outputs::Status::Running;
    // The clock stands still between checkpoints.
    if (goes_on && std::exchange(drawn, contents.result->report().seconds.total) ==
                       contents.result->report().seconds.total)
      continue;
    io::NewFile file(output, arguments.force || plot::is_own_figure(output), Paths{input});
    try {
      draw(contents, request, file);
      finish(file, arguments);
      request.on_message = [](const std::string&) {};
    } catch (const analysis::NothingYet&) {
      if (!goes_on) throw;
    }
    if (!goes_on) return 0;
  }
  return 128 + stopping_signal();
}

int export_result(const Solvers& /*solvers*/, const Arguments& arguments) {
  const analysis::Contents contents(arguments.result, choice_of(arguments));
  io::NewFile file(arguments.post.output, arguments.force, Paths{contents.path});
  export_data(contents, arguments.post.data, file);
  finish(file, arguments);
  return 0;
}

int filter(const Solvers& /*solvers*/, const Arguments& arguments) {
  const PostArguments& post = arguments.post;
  analysis::Filtering filtering{.pipeline = {.levels = post.levels},
                                .is_colour = post.colour,
                                .type = io::type_named(post.type),
                                .clips = post.clip,
                                .device = arguments.device};
  Paths inputs{arguments.result};
  for (const auto& [option, word] : post.steps)
    filtering.pipeline.steps.push_back(step_from(option, word, inputs));
  if (!post.precision.empty())
    filtering.pipeline.precision = post.precision == "single" ? Precision::Single : Precision::Double;
  if (!post.edges.empty())
    filtering.edge = static_cast<image::Edge>(std::ranges::find(edge_names, post.edges) - edge_names.begin());
  io::NewFile file(post.output, arguments.force, inputs);
  finish(file, arguments, ": " + filter_file(arguments.result, choice_of(arguments), filtering, file));
  return 0;
}

}  // namespace fieldwalk::cli
