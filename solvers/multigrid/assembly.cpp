#include "solvers/multigrid/assembly.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace fieldwalk::multigrid {

compute::Source field_source(const compute::DeviceInfo& device) {
  compute::Source source = base_source("fields", device, Precision::Double);
  source.include("multigrid/tally.cl").include("multigrid/assembly.cl").include("multigrid/readings.cl");
  return source;
}

Assembly::Assembly(const compute::Device& device, const poisson::Problem& problem, std::uint64_t seed)
    : device_(device),
      problem_(problem),
      program_(device.build(field_source(device.info()))),
      evaluator_(device, problem.formulas, Precision::Double, seed),
      medium_{.grid = problem.grid,
              .periodic = {problem.is_periodic(0), problem.is_periodic(1), problem.is_periodic(2)}},
      load_{zeros(problem.grid.field_size(), "the solution"), zeros(problem.grid.field_size(), "the source"),
            zeros(wall_offsets(problem.grid).back(), "the walls")},
      box_(Box::of(problem.grid, medium_.periodic, device.info())),
      free_cells_(problem.grid.cell_count()) {
  fill_conductivity();
  hold_regions();
  if (!problem.is_uniform()) free_cells_ = evaluate({}, {}, free_label).count;
  if (!problem.absorption.formula.constant) medium_.absorption_field = zeros(box_.size(), "the absorption");
  medium_.absorption = evaluate_coefficient(problem.absorption, {.out = medium_.absorption_field}).greatest;
  fill_walls();
}

compute::Buffer<double> Assembly::zeros(std::size_t count, const char* purpose) const {
  auto buffer = device_.allocate<double>(count, purpose);
  buffer.zero();
  return buffer;
}

grid::Statistics Assembly::evaluate(const poisson::Term& term, grid::Request request, std::uint16_t highest) {
  if (highest != removed_label) request.mask = {labels_, request.mask.lowest, highest};
  grid::Statistics statistics = evaluator_(term.formula, request);
  if (const auto& fault = statistics.first_not_finite)
    term.entry.fail(fmt::format("is {} at {}", std::isnan(fault->value) ? "nan" : "infinite", fault->place));
  return statistics;
}

grid::Statistics Assembly::evaluate_coefficient(const poisson::Term& term, const grid::Request& request) {
  const std::optional<double> constant = term.formula.constant;
  if (constant && *constant >= 0 && std::isfinite(*constant) && request.out.bytes() == 0)
    return {.count = 1, .sum = *constant, .greatest = *constant, .least_positive = *constant};
  grid::Statistics statistics = evaluate(term, request);
  if (const auto& fault = statistics.first_negative)
    term.entry.fail(fmt::format("is negative, {:.6g}, at {}", fault->value, fault->place));
  return statistics;
}

void Assembly::invert(const compute::Buffer<double>& values, std::size_t first, std::size_t count,
                      double factor) const {
  program_.kernel("invert")(node_launch(count, device_.info()), std::uint64_t{first},
                            static_cast<std::int32_t>(count), factor, values);
}

void Assembly::fill_conductivity() {
  const std::size_t size = box_.size(), arrays = problem_.conductivity.size();
  if (!problem_.is_uniform()) medium_.resistivity = zeros(arrays * size, "the conductivity");
  double least = std::numeric_limits<double>::infinity(), greatest = 0;
  for (std::size_t array = 0; array < arrays; ++array) {
    const grid::Statistics k = evaluate_coefficient(problem_.conductivity[array],
                                                    {.out = medium_.resistivity, .out_offset = array * size});
    std::fill(medium_.conductivity.begin() + array, medium_.conductivity.end(),
              k.sum / static_cast<double>(k.count));
    least = std::min(least, k.least_positive);
    greatest = std::max(greatest, k.greatest);
    if (!medium_.is_uniform()) invert(medium_.resistivity, array * size, size, 1);
  }
  if (greatest == 0) problem_.conductivity[0].entry.fail("no cell conducts");
  medium_.least_conductivity = least;
  medium_.greatest_conductivity = greatest;
  if (medium_.is_uniform()) return;
  labels_ = device_.allocate<std::uint16_t>(size, "the cells' labels");
  program_.kernel("label_removed")(node_launch(size, device_.info()), static_cast<std::int32_t>(size),
                                   static_cast<std::int32_t>(arrays), medium_.resistivity, labels_);
}

