// Richardson extrapolation over several results of one problem.
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "analysis/result/findings.hpp"
#include "analysis/series/laws.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::analysis {
namespace {

using Numbers = std::vector<std::pair<std::string, double>>;

/// The real numbers of a summary that describe the answer, and not the work.
void collect(const outputs::Json& json, const std::string& name, Numbers& numbers) {
  static const std::set<std::string> not_answers{"residual", "residual_floor", "spectral_tail", "time",
                                                 "fields"};
  if (not_answers.contains(name)) return;
  if (json.is_real()) numbers.emplace_back(name, json.number());
  for (std::size_t i = 0; i < json.items().size(); ++i) {
    collect(json.items()[i],
            json.keys().empty() ? fmt::format("{}[{}]", name, i)
                                : name + (name.empty() ? "" : ".") + json.keys()[i],
            numbers);
  }
}

/// One result of a study.
struct Level {
  Level(const Contents& result, outputs::Report& its_report) : contents(&result), report(&its_report) {
    collect(report->summary.values, "", numbers);
    // /deck has one key on each line.
    std::istringstream deck(result.result->text("/deck"));
    static const std::set<std::string> settings{"grid.cells", "grid.spacing", "grid.upper", "seed",
                                                "precision"};
    std::string table;
    for (std::string line; std::getline(deck, line);) {
      const std::string key = line.substr(0, line.find(" = "));
      if (line.starts_with('[')) table = line.substr(1, line.size() - 2);
      if (table == report->solver && key == "step") step = std::strtod(&line[key.size() + 3], nullptr);
      const bool is_method =
          table == report->solver && key != "end" && key != "homogenize" && key != "capacitance";
      if (!is_method && !settings.contains(table.empty() ? key : fmt::format("{}.{}", table, key)))
        problem.push_back(line);
    }
  }
  const grid::Grid& grid() const { return contents->fields->grid; }

  const Contents* contents;
  outputs::Report* report;
  Numbers numbers;
  std::vector<std::string> problem;  ///< The deck's lines, without those of the resolution and the method.
  double step = 0;
  double spacing = 0;
};

/// Sorts the levels from coarse to fine. Returns why they make no study, or nothing if they do.
std::string arrange(std::vector<Level>& levels, bool& refines_time) {
  const grid::Grid first = levels[0].grid();
  refines_time =
      std::ranges::all_of(levels, [&](const Level& level) { return level.grid().cells == first.cells; });
  for (Level& level : levels) {
    const grid::Grid& grid = level.grid();
    if (level.report->status != outputs::Status::Complete &&
        level.report->status != outputs::Status::Unconverged)
      return level.contents->path.string() + " is not finished";
    for (int axis = 0; axis < first.dimensions; ++axis) {
      if (grid.dimensions != first.dimensions ||
          std::abs(grid.length(axis) - first.length(axis)) + std::abs(grid.lower[axis] - first.lower[axis]) >
              1e-9 * first.length(axis))
        return "their boxes differ";
    }
    double volume = 1, refined_axes = 0;
    for (int axis = 0; axis < first.dimensions; ++axis) {
      if (std::ranges::all_of(
              levels, [&](const Level& other) { return other.grid().cells[axis] == first.cells[axis]; }))
        continue;
      volume *= grid.spacing[axis];
      ++refined_axes;
    }
    level.spacing = refines_time ? level.step : std::pow(volume, 1 / refined_axes);
  }
  std::ranges::sort(levels, std::greater(), &Level::spacing);
  const bool repeats = std::ranges::adjacent_find(levels, {}, &Level::spacing) != levels.end();
  return repeats || !(levels.back().spacing > 0) ? "two of them have the same resolution" : "";
}

std::string add_study(const std::vector<Level>& levels, bool refines_time) {
  outputs::Json& json = levels.back().report->summary.values["convergence"];
  json["refines"] = refines_time ? "step" : "spacing";
  std::string heading = refines_time ? "convergence over the time steps" : "convergence over the spacings";
  for (const Level& level : levels) {
    json["spacings"].push_back(level.spacing);
    heading += fmt::format("{} {:.4g}", &level == &levels[0] ? "" : ",", level.spacing);
  }
  std::vector<std::vector<std::string>> cells{{"", "finest", "order", "estimate", "error"}};
  for (const auto& [name, finest] : levels.back().numbers) {
    Points points;
    for (const Level& level : levels) {
      const auto found = std::ranges::find(level.numbers, name, &Numbers::value_type::first);
      if (found == level.numbers.end()) continue;
      points.x.push_back(level.spacing);
      points.y.push_back(found->second);
    }
    if (points.x.size() < levels.size()) continue;
    Extrapolation found = extrapolate(points);
    // An error's limit is known to be zero, so the finest two give its order.
    if (name.starts_with("error_"))
      found = {fit_power_law({{points.x.end() - 2, points.x.end()}, {points.y.end() - 2, points.y.end()}})
                   .exponent};
    outputs::Json& row = json["numbers"][name];
    row["values"] = points.y;
    row["order"] = found.order;
    row["estimate"] = found.limit;
    row["error"] = found.error;
    cells.push_back({name, shown(finest, 9),
                     std::isfinite(found.order) ? fmt::format("{:.2f}", found.order) : "-",
                     shown(found.limit, 9), shown(found.error, 2)});
  }
  return fmt::format("\n== {}\n{}{}", heading, aligned(cells),
                     levels.size() < 3 ? "an estimate needs a third resolution\n" : "");
}

}  // namespace

std::string add_convergence(std::span<const Contents> results, std::span<outputs::Report> reports,
                            bool insists) {
  std::vector<Level> levels;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].fields) levels.emplace_back(results[i], reports[i]);
  }
  bool refines_time = false;
  const std::string obstacle = levels.size() < std::max<std::size_t>(2, results.size())
                                   ? "it takes two or more results, all on grids"
                                   : arrange(levels, refines_time);
  if (!obstacle.empty()) return insists ? throw InputError("no convergence study: " + obstacle) : "";
  for (const Level& level : levels) {
    if (insists || level.problem == levels[0].problem) continue;
    const auto [ours, theirs] = std::ranges::mismatch(level.problem, levels[0].problem);
    return fmt::format(
        "\nno convergence study: the decks differ at `{}`; if they are one problem, add --convergence\n",
        ours != level.problem.end() ? *ours : *theirs);
  }
  return add_study(levels, refines_time);
}

}  // namespace fieldwalk::analysis
