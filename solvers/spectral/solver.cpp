#include "solvers/spectral/solver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frameworks/formula/evaluate.hpp"
#include "frameworks/grid/evaluator.hpp"
#include "models/phase_field/split.hpp"
#include "solvers/spectral/diagnosis.hpp"
#include "solvers/spectral/recorder.hpp"
#include "solvers/spectral/settings.hpp"

namespace fieldwalk::spectral {
namespace {

Problem problem_of(inputs::Deck& deck, const phase_field::Model& model, const Settings& settings) {
  Problem problem = {
      .grid = model.system.grid, .no_flux = model.system.no_flux, .precision = deck.precision()};
  try {
    problem.equations = phase_field::split(model.system, deck.precision());
  } catch (const InputError& error) {
    deck["fields"].fail(error.what());
  }
  for (const domain::Probe& probe : model.probes) problem.probes.push_back({probe.field, probe.at});
  for (const phase_field::Event& event : model.events) {
    problem.events.push_back({{event.probe.field, event.probe.at}, event.level, event.stops});
  }
  problem.seed = deck.seed();
  settings.apply_to(problem);
  return problem;
}

class SpectralSolver final : public driver::Solver {
 public:
  SpectralSolver(inputs::Deck& deck, driver::Context& context)
      : context_(context),
        model_(deck),
        settings_(deck["spectral"].as<Settings>()),
        problem_(problem_of(deck, model_, settings_)),
        cells_(problem_.grid.cell_count()) {}

  driver::Plan plan() override {
    const compute::Device& device = context_.device();
    device.require(problem_.precision);
    blueprint_ = std::make_unique<Blueprint>(choose_blueprint(device, problem_));
    const std::size_t snapshot_bytes = blueprint_->cells_size * bytes_per_real(problem_.precision);
    std::string description =
        fmt::format("{} field{} on ", problem_.equations.fields, problem_.equations.fields > 1 ? "s" : "");
    for (int axis = 0; axis < problem_.grid.dimensions; ++axis) {
      description += fmt::format("{}{}", axis > 0 ? " x " : "", problem_.grid.cells[axis]);
    }
    driver::Plan plan = {.device_bytes = blueprint_->device_bytes,
                         .disk_bytes = settings_.snapshot_count() * snapshot_bytes,
                         .state_bytes = (problem_.may_use_implicit() ? 1 + HISTORY : 1) * snapshot_bytes,
                         .programs = blueprint_->programs,
                         .description = description + " cells"};
    plan.programs.push_back(model_.formulas->source(device.info(), problem_.precision));
    return plan;
  }

  void prepare() override {
    const compute::Device& device = context_.device();
    stepper_ = std::make_unique<Stepper>(device, problem_, *blueprint_);
    evaluator_ =
        std::make_unique<grid::Evaluator>(device, *model_.formulas, problem_.precision, problem_.seed);
    for (std::size_t d = 0; d < model_.system.arrays.size(); ++d) {
      stepper_->pipeline().data().write(formula::evaluate(model_.system.arrays[d]), d * cells_);
    }
  }

  void declare(outputs::ResultFile& result) override {
    recorder_ = std::make_unique<Recorder>(result, model_, context_.device(), problem_.precision,
                                           settings_.snapshot_count());
  }

  void initialize() override {
    for (std::size_t f = 0; f < model_.starts.size(); ++f) {
      const grid::Statistics values = (*evaluator_)(
          model_.starts[f].initial, {.out = stepper_->pipeline().cells(), .out_offset = f * cells_});
      if (const auto& fault = values.first_not_finite) {
        model_.starts[f].initial_entry.fail(fmt::format("is {} at {}", fault->value, fault->place));
      }
    }
    stepper_->start();
    save();
    recorder_->add_rows(stepper_->take_log());
  }

  void state(outputs::State& state) override {
    state.value("saved", saved_time_);
    stepper_->state(state);
  }

  driver::Progress advance() override {
    // Enough evaluations for a fraction of a second, counting each as a few launches at least.
    const std::size_t cells_per_call = context_.device().info().is_gpu ? std::size_t{1} << 31 : 1 << 24;
    const std::size_t least_cells = context_.device().info().is_gpu ? 1 << 19 : 1 << 14;
    const std::uint64_t until =
        stepper_->work().evaluations + cells_per_call / std::max(blueprint_->work_size, least_cells);
    while (!is_over() && stepper_->work().evaluations <= until) {
      const double stop = settings_.next_save(saved_time_);
      stepper_->advance(stop);
      if (stepper_->time() >= stop || (is_over() && stepper_->time() > saved_time_)) save();
    }
    recorder_->add_rows(stepper_->take_log());
    return {.done = stepper_->time(),
            .total = settings_.end,
            .unit = "time units",
            .detail = fmt::format("step {:.3g}", stepper_->step()),
            .finished = is_over()};
  }

  outputs::Status finish() override {
    measure_errors();
    outputs::Summary unused;
    return diagnose(*stepper_, model_, unused);
  }

  outputs::Summary summary() override {
    outputs::Summary summary;
    diagnose(*stepper_, model_, summary);
    summary.values["error_l2"] = error_l2_;
    summary.values["error_max"] = error_max_;
    if (error_l2_ && error_max_) {
      summary.text +=
          fmt::format("error: {:.4g} root mean square, {:.4g} at most\n", *error_l2_, *error_max_);
    }
    return summary;
  }

 private:
  bool is_over() const {
    return stepper_->time() >= settings_.end || stepper_->is_stopped_by_event() ||
           stepper_->failure() != GOOD;
  }

  void save() {
    saved_time_ = stepper_->time();
    recorder_->add_snapshot(stepper_->pipeline(), saved_time_);
  }

  /// Over the cells of all fields that have an exact solution.
  void measure_errors() {
    double squares = 0, largest = 0, count = 0;
    for (std::size_t f = 0; f < model_.starts.size(); ++f) {
      const std::optional<grid::Formula>& exact = model_.starts[f].exact;
      if (!exact) continue;
      if (count == 0) {
        recorder_->wait();
        stepper_->pipeline().store();
      }
      const grid::Statistics errors = (*evaluator_)(
          *exact,
          {.minus = stepper_->pipeline().cells(), .minus_offset = f * cells_, .time = stepper_->time()});
      squares += errors.first_not_finite ? NAN : errors.sum_of_squares;
      largest = std::max({largest, errors.greatest, -errors.least});
      count += static_cast<double>(cells_);
    }
    if (count == 0) return;
    error_l2_ = std::sqrt(squares / count);
    error_max_ = std::isnan(squares) ? squares : largest;
  }

  driver::Context& context_;
  phase_field::Model model_;
  Settings settings_;
  Problem problem_;
  std::size_t cells_;
  std::unique_ptr<Blueprint> blueprint_;
  std::unique_ptr<Stepper> stepper_;
  std::unique_ptr<grid::Evaluator> evaluator_;
  std::unique_ptr<Recorder> recorder_;
  double saved_time_ = 0;
  std::optional<double> error_l2_, error_max_;
};

}  // namespace

driver::SolverKind solver_kind() {
  return {.name = "spectral",
          .tables = {"grid", "boundary", "model", "fields", "probes", "integrals", "events", "spectral"},
          .extensions = {{"spectral.end"}},
          .create = [](inputs::Deck& deck, driver::Context& context) {
            return std::make_unique<SpectralSolver>(deck, context);
          }};
}

}  // namespace fieldwalk::spectral
