#pragma once

#include <optional>
#include <string>
#include <vector>

#include "outputs/report.hpp"
#include "solvers/multigrid/multigrid.hpp"
#include "solvers/multigrid/readings.hpp"

/// What a run reports.
namespace fieldwalk::multigrid {

struct Homogenized {
  double conductivity = 0;
  std::optional<double> tortuosity;  ///< Absent if nothing percolates.
};

/// From a solve with a unit drop along an axis.
Homogenized homogenized(const Medium& medium, int axis, const Course& course);

/// The values of `analyze --json` that follow from the problem's own solution. `capacitance` is row by row.
outputs::Json collect_findings(const poisson::Problem& problem, Assembly& assembly, const Readings& readings,
                               const Load& load, const Course& course, const std::vector<Flux>& fluxes,
                               const std::vector<double>& capacitance);

/// The same for people.
std::string describe_findings(const outputs::Json& values);

/// Why a solve's answer cannot be trusted, if so.
std::optional<std::string> complaint_about(const Course& course);

}  // namespace fieldwalk::multigrid
