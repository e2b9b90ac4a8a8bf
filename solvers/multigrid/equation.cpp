#include "solvers/multigrid/equation.hpp"

#include <cmath>

namespace fieldwalk::multigrid {

Equation::Equation(const compute::Device& device, Medium given, Precision precision)
    : device(device),
      medium(std::move(given)),
      precision(precision),
      box(Box::of(medium.grid, medium.periodic, device.info())),
      launch(box.launch(device.info())),
      program(device.build(source(device.info(), medium.grid.dimensions, medium.kind(), precision))),
      tallies(device, program, launch, SlotCount),
      residual_(program.kernel("residual")),
      audit_(program.kernel("audit")) {}

compute::Source Equation::source(const compute::DeviceInfo& device, int dimensions, Medium::Kind kind,
                                 Precision precision) {
  const bool is_uniform = kind == Medium::Kind::Uniform;
  compute::Source source = base_source(
      is_uniform ? "uniform" : "cells", device, precision,
      {{"DIMENSIONS", dimensions}, {"UNIFORM", is_uniform}, {"IS_PLAIN", kind == Medium::Kind::Plain}});
  source.limit_registers(128);  // Two work-groups per processor.
  source.include("multigrid/tally.cl").include("multigrid/step.cl").include("multigrid/equation.cl");
  source.include(is_uniform ? "multigrid/uniform.cl" : "multigrid/cells.cl");
  return source;
}

template <class... Arguments>
void Equation::run(const compute::Kernel& kernel, const Load& load, const Arguments&... arguments) const {
  Coefficients terms = Coefficients::of(medium);
  terms.drop = load.drop;
  kernel(launch, box, terms, medium.resistivity, medium.wall_resistivity, medium.absorption_field,
         load.wall_values, load.u, load.source, arguments...);
}

void Equation::residual(const Load& load, double scale, const compute::Memory& s) const {
  run(residual_, load, scale, s, tallies.partials(), ResidualSlot);
}

compute::Buffer<double> Equation::wide_residual(const Load& load) const {
  auto residual = device.allocate<double>(box.size(), "the residual");
  residual.zero();
  run(program.kernel("wide_residual"), load, residual);
  return residual;
}

Audit Equation::audit(const Load& load) const {
  run(audit_, load, tallies.partials(), AuditSlot);
  const std::vector<Tally> all = tallies.read(AuditSlot, 2);
  const Tally* const totals = &all[AuditSlot];
  return {std::sqrt(totals[0].sums[0]), totals[0].sums[1], totals[1].sums[0], totals[1].sums[1],
          totals[1].sums[2]};
}

}  // namespace fieldwalk::multigrid