void Assembly::hold_regions() {
  const auto size = static_cast<std::int32_t>(box_.size());
  const auto overlap = device_.upload(std::vector{size}, "a cell's index");
  std::int32_t label = free_label;
  for (const poisson::Region& region : problem_.regions) {
    const grid::Statistics inside = evaluate(region.where, {.out = load_.source});
    if (inside.least == 0 && inside.greatest == 0)
      region.where.entry.fail("holds at no cell's centre; widen the region or use more cells");
    program_.kernel("label_region")(node_launch(size, device_.info()), size,
                                    static_cast<std::int32_t>(problem_.conductivity.size()), load_.source,
                                    ++label, medium_.resistivity, labels_, overlap);
    const std::int32_t cell = overlap.read()[0];
    if (cell == size) continue;
    std::uint16_t other = 0;
    labels_.read({&other, 1}, cell);
    region.where.entry.fail(fmt::format("overlaps the region '{}' at {}", problem_.regions[other - 1].name,
                                        problem_.grid.describe_cell(problem_.grid.cell_at(cell))));
  }
}

void Assembly::fill_walls() {
  const std::array offsets = wall_offsets(problem_.grid);
  medium_.wall_resistivity = zeros(offsets.back(), "the walls");
  for (int face = 0; face < 6; ++face) {
    if (!problem_.has_wall(face) || problem_.walls[face].kind == domain::Face::Kind::Value) continue;
    const poisson::Term& transfer = problem_.walls[face].transfer;
    const double factor = 2 / problem_.grid.spacing[face / 2];
    evaluate_coefficient(transfer,
                         {.out = medium_.wall_resistivity, .out_offset = offsets[face], .face = face});
    invert(medium_.wall_resistivity, offsets[face], offsets[face + 1] - offsets[face], factor);
    medium_.uniform_wall_resistivity[face] = factor / std::abs(transfer.formula.constant.value_or(0));
  }
}

void Assembly::clear_load() {
  for (const compute::Buffer<double>& buffer : {load_.u, load_.source, load_.wall_values}) buffer.zero();
}

const Load& Assembly::load() {
  clear_load();
  if (problem_.source.formula.constant != 0.0) evaluate(problem_.source, {.out = load_.source}, free_label);
  std::uint16_t label = free_label;
  for (const poisson::Region& region : problem_.regions) {
    ++label;
    evaluate(region.value, {.out = load_.u, .mask = {.lowest = label}}, label);
  }
  const std::array offsets = wall_offsets(problem_.grid);
  for (int face = 0; face < 6; ++face) {
    const poisson::Wall& wall = problem_.walls[face];
    if (!problem_.has_wall(face) || wall.value.formula.constant == 0.0) continue;
    const std::size_t cells = problem_.grid.cell_count() / problem_.grid.cells[face / 2];
    evaluate(wall.value, {.out = load_.wall_values, .out_offset = offsets[face], .face = face}, free_label);
    if (wall.kind == domain::Face::Kind::Value && !problem_.regions.empty()) {
      // Beside regions the value only serves to find short circuits, so it need not be finite.
      grid::Request beside_regions = {.out = load_.wall_values, .out_offset = offsets[face], .face = face};
      beside_regions.mask = {labels_, free_label + 1, removed_label - 1};
      evaluator_(wall.value.formula, beside_regions);
    }
    if (wall.kind == domain::Face::Kind::Flux) {
      program_.kernel("add_wall_flux")(node_launch(cells, device_.info()), box_, face,
                                       problem_.grid.spacing[face / 2], load_.wall_values, labels_,
                                       load_.source);
    }
  }
  if (const std::optional<int> axis = problem_.homogenized_axis; axis && problem_.is_periodic(*axis))
    load_.drop[*axis] = 1;
  return load_;
}

const Load& Assembly::load_region(std::size_t region) {
  clear_load();
  const auto label = static_cast<std::uint16_t>(region + 1);
  evaluate({{.constant = 1}}, {.out = load_.u, .mask = {.lowest = label}}, label);
  return load_;
}

}  // namespace fieldwalk::multigrid
