#include "solvers/multigrid/readings.hpp"

#include <algorithm>
#include <limits>

namespace fieldwalk::multigrid {
namespace {

// Mirrors `Terms` in kernels/multigrid/readings.cl.
struct ReadingTerms {
  grid::Point spacing, drop, uniform_resistivity = {};
  std::int32_t is_uniform = 0, resistivity_stride = 0, flux_walls = 0, unused = 0;
};

}  // namespace

Readings::Readings(const compute::Device& device, const poisson::Problem& problem, Assembly& assembly)
    : device_(device),
      problem_(problem),
      assembly_(assembly),
      program_(device.build(field_source(device.info()))),
      box_(Box::of(problem.grid, assembly.medium().periodic, device.info())),
      cell_launch_(box_.launch(device.info())),
      wall_launch_(compute::Launch::groups(device.info().is_gpu ? device.info().compute_units : 1,
                                           group_size(device.info()))),
      cell_tallies_(device, program_, cell_launch_, 1),
      wall_tallies_(device, program_, wall_launch_, 1) {}

template <class... Arguments>
void Readings::run(const char* kernel, const compute::Launch& launch, const Load& load,
                   const Arguments&... arguments) const {
  const Medium& medium = assembly_.medium();
  ReadingTerms terms = {.spacing = problem_.grid.spacing,
                        .drop = load.drop,
                        .is_uniform = medium.is_uniform() ? 1 : 0,
                        .resistivity_stride = Coefficients::of(medium).resistivity_stride};
  for (int axis = 0; axis < 3; ++axis) terms.uniform_resistivity[axis] = 1 / medium.conductivity[axis];
  for (int face = 0; face < 6; ++face)
    terms.flux_walls |= problem_.walls[face].kind == domain::Face::Kind::Flux ? 1 << face : 0;
  program_.kernel(kernel)(launch, box_, terms, medium.resistivity, medium.wall_resistivity, load.wall_values,
                          load.u, arguments...);
}

std::vector<Flux> Readings::fluxes(const Load& load) const {
  std::vector<Flux> fluxes;
  const auto collect = [&](const Tallies& tallies) {
    const auto [value, size, unused] = tallies.read(0)[0].sums;
    const double volume = problem_.grid.cell_volume();
    fluxes.push_back({value * volume, size * volume * std::numeric_limits<double>::epsilon()});
  };
  for (int face = 0; face < 2 * problem_.grid.dimensions; ++face) {
    run("wall_inflow", wall_launch_, load, face, wall_tallies_.partials());
    collect(wall_tallies_);
  }
  for (int label = 1; label <= std::ssize(problem_.regions); ++label) {
    run("region_inflow", cell_launch_, load, assembly_.labels(), label, cell_tallies_.partials());
    collect(cell_tallies_);
  }
  return fluxes;
}

std::vector<double> Readings::probes(const Load& load) const {
  if (problem_.probes.empty()) return {};
  std::vector<std::array<double, 4>> points;
  for (const domain::Probe& probe : problem_.probes) {
    std::array<double, 4>& point = points.emplace_back();
    for (int axis = 0; axis < 3; ++axis)
      point[axis] = (probe.at[axis] - problem_.grid.lower[axis]) / problem_.grid.spacing[axis];
  }
  const auto values = device_.allocate<double>(points.size(), "the probes");
  run("probe", compute::Launch::groups(points.size(), 1), load, device_.upload(points, "the probes"), values);
  return values.read();
}

double Readings::integral(const poisson::Term& integrand, const Load& load) const {
  const auto differentiate = [&](int axis, const compute::Memory& field, const compute::Memory& out) {
    if (field.native() == load.u.native()) {
      run("gradient", cell_launch_, load, axis, out);
    } else {
      run("differentiate", cell_launch_, load, axis, field, out);
    }
  };
  const grid::Request request = {.fields = {load.u}, .differentiate = differentiate};
  return assembly_.evaluate(integrand, request, removed_label - 1).sum * problem_.grid.cell_volume();
}

compute::Buffer<double> Readings::source_errors(const Load& load) const {
  auto errors = device_.allocate<double>(box_.size(), "the source's errors");
  errors.zero();
  const auto cells = static_cast<double>(std::ranges::max(problem_.grid.cells));
  run("source_errors", cell_launch_, load, load.source, 4 / (cells * cells) + 1e-12, errors);
  return errors;
}

std::optional<Contact> Readings::find_contact(const Load& load) const {
  if (problem_.regions.empty()) return std::nullopt;
  const auto none = static_cast<std::int32_t>(box_.size());
  const auto found = device_.upload(std::vector(7, none), "cells' indices");
  run("find_contacts", cell_launch_, load, assembly_.labels(), found);
  const std::vector<std::int32_t> cells = found.read();
  const auto first = std::ranges::min_element(cells);
  if (*first == none) return std::nullopt;
  std::uint16_t label = 0;
  assembly_.labels().read({&label, 1}, *first);
  const auto face = static_cast<int>(first - cells.begin());
  return Contact{std::size_t(*first), label - 1U, face < 6 ? std::optional(face) : std::nullopt};
}

}  // namespace fieldwalk::multigrid
