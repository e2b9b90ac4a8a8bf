#include "solvers/spectral/pipeline.hpp"

#include <numbers>

#include "frameworks/fft/axis_source.hpp"

namespace fieldwalk::spectral {
namespace {

using phase_field::Equations;

compute::RealBuffer upload_reals(const compute::Device& device, const std::vector<double>& values,
                                 Precision precision) {
  compute::RealBuffer buffer = device.allocate_real(values.size(), precision, "the transforms' tables");
  if (!values.empty()) buffer.write(values);
  return buffer;
}

/// Appends one table of kernels/spectral/modes.cl: value(axis, slot) for each slot of each axis.
template <class Value>
void append_table(std::vector<double>& tables, const fft::Layout& layout, Value value) {
  for (int a = 0; a < 3; ++a) {
    const std::size_t slots = a == 0 ? layout.padded_x : layout.axes[a].slots();
    for (std::size_t slot = 0; slot < slots; ++slot) tables.push_back(value(a, slot));
  }
  tables.resize((tables.size() + layout.lanes - 1) / layout.lanes * layout.lanes);
}

}  // namespace

Pipeline::Pipeline(const compute::Device& device, const Problem& problem, const Blueprint& plan,
                   const compute::RealBuffer& control)
    : layout_(plan.layout),
      fields_(problem.equations.fields),
      probes_(problem.probes.size() + problem.events.size()),
      passes_(problem.equations.passes),
      residual_(problem.equations.residual),
      jacobian_(problem.equations.jacobian),
      control_(control) {
  device.require_memory(plan.device_bytes, "the fields and their transforms");
  const auto allocate = [&](std::size_t count) {
    compute::RealBuffer buffer =
        device.allocate_real(count, problem.precision, "the fields and their transforms");
    if (count > 0) buffer.zero();
    return buffer;
  };
  const bool implicit = problem.may_use_implicit();
  const std::size_t size = plan.register_size, extras = implicit ? HISTORY : problem.equations.noisy ? 1 : 0;
  registers_ = {allocate(size), allocate(size), allocate(size),
                allocate(size), allocate(size), allocate(extras * size)};
  work_ = allocate(plan.work_size);
  plain_lines_ = allocate(plan.plain_lines_size);
  cells_ = allocate(plan.cells_size);
  iterate_ = allocate(implicit ? fields_ * layout_.work_size() : 0);
  data_ = allocate(problem.equations.data_arrays * problem.grid.cell_count());
  row_partials_ = device.allocate_real(plan.row_partials, control.precision(), "partial sums");
  column_partials_ = device.allocate_real(plan.column_partials, control.precision(), "partial sums");
  probe_partials_ = device.allocate_real(plan.probe_partials, control.precision(), "partial sums");
  row_partials_.zero();
  upload_tables(device, problem);
  make_kernels(device, plan);

  for (int a = 0; a <= layout_.last_axis(); ++a) {
    const fft::Axis& axis = layout_.axes[a];
    for (const phase_field::Pass& pass : passes_) {
      for (const int channels : {pass.inputs, pass.outputs}) {
        if (axis.fused() || axis.length == 1 || channels == 0) continue;
        transforms_.try_emplace({a, channels}, device, problem.precision, axis.length, channels * axis.lines);
      }
    }
  }
}

void Pipeline::upload_tables(const compute::Device& device, const Problem& problem) {
  const grid::Grid& grid = problem.grid;
  std::vector<double> axes, bases;

  append_table(axes, layout_, [&](int a, std::size_t slot) {
    return layout_.axes[a].mode(slot) < 0 ? 0
                                          : layout_.axes[a].band(slot) * std::numbers::pi / grid.spacing[a];
  });
  append_table(axes, layout_, [&](int a, std::size_t slot) {
    // Orszag's rule: products of two modes below 2/3 of the highest cannot alias onto another such mode.
    const double band = layout_.axes[a].band(slot), kept = problem.dealias ? 2.0 / 3 : 1;
    return band < 0 || (problem.dealias && band >= kept) ? 2 : band / kept;
  });

  std::vector<Probe> probes = problem.probes;
  for (const Event& event : problem.events) probes.push_back(event.probe);
  std::vector<int> probe_fields;
  for (const Probe& probe : probes) {
    probe_fields.push_back(static_cast<int>(probe.field));
    append_table(bases, layout_, [&](int a, std::size_t slot) {
      return layout_.axes[a].basis(slot, (probe.at[a] - grid.lower[a]) / grid.length(a));
    });
  }
  if (!probes.empty()) probe_fields_ = device.upload(probe_fields, "the probes");
  constants_ = device.upload(problem.equations.constants, "the model's numbers");
  axes_ = upload_reals(device, axes, problem.precision);
  bases_ = upload_reals(device, bases, problem.precision);
  for (int a = 0; a < 3; ++a)
    roots_[a] = upload_reals(device, fft::root_table(layout_.axes[a]), problem.precision);
}

compute::Kernel Pipeline::axis_kernel(const compute::Program& program, const std::string& name,
                                      int axis) const {
  compute::Kernel kernel = program.kernel(name);
  unsigned index = 0;
  for (const auto* buffer : {&work_, &plain_lines_, &roots_[axis], &roots_[axis], &control_})
    kernel.set(index++, *buffer);
  kernel.set(PartsArgument, 0);
  return kernel;
}

void Pipeline::make_kernels(const compute::Device& device, const Blueprint& plan) {
  const compute::Program rows = device.build(plan.programs[Blueprint::Rows]);
  const compute::Program columns = device.build(plan.programs[Blueprint::Columns]);
  const auto with = [](compute::Kernel kernel, std::initializer_list<compute::Memory> buffers) {
    unsigned index = PartsArgument + 1;
    for (const compute::Memory& buffer : buffers) kernel.set(index++, buffer);
    return kernel;
  };
  const auto rows_kernel = [&](const std::string& name) {
    return with(axis_kernel(rows, name, 0), {constants_, data_, cells_, row_partials_});
  };
  const auto columns_kernel = [&](const std::string& name) {
    const Registers& r = registers_;
    return with(axis_kernel(columns, name, layout_.last_axis()),
                {constants_, axes_, column_partials_, r.state, r.trial, r.first, r.second, r.third, r.extra});
  };
  rows_ = rows_kernel("rows");
  columns_ = columns_kernel("columns");
  for (const int pass : plan.special_passes) special_rows_[pass] = rows_kernel(kernel_name(pass));
  for (const Turn& turn : plan.special_turns) special_columns_[turn] = columns_kernel(kernel_name(turn));
  probe_ = columns.kernel("probe");
  spectrum_ = columns.kernel("spectrum");
  reorder_ = columns.kernel("reorder");
  if (layout_.dimensions == 3) {
    const compute::Program middle = device.build(plan.programs[Blueprint::Middle]);
    middle_forward_ = axis_kernel(middle, "middle_forward", 1);
    middle_inverse_ = axis_kernel(middle, "middle_inverse", 1);
  }
}

compute::Launch Pipeline::launch_along(int axis, std::size_t repeats) const {
  compute::Launch launch =
      compute::Launch::groups(layout_.axes[axis].groups(), layout_.axes[axis].group_size);
  launch.items[1] = repeats;
  return launch;
}

void Pipeline::run(const compute::Kernel& kernel, int axis, std::size_t repeats, int before, int after,
                   bool forward_first) {
  const compute::Launch launch = launch_along(axis, repeats);
  if (layout_.axes[axis].fused()) return kernel.enqueue(launch);
  const auto run_part = [&](int part) {
    kernel.set(PartsArgument, part);
    kernel.enqueue(launch);
  };
  const auto transform = [&](int channels, bool forward) {
    const auto found = transforms_.find({axis, channels});
    if (found == transforms_.end()) return;
    forward ? found->second.forward(plain_lines_) : found->second.inverse(plain_lines_);
  };
  const bool is_middle = axis == 1 && layout_.dimensions == 3;
  if (before > 0) run_part(READ_PART);
  transform(before, forward_first);
  if (!is_middle) run_part(WORK_PART);
  transform(after, !forward_first);
  if (is_middle || after > 0) run_part(WRITE_PART);
}

void Pipeline::turn(const Turn& turn, Control gate) {
  const auto special = special_columns_.find(turn);
  const compute::Kernel& kernel = special != special_columns_.end() ? special->second : columns_;
  constexpr unsigned first_choice = PartsArgument + 10;
  kernel.set(GateArgument, int{gate});
  kernel.set(first_choice, turn.before);
  kernel.set(first_choice + 1, int{turn.stage});
  kernel.set(first_choice + 2, turn.after);
  run(kernel, layout_.last_axis(), 1, passes_[turn.before].outputs, passes_[turn.after].inputs, true);
}

void Pipeline::pass(int pass, float fraction, Control gate) {
  const auto middle = [&](const compute::Kernel& kernel, int channels, bool forward) {
    if (layout_.dimensions < 3 || channels == 0) return;
    kernel.set(GateArgument, int{gate});
    kernel.set(PartsArgument + 1, pass);
    run(kernel, 1, channels, channels, 0, forward);
  };
  const auto special = special_rows_.find(pass);
  const compute::Kernel& kernel = special != special_rows_.end() ? special->second : rows_;
  kernel.set(GateArgument, int{gate});
  kernel.set(CellsArgument, pass == residual_ || pass == jacobian_ ? iterate_ : cells_);
  kernel.set(FractionArgument, fraction);
  kernel.set(FractionArgument + 1, pass);
  middle(middle_inverse_, passes_[pass].inputs, false);
  run(kernel, 0, 1, passes_[pass].inputs, passes_[pass].outputs, false);
  middle(middle_forward_, passes_[pass].outputs, true);
}

void Pipeline::chain(const phase_field::Chain& chain, int last, float fraction, Control gate) {
  for (std::size_t i = 0; i + 1 < chain.size(); ++i) {
    pass(chain[i], fraction, gate);
    turn({chain[i], STAGE_RELAY, chain[i + 1]}, gate);
  }
  pass(last, fraction, gate);
}

void Pipeline::survey(const phase_field::Chain& passes, float fraction, Control gate) {
  if (passes.empty()) return;
  turn({Equations::NoPass, STAGE_RELAY, passes.front()}, gate);
  chain(passes, passes.back(), fraction, gate);
}

void Pipeline::load() {
  pass(Equations::LoadPass, 0, ALWAYS);
  turn({Equations::LoadPass, STAGE_LOAD, Equations::NoPass}, ALWAYS);
  registers_.state.copy_from(registers_.trial);
}

void Pipeline::store() { survey({Equations::StorePass}, 0, ALWAYS); }

void Pipeline::probe(Control gate) {
  if (probes_ == 0) return;
  probe_(launch_along(layout_.last_axis(), probes_), control_, int{gate}, registers_.trial, bases_,
         probe_fields_, probe_partials_);
}

void Pipeline::spectrum() {
  spectrum_(launch_along(layout_.last_axis(), 3 * fields_), control_, registers_.trial, axes_, constants_,
            column_partials_);
}

void Pipeline::reorder(const compute::Memory& values, std::size_t index, const compute::Memory& slots,
                       bool to_slots) {
  const std::uint64_t first = index * registers_.state.size();
  reorder_(launch_along(layout_.last_axis(), fields_), values, first, slots, int{to_slots});
}

std::size_t Pipeline::slot_count() const {
  return fields_ * layout_.axes[0].slots() * layout_.axes[1].slots() *
         (layout_.dimensions == 3 ? layout_.axes[2].slots() : 1);
}

}  // namespace fieldwalk::spectral
