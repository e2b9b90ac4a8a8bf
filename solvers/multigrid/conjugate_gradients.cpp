#include <algorithm>

#include "solvers/multigrid/cycle.hpp"
#include "solvers/multigrid/hierarchy.hpp"
#include "solvers/multigrid/iteration.hpp"

namespace fieldwalk::multigrid {
namespace {

class ConjugateGradients : public Iteration {
 public:
  ConjugateGradients(const Equation& equation, const CycleSettings& settings)
      : equation_(equation),
        settings_(settings),
        hierarchy_(equation, settings.kind == CycleKind::W),
        relax_(equation.program.kernel("relax_cells")),
        relax_last_(equation.program.kernel("relax_cells_last")),
        defects_(equation.program.kernel("cell_defects")),
        prolong_(equation.program.kernel("prolong_to_cells")),
        turn_(equation.program.kernel("turn_direction")),
        measure_(equation.program.kernel("measure_direction")),
        follow_(equation.program.kernel("follow_direction")),
        step_nodes_(hierarchy_.program().kernel("step_nodes")),
        run_steps_(hierarchy_.program().kernel("run_node_steps")),
        batch_launch_(batch_launch(run_steps_, equation.device.info())),
        direction_(cell_vector()),
        vectors_{cell_vector(), cell_vector(), cell_vector()} {}

  void set_up() override {
    const compute::Device& device = equation_.device;
    hierarchy_.build(vectors_);
    const std::size_t nodes = hierarchy_.starts().back();
    const std::size_t small_size = device.info().is_gpu ? 2048 : 4096;
    int first_small = 1;
    while (first_small < levels() && hierarchy_.size_of(first_small) > small_size) ++first_small;
    cycle_ = plan_cycle(plan_levels(), {.separate_defect = true});
    schedule_ = Schedule::of(
        cycle_, [&](int level, int vector) { return level == 0 ? 0 : vector * nodes; }, first_small);
    steps_ = device.upload(schedule_.steps, "the steps of a cycle");
    level_starts_ = device.upload(hierarchy_.starts(), "the levels");
    if (node_vectors_.size() != vectors_per_level * nodes)
      node_vectors_ =
          device.allocate_real(vectors_per_level * nodes, equation_.precision, "the cycle's vectors");
    parts_.reset();
    if (hierarchy_.has_floating_parts()) parts_.emplace(device, hierarchy_);
  }

  int levels() const override { return hierarchy_.levels(); }
  const compute::Memory& residual() const override { return vectors_[source_vector]; }
  compute::Memory direction() const override { return direction_; }

  void precondition(bool /*is_first*/) override {
    for (const Schedule::Launch& launch : schedule_.launches) run(launch);
  }

  void correct(const compute::Buffer<double>& u, double scale, bool /*is_first*/,
               double last_alignment) override {
    const Tallies& tallies = equation_.tallies;

    tallies.finish(AlignmentSlot);
    turn_(equation_.launch, equation_.box, vectors_[cycle_.back().out], direction_, tallies.totals(),
          AlignmentSlot, last_alignment);
    on_cells(measure_, residual(), direction_, tallies.partials(), LineSlot);
    tallies.finish(LineSlot);
    follow_(equation_.launch, equation_.box, direction_, tallies.totals(), LineSlot, 1 / scale, u,
            tallies.partials(), ChangeSlot);
  }

  bool has_floating_parts() const override { return parts_.has_value(); }
  std::optional<std::size_t> find_unbalanced(const compute::Buffer<double>& field,
                                             const compute::Buffer<double>& scale, double limit) override {
    return parts_ ? parts_->find_unbalanced(field, scale, limit) : std::nullopt;
  }
  void remove_means(const compute::Buffer<double>& field) override {
    if (parts_) parts_->remove_means(field);
  }

 private:
  compute::RealBuffer cell_vector() const {
    return equation_.device.allocate_real(equation_.box.size(), equation_.precision, "the cycle's vectors");
  }

  // The same polynomial before and after keeps the cycle symmetric. Sweeps on small levels are cheap.
  std::vector<LevelPlan> plan_levels() const {
    std::vector<LevelPlan> plans;
    for (int level = 0; level < levels(); ++level) {
      const int sweeps = settings_.sweeps.value_or(level >= 2 ? 4 : hierarchy_.joins_four(level) ? 3 : 2);
      const std::vector<double> weights = chebyshev_weights(sweeps, 0.66 / std::max(2, sweeps));
      const bool shrinks =
          level + 1 < levels() && hierarchy_.size_of(level) >= 3 * hierarchy_.size_of(level + 1);
      plans.push_back({weights, weights, 0, settings_.kind == CycleKind::W && shrinks});
    }
    return plans;
  }

  template <class... Arguments>
  void on_cells(const compute::Kernel& kernel, const Arguments&... arguments) const {
    const Cells& cells = hierarchy_.cells();
    kernel(equation_.launch, cells.box, cells.terms, cells.resistivity, cells.wall_resistivity,
           cells.absorption, arguments...);
  }

  void run(const Schedule::Launch& launch) const {
    const Step& step = cycle_[launch.first];
    const PlacedStep& placed = schedule_.steps[launch.first];
    const compute::RealBuffer &in = vectors_[step.in], &out = vectors_[step.out];
    if (launch.is_batch) {
      hierarchy_.on_graph(run_steps_, batch_launch_, level_starts_, steps_, launch.first, launch.count,
                          node_vectors_);
    } else if (step.level > 0 || step.operation == Operation::Restrict) {
      const int level = step.level + (step.operation == Operation::Restrict ? 1 : 0);
      hierarchy_.on_graph(step_nodes_, node_launch(hierarchy_.size_of(level), equation_.device.info()),
                          placed, hierarchy_.starts()[level - 1], hierarchy_.starts()[level],
                          step.level == 0 ? in : node_vectors_, node_vectors_);
    } else if (step.operation == Operation::Prolong) {
      prolong_(equation_.launch, equation_.box, placed, hierarchy_.cell_parents(), node_vectors_, out);
    } else if (&step == &cycle_.back()) {
      on_cells(relax_last_, placed, residual(), in, out, equation_.tallies.partials(), AlignmentSlot);
    } else {
      on_cells(step.operation == Operation::Relax ? relax_ : defects_, placed, residual(), in, out);
    }
  }

  const Equation& equation_;
  CycleSettings settings_;
  Hierarchy hierarchy_;
  std::optional<Parts> parts_;
  compute::Kernel relax_, relax_last_, defects_, prolong_, turn_, measure_, follow_, step_nodes_, run_steps_;
  compute::Launch batch_launch_;
  compute::RealBuffer direction_, node_vectors_;
  std::array<compute::RealBuffer, vectors_per_level> vectors_;
  std::vector<Step> cycle_;
  Schedule schedule_;
  compute::Buffer<PlacedStep> steps_;
  compute::Buffer<std::int32_t> level_starts_;
};

}  // namespace

std::unique_ptr<Iteration> make_conjugate_gradients(const Equation& equation, const CycleSettings& settings) {
  return std::make_unique<ConjugateGradients>(equation, settings);
}

}  // namespace fieldwalk::multigrid
