#include "solvers/multigrid/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace fieldwalk::multigrid {
namespace {

using outputs::Json;

std::string describe_table(const char* title, const Json& table) {
  std::string text;
  for (std::size_t row = 0; row < table.keys().size(); ++row) {
    const double value = table.items()[row].number();
    text += fmt::format("  {:<20} {}\n", table.keys()[row],
                        std::isnan(value) ? "no value" : fmt::format("{:.9g}", value));
  }
  return text.empty() ? text : fmt::format("{}\n{}", title, text);
}

}  // namespace

// The dissipation under a unit drop is the sample's conductance, with an error of second order in that of u,
// and never too low. Any connected path conducts at least like all cells in series at the least k, so a
// dissipation below that proves that there is none.
Homogenized homogenized(const Medium& medium, int axis, const Course& course) {
  const double energy = course.audit.energy;
  const auto cells = static_cast<double>(medium.grid.cell_count());
  const double weakest_link = medium.least_conductivity / std::pow(std::ranges::max(medium.grid.spacing), 2);
  if (energy < weakest_link / cells / 2) return {};
  const double effective = energy * std::pow(medium.grid.length(axis), 2) / cells;
  return {effective, medium.conductivity[axis] / effective};
}

Json collect_findings(const poisson::Problem& problem, Assembly& assembly, const Readings& readings,
                      const Load& load, const Course& course, const std::vector<Flux>& fluxes,
                      const std::vector<double>& capacitance) {
  Json values = Json::object();
  values["iterations"] = course.iterations;
  values["residual"] = course.residual;
  values["residual_floor"] = course.floor;
  if (course.outcome == Outcome::Diverged) return values;

  if (problem.exact) {
    const grid::Statistics error = assembly.evaluate(*problem.exact, {.minus = load.u}, free_label);
    values["error_l2"] = std::sqrt(error.sum_of_squares / static_cast<double>(error.count));
    values["error_max"] = std::max(-error.least, error.greatest);
  }
  const grid::Statistics negated =
      assembly.evaluate({{}, problem.source.entry}, {.minus = load.u}, removed_label - 1);
  values["min"] = 0 - negated.greatest;
  values["max"] = 0 - negated.least;

  for (const char* table : {"probes", "integrals", "fluxes"}) values[table] = Json::object();
  const std::vector<double> probes = readings.probes(load);
  for (std::size_t probe = 0; probe < probes.size(); ++probe)
    values["probes"][problem.probes[probe].name] = probes[probe];
  for (const auto& [name, integrand] : problem.integrals)
    values["integrals"][name] = readings.integral(integrand, load);
  auto flux = fluxes.begin();
  for (int face = 0; face < 2 * problem.grid.dimensions; ++face)
    values["fluxes"][grid::face_name(face)] = flux++->value;
  for (const poisson::Region& region : problem.regions) values["fluxes"][region.name] = flux++->value;

  auto row = capacitance.begin();
  for (const std::size_t region : problem.capacitance) {
    values["capacitance"].push_back(std::vector(row, row + std::ssize(problem.capacitance)));
    values["capacitance_regions"].push_back(problem.regions[region].name);
    row += std::ssize(problem.capacitance);
  }
  if (problem.homogenized_axis) {
    const Homogenized sample = homogenized(assembly.medium(), *problem.homogenized_axis, course);
    values["effective_conductivity"] = sample.conductivity;
    values["tortuosity"] = sample.tortuosity;
  }
  return values;
}

std::string describe_findings(const Json& values) {
  std::string text = fmt::format("{} iterations, relative residual {:.2e}", values["iterations"].integer(),
                                 values["residual"].number());
  if (values["min"].is_null()) return text + "\n";
  text += fmt::format(" (rounding floor {:.1e})\nu from {:.9g} to {:.9g}\n",
                      values["residual_floor"].number(), values["min"].number(), values["max"].number());
  if (!values["error_l2"].is_null()) {
    text += fmt::format("error: root mean square {:.4e}, largest {:.4e}\n", values["error_l2"].number(),
                        values["error_max"].number());
  }
  text += describe_table("probes", values["probes"]) + describe_table("integrals", values["integrals"]) +
          describe_table("fluxes into the domain", values["fluxes"]);
  const std::vector<Json>& rows = values["capacitance"].items();
  for (std::size_t row = 0; row < rows.size(); ++row) {
    text += fmt::format("{}  {:<20}", row == 0 ? "capacitance\n" : "",
                        values["capacitance_regions"].items()[row].text());
    for (const Json& entry : rows[row].items()) text += fmt::format(" {:14.8g}", entry.number());
    text += "\n";
  }
  if (!values["effective_conductivity"].is_null()) {
    text += fmt::format("effective conductivity {:.8g}, {}\n", values["effective_conductivity"].number(),
                        values["tortuosity"].is_null()
                            ? "as nothing percolates"
                            : fmt::format("tortuosity {:.8g}", values["tortuosity"].number()));
  }
  return text;
}

std::optional<std::string> complaint_about(const Course& course) {
  switch (course.outcome) {
    case Outcome::BelowFloor:
      return fmt::format(
          "rounding keeps the residual at {:.1e}, above multigrid.tolerance; leave that key out, or set it "
          "above the floor of {:.1e}",
          course.residual, course.floor);
    case Outcome::OutOfIterations:
      return fmt::format(
          "after {} iterations the residual is {:.1e} and the fluxes balance to {:.1e}; resume with a higher "
          "multigrid.max_iterations",
          course.iterations, course.residual, std::abs(course.audit.imbalance) / course.audit.throughput);
    case Outcome::Diverged:
      return "the residual is not finite; choose units that bring k, f and u nearer to 1";
    default:
      return std::nullopt;
  }
}

}  // namespace fieldwalk::multigrid
