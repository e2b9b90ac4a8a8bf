#include "solvers/spectral/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace fieldwalk::spectral {
namespace {

using outputs::Json;
using outputs::Status;

void report_values(const Stepper& stepper, const phase_field::Model& model, outputs::Summary& summary) {
  const Work& work = stepper.work();
  const std::vector<double>& row = stepper.latest();
  Json& values = summary.values;
  values["time"] = stepper.time();
  values["steps"] = work.steps;
  values["implicit_steps"] = work.implicit_steps;
  values["rejected_steps"] = work.rejected;
  values["evaluations"] = work.evaluations;
  summary.text +=
      fmt::format("t = {:.9g} after {} steps ({} implicit; {} rejected) and {} evaluations\n", stepper.time(),
                  work.steps, work.implicit_steps, work.rejected, work.evaluations);
  if (model.system.free_energy) {
    values["free_energy"] = row[1];
    summary.text += fmt::format("free energy: {:.9g}\n", row[1]);
  }
  for (const char* key : {"probes", "integrals", "events"}) values[key] = Json::object();
  for (std::size_t p = 0; p < model.probes.size(); ++p) {
    values["probes"][model.probes[p].name] = row[2 + p];
    summary.text += fmt::format("probe {}: {:.9g}\n", model.probes[p].name, row[2 + p]);
  }
  for (std::size_t i = 0; i < model.integral_names.size(); ++i) {
    const double value = row[row.size() - model.integral_names.size() + i];
    values["integrals"][model.integral_names[i]] = value;
    summary.text += fmt::format("integral {}: {:.12g}\n", model.integral_names[i], value);
  }
  for (std::size_t e = 0; e < model.events.size(); ++e) {
    const double time = stepper.event_times()[e];
    const bool happened = time <= stepper.time();
    values["events"][model.events[e].probe.name] = happened ? Json(time) : Json();
    summary.text += fmt::format("event {}: {}\n", model.events[e].probe.name,
                                happened ? fmt::format("t = {:.7g}", time) : "has not happened");
  }
}

/// Returns the largest share of any field that lies in the top third of its spectrum.
double report_resolution(const Stepper& stepper, const phase_field::Model& model, outputs::Summary& summary) {
  const grid::Grid& grid = model.system.grid;
  double worst = 0;
  std::string finding, cells;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    std::size_t needed = grid.cells[axis];
    for (std::size_t field = 0; field < model.field_names.size(); ++field) {
      const ResolutionWatch& watch = stepper.resolution(field, axis);
      if (watch.worst() > ResolutionWatch::marginal)
        needed = std::max(needed, watch.cells_needed(grid.cells[axis]));
      if (watch.worst() <= worst) continue;
      worst = watch.worst();
      finding = fmt::format(
          "at t = {:.4g} the top third of the spectrum along {} held {:.2g}% of the amplitude of {}",
          watch.worst_time(), grid::axis_name(axis), 100 * worst, model.field_names[field]);
    }
    cells += fmt::format("{}{}", axis > 0 ? ", " : "", needed);
  }
  summary.values["spectral_tail"] = worst;
  if (worst > ResolutionWatch::marginal) {
    summary.warnings.push_back(fmt::format("the grid is {}: {}; use about cells = [{}]",
                                           worst > ResolutionWatch::too_coarse ? "too coarse" : "marginal",
                                           finding, cells));
  }
  return worst;
}

std::string cause_of_failure(const Stepper& stepper) {
  switch (stepper.failure()) {
    case NOT_FINITE:
      return stepper.has_fixed_steps()
                 ? "the next step makes a field, its rate or the energy not finite; try a shorter step, or a "
                   "tolerance"
                 : "a field, its rate or the energy is not finite, however short the step";
    case ENERGY_ROSE:
      return "the free energy rises however short the step; it may be discontinuous";
    case NEGATIVE_CURVATURE:
    case NO_CONVERGENCE:
      return "Newton's method does not converge, however short the step";
    default:
      return "the steps have shrunk to rounding, as they do when a solution blows up";
  }
}

}  // namespace

Status diagnose(const Stepper& stepper, const phase_field::Model& model, outputs::Summary& summary) {
  report_values(stepper, model, summary);
  if (stepper.failure() != GOOD) {
    summary.warnings.push_back(
        fmt::format("stopped at t = {:.9g}: {}. The last snapshot is the last good state", stepper.time(),
                    cause_of_failure(stepper)));
  }
  if (stepper.energy_rises() > 0) {
    summary.warnings.push_back(fmt::format(
        "the free energy rose in {} of the fixed steps, so they are too long", stepper.energy_rises()));
  }
  const bool too_coarse = report_resolution(stepper, model, summary) > ResolutionWatch::too_coarse;
  if (stepper.failure() != GOOD) return Status::Failed;
  return too_coarse || stepper.energy_rises() > 0 ? Status::Unconverged : Status::Complete;
}

}  // namespace fieldwalk::spectral
