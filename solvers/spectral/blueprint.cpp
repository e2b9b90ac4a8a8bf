#include "solvers/spectral/blueprint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "frameworks/fft/axis_source.hpp"

namespace fieldwalk::spectral {
namespace {

using phase_field::Equations;
using phase_field::Pass;

std::string pass_table(const Equations& equations) {
  std::string table;
  for (const Pass& pass : equations.passes) {
    const auto &in = pass.turned_inputs, &out = pass.turned_outputs;
    table +=
        fmt::format("{{{}, {}, {{{}, {}, {}}}, {{{}, {}, {}}}, {}, {}, {:d}}}, ", pass.inputs, pass.outputs,
                    in[0], in[1], in[2], out[0], out[1], out[2], pass.tallies, pass.first_tally, pass.maxima);
  }
  return table;
}

compute::Source begin_program(std::string name, const fft::Layout& layout, int axis,
                              const Equations& equations, std::size_t most_tallies) {
  compute::Source source = fft::axis_source(std::move(name), layout, axis);
  const Equations::Inputs& in = equations.inputs;
  source.define("PASS_TABLE", pass_table(equations)).define("MOST_TALLIES", most_tallies);
  source.define("FIELDS", equations.fields).define("CHANNELS", equations.channels);
  source.define("IN_X", in.x).define("IN_Y", in.y).define("IN_Z", in.z).define("IN_TIME", in.time);
  source.define("IN_CHANNELS", in.channels).define("IN_FIELDS", in.fields).define("IN_DATA", in.data);
  source.include("formula/formula.cl").include("spectral/names.cl").include("spectral/shared.cl");
  return source;
}

compute::Source rows_program(const Blueprint& plan, const Equations& equations) {
  int tallies = 1;
  for (const Pass& pass : equations.passes) tallies = std::max(tallies, pass.tallies);
  std::string special;
  for (const int number : plan.special_passes) {
    const Pass& pass = equations.passes[number];
    special += fmt::format("SPECIAL_KERNEL({}, {}, {}) ", kernel_name(number),
                           std::max(pass.inputs, pass.outputs), number);
  }
  compute::Source source = begin_program("spectral_rows", plan.layout, 0, equations, tallies);
  source.define("POINT_TALLIES", tallies).define("DATA_ARRAYS", equations.data_arrays);
  source.define("PASS_LOAD", int{Equations::LoadPass}).define("PASS_STORE", int{Equations::StorePass});
  source.define("PASS_RESIDUAL", equations.residual).define("PASS_JACOBIAN", equations.jacobian);
  source.define("SPECIAL_KERNELS", special).append(equations.point_code).include("spectral/rows.cl");
  return source;
}

compute::Source columns_program(const Blueprint& plan, const Problem& problem) {
  const Equations& equations = problem.equations;
  const fft::Layout& layout = plan.layout;
  std::string special;
  for (const Turn& turn : plan.special_turns) {
    const int channels = std::max(equations.passes[turn.before].outputs, equations.passes[turn.after].inputs);
    special += fmt::format("SPECIAL_KERNEL({}, {}, {}, {}, {}) ", kernel_name(turn), channels, turn.before,
                           static_cast<int>(turn.stage), turn.after);
  }
  const bool has_empty_slots = problem.dealias || layout.padded_x != layout.axes[0].length ||
                               layout.axes[1].length % 2 == 1 ||
                               (layout.dimensions == 3 && layout.axes[2].length % 2 == 1);
  compute::Source source = begin_program("spectral_columns", layout, layout.last_axis(), equations,
                                         equations.fields * FIELD_TALLIES);
  source.define("MODE_RATES", int{Equations::RatesFunction})
      .define("MODE_SYMBOLS", int{Equations::SymbolsFunction});
  source.define("STIFF_TERMS", equations.stiff_terms).define("NYQUIST_AXES", equations.nyquist_axes);
  source.define("NOISY", equations.noisy).define("HAS_IMPLICIT", problem.may_use_implicit());
  source.define("HAS_EMPTY_SLOTS", has_empty_slots).define("SPECIAL_KERNELS", special);

  source.append(equations.mode_code).include("spectral/modes.cl").include("spectral/exponential.cl");
  source.include("spectral/implicit.cl").include("spectral/columns.cl").include("spectral/survey.cl");
  return source;
}

void choose_special_kernels(Blueprint& plan, const Problem& problem) {
  const Equations& equations = problem.equations;
  const int first = equations.rate.front(), last = equations.rate.back(), none = Equations::NoPass;
  std::vector<Stage> stages = problem.special_stages;
  if (stages.empty()) {
    stages = {STAGE_SECOND, STAGE_THIRD, STAGE_FOURTH, STAGE_COMBINE, STAGE_ESTIMATE};
    if (problem.may_use_implicit()) stages.insert(stages.end(), {STAGE_DIRECTION, STAGE_PRODUCT});
  }
  plan.special_passes = equations.rate;
  for (const Stage stage : stages) {
    Turn turn = {last, stage, first};
    if (stage == STAGE_SECOND) turn.before = none;
    if (stage == STAGE_ESTIMATE) turn.after = none;
    if (stage == STAGE_DIRECTION) turn = {none, stage, equations.jacobian};
    if (stage == STAGE_PRODUCT) turn = {equations.jacobian, stage, none};
    plan.special_turns.push_back(turn);
    if (stage == STAGE_PRODUCT) plan.special_passes.push_back(equations.jacobian);
    if (stage == STAGE_ESTIMATE && equations.rate_with_energy != last) {
      plan.special_passes.push_back(equations.rate_with_energy);
    }
  }
}

}  // namespace

std::string kernel_name(int pass) { return fmt::format("rows_pass_{}", pass); }

std::string kernel_name(const Turn& turn) {
  static constexpr std::array names = {"relay",     "load",    "euler",    "second",  "third",
                                       "fourth",    "combine", "estimate", "predict", "residual",
                                       "direction", "product", "correct"};
  return fmt::format("columns_{}", names.at(turn.stage));
}

Blueprint::Blueprint(const compute::DeviceInfo& device, const Problem& problem, const fft::Tuning& tuning)
    : layout(device, problem.precision, {problem.grid.dimensions, problem.grid.cells, problem.no_flux},
             problem.equations.channels, tuning),
      control_group_size(device.is_gpu ? std::min<std::size_t>(256, std::bit_floor(device.largest_group))
                                       : 1) {
  const Equations& equations = problem.equations;
  // On a CPU a branch costs nothing beside its vectors, and each kernel takes a second to compile.
  if (device.is_gpu) choose_special_kernels(*this, problem);
  programs.push_back(rows_program(*this, equations));
  programs.push_back(columns_program(*this, problem));
  programs.emplace_back("spectral_control", device.wide_precision());
  programs.back()
      .define("LOCAL_SIZE", control_group_size)
      .define("TEAM", std::min<std::size_t>(32, control_group_size));
  programs.back().include("spectral/control.cl");
  if (layout.dimensions == 3) {
    programs.push_back(
        begin_program("spectral_middle", layout, 1, equations, 1).include("spectral/middle.cl"));
  }

  register_size = equations.fields * layout.series_size();
  work_size = equations.channels * layout.work_size();
  cells_size = equations.fields * problem.grid.cell_count();
  for (int a = 0; a <= layout.last_axis(); ++a) {
    const fft::Axis& axis = layout.axes[a];
    if (axis.fused()) continue;
    plain_lines_size =
        std::max(plain_lines_size, equations.channels * axis.lines * axis.length * layout.lanes);
  }
  const std::size_t column_groups = layout.axes[layout.last_axis()].groups();
  row_partials = (2 + equations.integral_count + 2 * equations.stiff_terms) * layout.axes[0].groups();
  column_partials = equations.fields * 3 * SPECTRUM_TALLIES * column_groups;
  probe_partials = (problem.probes.size() + problem.events.size()) * column_groups;

  // Five registers, then the noise, or the history and the cells of Newton's iterate.
  std::size_t values = 5 * register_size + work_size + cells_size + plain_lines_size;
  values += equations.data_arrays * problem.grid.cell_count() + (equations.noisy ? register_size : 0);
  if (problem.may_use_implicit()) values += HISTORY * register_size + equations.fields * layout.work_size();
  device_bytes =
      values * bytes_per_real(problem.precision) + (row_partials + column_partials + probe_partials) * 8;
}

Blueprint choose_blueprint(const compute::Device& device, const Problem& problem) {
  const compute::DeviceInfo& info = device.info();
  Blueprint within_limits(info, problem, problem.tuning);
  constexpr std::size_t reported = 48 << 10;
  if (!info.is_nvidia || info.local_memory_bytes != reported || problem.tuning.local_bytes != 0)
    return within_limits;
  // NVIDIA's driver reports 48 KB of local memory, but compiles for as much as the chip has, which on recent
  // ones keeps long lines fused. Where the chip has less, the build fails.
  for (const std::size_t kilobytes : {220, 160, 96}) {
    fft::Tuning tuning = problem.tuning;
    tuning.local_bytes = kilobytes << 10U;
    Blueprint roomy(info, problem, tuning);
    try {
      for (const compute::Source& source : roomy.programs) device.build(source);
      return roomy;
    } catch (const compute::DeviceError&) {
      continue;
    }
  }
  return within_limits;
}

}  // namespace fieldwalk::spectral
