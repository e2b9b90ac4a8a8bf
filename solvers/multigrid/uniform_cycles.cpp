#include <algorithm>
#include <cmath>

#include "solvers/multigrid/cycle.hpp"
#include "solvers/multigrid/iteration.hpp"

namespace fieldwalk::multigrid {
namespace {

// These two mirror kernels/multigrid/uniform.cl.
struct UniformAxis {
  float inner = 0, first_lower = 0, second_last_upper = 0, last_lower = 0, last_upper = 0;
  std::int32_t joined = 1;
  std::array<float, 2> last_share = {};
  float reach = 0;
  std::array<float, 2> last_reach = {};
};

struct UniformLevel {
  Box box;
  std::array<UniformAxis, 3> axes;
  float absorption = 0;
};

double last_width(const Medium& medium, const grid::Grid& level, int axis) {
  return medium.grid.length(axis) - level.spacing[axis] * static_cast<double>(level.cells[axis] - 1);
}

// One axis of one level. `unit` scales the finest level's couplings to about 1.
UniformAxis describe_axis(const Medium& medium, const grid::Grid& level, int axis, bool is_coarsened,
                          double unit) {
  const std::size_t cells = level.cells[axis];
  const double k = medium.conductivity[axis], h = level.spacing[axis];
  const double last = last_width(medium, level, axis);
  const auto between = [&](double own, double other) { return 2 * k * unit / (own * (own + other)); };
  const auto outer = [&](int side, double own, double wrapped) {
    if (medium.periodic[axis]) return cells == 1 ? 0 : between(own, wrapped);
    return between(own, k * medium.uniform_wall_resistivity[2 * axis + side] * medium.grid.spacing[axis]);
  };
  UniformAxis line;
  line.inner = between(h, h);
  line.first_lower = outer(0, h, last);
  line.second_last_upper = between(h, last);
  line.last_lower = cells == 1 ? outer(0, last, last) : between(last, h);
  line.last_upper = outer(1, last, h);
  if (!is_coarsened) return line;

  const std::array children = cells % 2 == 0 ? std::array{h, last} : std::array{last, 0.0};
  const double width = children[0] + children[1];
  line.joined = 2;
  line.reach = h * h / (k * unit);
  for (int child = 0; child < 2; ++child) {
    line.last_share[child] = children[child] / width;
    line.last_reach[child] = children[1 - child] / 2 * width / (k * unit);
  }
  return line;
}

// A narrow last cell that no wall holds just follows its neighbour, but inflates that one's diagonal.
bool has_loose_sliver(const Medium& medium, const grid::Grid& level) {
  for (int axis = 0; axis < level.dimensions; ++axis) {
    const bool is_loose = medium.periodic[axis] || medium.uniform_wall_resistivity[2 * axis + 1] > 0;
    if (is_loose && level.cells[axis] > 1 && last_width(medium, level, axis) < 0.4 * level.spacing[axis])
      return true;
  }
  return false;
}

// A level's steps are the roots of one polynomial, long enough to damp the rough waves 30-fold on the two
// finest levels and 14-fold below them. Where the smooth waves have low eigenvalues, the shortest step barely
// touches them, so it can ride along with the restriction and needs no pass over memory.
LevelPlan plan_smoothing(const Medium& medium, const grid::Grid& level, std::optional<int> sweeps,
                         bool is_fine) {
  // The coarse correction helps with the longest of the rough waves.
  const double lowest =
      (has_loose_sliver(medium, level) ? 0.6 : 1.1) * lowest_rough_eigenvalue(level, medium.conductivity);
  const double growth = std::acosh((2 + lowest) / (2 - lowest));
  const int needed = static_cast<int>(std::ceil(std::acosh(is_fine ? 30 : 14) / growth));
  const std::vector<double> weights = chebyshev_weights(sweeps ? 2 * *sweeps : std::max(4, needed), lowest);
  const bool rides = !sweeps && std::ranges::count(strong_axes(level, medium.conductivity), true) == 3 &&
                     std::ranges::min(level.cells) >= 16;
  const auto first = weights.begin() + (rides ? 1 : 0), middle = first + std::ssize(weights) / 2;
  return {.before = {first, middle}, .after = {middle, weights.end()}, .beside = rides ? weights[0] : 0};
}

class UniformCycles : public Iteration {
 public:
  UniformCycles(const Equation& equation, const CycleSettings& settings)
      : equation_(equation),
        relax_(equation.program.kernel("relax")),
        correct_(equation.program.kernel("relax_and_correct")),
        restrict_(equation.program.kernel("restrict_defect")),
        prolong_(equation.program.kernel("prolong")),
        run_steps_(equation.program.kernel("run_steps")),
        shift_(equation.program.kernel("shift_field")),
        batch_launch_(batch_launch(run_steps_, equation.device.info())) {
    const std::vector<LevelPlan> plans = describe_levels(settings);
    const compute::Device& device = equation.device;
    const std::size_t small_size = device.info().is_gpu ? 6144 : 40000;
    std::vector<std::size_t> starts = {0};
    int first_small = 0;
    for (const UniformLevel& level : levels_) {
      starts.push_back(starts.back() + vectors_per_level * level.box.size());
      first_small += level.box.size() > small_size ? 1 : 0;
    }
    const auto offset = [&](int level, int vector) {
      return starts[level] + vector * levels_[level].box.size();
    };
    for (const bool full : {false, true}) {
      Cycle& cycle = full ? full_cycle_ : cycle_;
      cycle.schedule = Schedule::of(plan_cycle(plans, {.full = full}), offset, first_small);
      cycle.steps = device.upload(cycle.schedule.steps, "the steps of a cycle");
    }
    level_table_ = device.upload(levels_, "the levels");
    vectors_ = device.allocate_real(starts.back(), equation.precision, "the cycle's vectors");
    vectors_.zero();  // Restriction leaves some padding unwritten.
  }

