#include "solvers/spectral/judge.hpp"

#include <algorithm>

namespace fieldwalk::spectral {
namespace {

Counts counts_of(const Problem& problem, const fft::Layout& layout) {
  Counts counts = {};
  counts.fields = static_cast<int>(problem.equations.fields);
  counts.events = static_cast<int>(problem.events.size());
  counts.probes = static_cast<int>(problem.probes.size()) + counts.events;
  counts.integrals = static_cast<int>(problem.equations.integral_count);
  counts.row_groups = static_cast<int>(layout.axes[0].groups());
  counts.column_groups = static_cast<int>(layout.axes[layout.last_axis()].groups());
  counts.peaks = STIFFNESS + static_cast<int>(problem.equations.stiff_terms);
  counts.scales = counts.peaks + counts.fields;
  counts.levels = counts.scales + counts.fields;
  counts.sides = counts.levels + counts.events;
  counts.log = counts.sides + counts.events;
  return counts;
}

}  // namespace

Judge::Judge(const compute::Device& device, const Problem& problem, const Blueprint& plan)
    : counts_(counts_of(problem, plan.layout)),
      integrals_(problem.equations.integrals),
      launch_(compute::Launch::groups(1, plan.control_group_size)),
      copy_(counts_.log),
      received_(counts_.log + (most_attempts + 2) * row_width()) {
  block_ = device.allocate_real(received_.size(), device.info().wide_precision(), "step control");
  totals_ = device.allocate_real(MOST_TOTALS, device.info().wide_precision(), "step control");
  block_.zero();
  const compute::Program program = device.build(plan.programs[Blueprint::Judge]);
  judge_ = program.kernel("judge");
  gradients_ = program.kernel("gradients");
  total_ = program.kernel("total");
}

void Judge::receive() {
  block_.read(received_);
  std::copy_n(received_.begin(), copy_.size(), copy_.begin());
}

std::span<const double> Judge::row(std::size_t index) const {
  return std::span(received_).subspan(copy_.size() + index * row_width(), row_width());
}

void Judge::judge(Pipeline& pipeline, Judging judging, Control gate) const {
  pipeline.probe(gate);
  pipeline.survey(integrals_, judging == JUDGE_START ? 0 : 1, gate);
  judge_(launch_, block_, counts_, pipeline.row_partials(), pipeline.column_partials(),
         pipeline.probe_partials(), int{judging}, int{gate});
}

void Judge::update_gradients(const Pipeline& pipeline, Control gate) const {
  gradients_(launch_, block_, counts_, pipeline.column_partials(), int{gate});
}

std::vector<double> Judge::totals(const compute::Memory& partials, int first, int count, int groups,
                                  bool maxima) const {
  total_(launch_, partials, first, count, groups, int{maxima}, totals_);
  std::vector<double> values(count);
  totals_.read(values);
  return values;
}

}  // namespace fieldwalk::spectral