  void set_up() override {}
  int levels() const override { return static_cast<int>(levels_.size()); }
  const compute::Memory& residual() const override { return vectors_; }

  void precondition(bool is_first) override {
    const Cycle& cycle = is_first ? full_cycle_ : cycle_;
    for (const Schedule::Launch& launch :
         std::span(cycle.schedule.launches).first(cycle.schedule.launches.size() - 1)) {
      const PlacedStep& step = cycle.schedule.steps[launch.first];
      const UniformLevel& level = levels_[step.level];
      if (launch.is_batch) {
        run_steps_(batch_launch_, level_table_, cycle.steps, launch.first, launch.count, vectors_);
      } else if (step.operation == Operation::Relax) {
        relax_(level.box.launch(equation_.device.info()), level, step, vectors_, vectors_);
      } else {
        transfer(step);
      }
    }
  }

  void correct(const compute::Buffer<double>& u, double scale, bool is_first,
               double /*last_alignment*/) override {
    const PlacedStep& step = (is_first ? full_cycle_ : cycle_).schedule.steps.back();
    correct_(equation_.launch, levels_[0], step, vectors_, 1 / scale, u, equation_.tallies.partials(),
             ChangeSlot);
  }

  bool has_floating_parts() const override {
    const UniformLevel& top = levels_.back();
    return top.absorption == 0 && std::ranges::all_of(top.axes, [](const UniformAxis& axis) {
             return axis.last_lower + axis.last_upper == 0;
           });
  }

  std::optional<std::size_t> find_unbalanced(const compute::Buffer<double>& field,
                                             const compute::Buffer<double>& scale, double limit) override {
    const std::array sums = shift(field, 0);
    const double size = scale.native() == field.native() ? sums[1] : shift(scale, 0)[1];
    return std::abs(sums[0]) > limit * size ? std::optional(0) : std::nullopt;
  }

  void remove_means(const compute::Buffer<double>& field) override {
    shift(field, shift(field, 0)[0] / static_cast<double>(equation_.medium.grid.cell_count()));
  }

 private:
  struct Cycle {
    Schedule schedule;
    compute::Buffer<PlacedStep> steps;
  };

  std::vector<LevelPlan> describe_levels(const CycleSettings& settings) {
    const Medium& medium = equation_.medium;
    const double unit = Coefficients::of(medium).unit;
    std::vector<LevelPlan> plans;
    for (grid::Grid cells = medium.grid;;) {
      const std::array<bool, 3> axes = strong_axes(cells, medium.conductivity);
      UniformLevel& level = levels_.emplace_back();
      level.box = plans.empty() ? equation_.box : Box::of(cells, medium.periodic, equation_.device.info());
      level.absorption = medium.absorption * unit;
      for (int axis = 0; axis < cells.dimensions; ++axis)
        level.axes[axis] = describe_axis(medium, cells, axis, axes[axis], unit);
      if (cells.cell_count() == 1) break;
      plans.push_back(plan_smoothing(medium, cells, settings.sweeps, plans.size() < 2));
      plans.back().visits_twice = settings.kind == CycleKind::W && std::ranges::count(axes, true) > 1;
      cells = coarsened(cells, axes);
    }
    plans.push_back({.before = {1}});
    return plans;
  }

  // A work-item takes all children of a coarse row, so it marches less far.
  void transfer(const PlacedStep& step) const {
    const compute::DeviceInfo& device = equation_.device.info();
    const UniformLevel &fine = levels_[step.level], &coarse = levels_[step.level + 1];
    grid::Grid rows = {.dimensions = fine.box.dimensions};
    std::ranges::copy(coarse.box.cells, rows.cells.begin());
    if (step.operation == Operation::Restrict) rows.cells[0] = fine.box.cells[0];
    rows.row_alignment = row_alignment;
    const Box walk = Box::of(rows, {}, device, 4);
    (step.operation == Operation::Restrict ? restrict_ : prolong_)(walk.launch(device), walk, fine, coarse,
                                                                   step, vectors_, vectors_);
  }

  // Returns the sums of the shifted field and of its size.
  std::array<double, 3> shift(const compute::Buffer<double>& field, double amount) const {
    shift_(equation_.launch, equation_.box, field, amount, equation_.tallies.partials(), AuditSlot);
    return equation_.tallies.read(AuditSlot)[AuditSlot].sums;
  }

  const Equation& equation_;
  compute::Kernel relax_, correct_, restrict_, prolong_, run_steps_, shift_;
  compute::Launch batch_launch_;
  std::vector<UniformLevel> levels_;
  compute::Buffer<UniformLevel> level_table_;
  Cycle cycle_, full_cycle_;
  compute::RealBuffer vectors_;
};

}  // namespace

std::unique_ptr<Iteration> make_uniform_cycles(const Equation& equation, const CycleSettings& settings) {
  return std::make_unique<UniformCycles>(equation, settings);
}

}  // namespace fieldwalk::multigrid
