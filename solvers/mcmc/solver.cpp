#include "solvers/mcmc/solver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/chain/verdict.hpp"
#include "solvers/driver/stopwatch.hpp"
#include "solvers/mcmc/annealing.hpp"
#include "solvers/mcmc/example_data.hpp"
#include "solvers/mcmc/population.hpp"
#include "solvers/mcmc/recorder.hpp"
#include "solvers/mcmc/settings.hpp"
#include "solvers/mcmc/settling.hpp"
#include "solvers/mcmc/stored_columns.hpp"
#include "solvers/mcmc/summary.hpp"

namespace fieldwalk::mcmc {
namespace {

constexpr double draws_per_time = 4;
constexpr double least_planned_draws = 32;
constexpr double preferred_chain_bytes = 1e9;

class Sampler final : public driver::Solver {
 public:
  Sampler(inputs::Deck& deck, driver::Context& context)
      : deck_(deck),
        context_(context),
        model_(deck),
        settings_(Settings::read(deck["mcmc"], model_.dimension())),
        stored_(stored_columns(model_, settings_.save, deck["mcmc"]["save"])) {}

  driver::Plan plan() override {
    const compute::DeviceInfo& device = context_.device().info();
    layout_ =
        choose_layout(device, deck_.precision(), workload_of(model_), settings_.walkers, settings_.ensembles);
    target_ =
        make_target(model_, stored_.parameters, stored_.derived, deck_.precision(), device.wide_precision());
    const std::size_t draws = settings_.steps && settings_.thin ? *settings_.steps / *settings_.thin : 1;
    return {
        .device_bytes = Ensemble::device_bytes(target_, layout_) + Recorder::device_bytes(target_, layout_),
        .disk_bytes = draws * Ensemble::draw_bytes(target_, layout_),
        .state_bytes = Ensemble::state_bytes(target_, layout_),
        .programs = {Ensemble::source(target_, layout_, settings_.moves)},
        .description = fmt::format("{} parameter{}, {} walkers", model_.dimension(),
                                   model_.dimension() == 1 ? "" : "s", layout_.walkers)};
  }

  void prepare() override {
    ensemble_.emplace(context_.device(), target_, layout_, settings_.moves, deck_.seed());
    const std::size_t last_step = settings_.burn_in.value_or(settings_.max_steps / 2);
    const bool starts_at_a_point =
        std::ranges::any_of(model_.parameters, [](const pdf::Parameter& parameter) {
          return parameter.start_law || !parameter.start_values.empty();
        });
    annealing_.emplace(
        *ensemble_, model_.dimension(),
        Annealing::Options{deck_.seed(), last_step / 2, starts_at_a_point, settings_.schedule});
    settling_.emplace(*ensemble_, Settling::Options{deck_.seed(), last_step, !settings_.burn_in,
                                                    model_.coordinate_names()});
  }

  void declare(outputs::ResultFile& result) override {
    result_ = &result;
    chain_.emplace(result, stored_.chain_layout(layout_));
    declare_circles(result, model_);
    recorder_.emplace(context_.device(), target_, layout_, result, *chain_);
  }

  void initialize() override { start_walkers(*ensemble_, model_, deck_.seed()); }

  void state(outputs::State& state) override {
    ensemble_->state(state);
    state.value("is_sampling", is_sampling_);
    state.value("sampling", sampling_);
    state.list("spreading", spreading_);
    if (is_sampling_) return;
    annealing_->state(state);
    settling_->state(state);
  }

  driver::Progress advance() override {
    // How steps are cut into advances does not change the chain. The clock only guards against a model
    // that is far slower than its operations suggest.
    const driver::Stopwatch watch;
    const std::size_t end = ensemble_->steps_taken() + batch_steps_;
    while (!is_finished_ && ensemble_->steps_taken() < end) {
      is_sampling_ ? sample(end - ensemble_->steps_taken()) : burn_in(end - ensemble_->steps_taken());
    }
    const auto most = static_cast<std::size_t>(0.1 / layout_.step_seconds);
    batch_steps_ =
        std::max<std::size_t>(1, watch.seconds() > 1 ? batch_steps_ / 2 : std::min(2 * batch_steps_, most));

    if (is_sampling_) {
      return {
          "sampling",  static_cast<double>(sampling_.cadence.done), static_cast<double>(goal()), "steps", "",
          is_finished_};
    }
    const std::string detail =
        annealing_->is_done() ? "" : fmt::format("likelihood to the power {:.2g}", annealing_->beta());
    return {"burn-in",
            static_cast<double>(ensemble_->steps_taken()),
            static_cast<double>(settings_.burn_in.value_or(0)),
            "steps",
            detail,
            is_finished_};
  }

  outputs::Status finish() override {
    return doubt_.empty() ? outputs::Status::Complete : outputs::Status::Unconverged;
  }

  outputs::Summary summary() override {
    outputs::Summary summary;
    summary.values["acceptance"] = store_acceptance();
    summary.values["walkers"] = layout_.walkers;
    summary.values["ensembles"] = layout_.ensembles;
    summary.values["burn_in"] = ensemble_->steps_taken() - sampling_.cadence.done;
    summary.values["steps"] = sampling_.cadence.done;
    summary.values["thin"] = sampling_.cadence.every;
    summary.values["draws"] = chain_->draws();
    const NanReport nans = ensemble_->nans();
    summary.values["nan_points"] = nans.count;
    if (nans.count > 0) {
      summary.warnings.push_back(
          fmt::format("the density was NaN at {} proposed points, which were rejected; the first was {}",
                      nans.count, model_.describe(nans.first_position)));
    }
    if (!doubt_.empty()) summary.warnings.push_back(doubt_);
    return is_finished_ ? with_estimates(summary, estimates_) : summary;
  }

 private:
  void burn_in(std::size_t steps) {
    if (!annealing_->is_done()) return annealing_->advance(steps);
    if (!settling_->is_done()) return settling_->advance(steps);
    doubt_ = settling_->fault();
    is_finished_ = !doubt_.empty();
    if (!is_finished_) begin_sampling();
  }

  void begin_sampling() {
    const double time =
        settling_->time() > 0 ? settling_->time() : static_cast<double>(draws_per_time * model_.dimension());
    const double for_ess = settings_.ess / static_cast<double>(layout_.walkers);
    const double wanted = std::min(1.15 * time * std::max(analysis::times_for_trust, for_ess),
                                   static_cast<double>(settings_.max_steps));
    const double steps = settings_.steps ? static_cast<double>(*settings_.steps) : wanted;
    const double affordable_draws =
        std::max(least_planned_draws,
                 preferred_chain_bytes / static_cast<double>(Ensemble::draw_bytes(target_, layout_)));
    const double thin = std::max(
        {std::min(time / draws_per_time, steps / least_planned_draws), steps / affordable_draws, 1.0});
    sampling_.cadence = {.every = settings_.thin.value_or(std::lround(thin))};
    plan_steps(std::max(wanted, least_planned_draws * static_cast<double>(sampling_.cadence.every)));
    spreading_ = settling_->spreading();
    is_sampling_ = true;
    ensemble_->clear_acceptance();
    chain_->set_schedule(ensemble_->steps_taken(), sampling_.cadence.every);
  }

  void plan_steps(double steps) {
    const std::size_t thin = sampling_.cadence.every;
    sampling_.planned_steps = static_cast<std::size_t>(std::ceil(steps / static_cast<double>(thin))) * thin;
  }

  std::size_t goal() const {
    return settings_.steps.value_or(std::min(sampling_.planned_steps, settings_.max_steps));
  }

  void sample(std::size_t steps) {
    Cadence& cadence = sampling_.cadence;
    if (cadence.done >= goal()) return judge();
    recorder_->store(*ensemble_,
                     ensemble_->advance_recording(std::min(steps, goal() - cadence.done), cadence));
  }

  /// Analyses the stored chain, and either plans more steps or ends the run.
  void judge() {
    estimates_ = estimates_of(result_->reader());
    const auto doubt = gravest_doubt(estimates_, chain_->stored(), settings_.steps ? 0 : settings_.ess);
    const bool is_capped = !settings_.steps && sampling_.cadence.done >= settings_.max_steps;
    if (doubt && !settings_.steps && !is_capped && std::isfinite(doubt->length_factor)) {
      return plan_steps(static_cast<double>(sampling_.cadence.done) *
                        std::clamp(1.1 * doubt->length_factor, 1.25, 8.0));
    }
    is_finished_ = true;
    if (!doubt) return;
    doubt_ =
        (is_capped ? fmt::format("stopped at max_steps = {}: ", settings_.max_steps) : "") + doubt->reason;
    if (!spreading_.empty())
      doubt_ += fmt::format(". '{}' was still spreading when burn-in ended, so its posterior may be improper",
                            spreading_);
  }

  /// Writes each walker's accepted share to the chain, and returns their mean.
  double store_acceptance() {
    if (sampling_.cadence.done == 0) return NAN;
    const std::vector<std::uint32_t> accepted = ensemble_->accepted();
    std::vector<double> shares(accepted.begin(), accepted.end());
    for (double& share : shares) share /= static_cast<double>(sampling_.cadence.done);
    chain_->set_acceptance(shares);
    return std::accumulate(shares.begin(), shares.end(), 0.0) / static_cast<double>(shares.size());
  }

  inputs::Deck& deck_;
  driver::Context& context_;
  const pdf::Model model_;
  const Settings settings_;
  const StoredColumns stored_;
  Layout layout_;
  pdf::Target target_;
  outputs::ResultFile* result_ = nullptr;
  std::optional<Ensemble> ensemble_;
  std::optional<Annealing> annealing_;
  std::optional<Settling> settling_;
  std::optional<outputs::ChainWriter> chain_;
  std::optional<Recorder> recorder_;

  bool is_sampling_ = false;
  struct {
    Cadence cadence;
    std::size_t planned_steps = 0;
  } sampling_;
  std::string spreading_;

  std::size_t batch_steps_ = 8;
  bool is_finished_ = false;
  std::vector<analysis::Estimate> estimates_;
  std::string doubt_;
};

}  // namespace

driver::SolverKind solver_kind() {
  return {.name = "mcmc",
          .tables = {"parameters", "model", "derived", "mcmc"},
          .extensions = {{"mcmc.steps"}, {"mcmc.ess"}, {"mcmc.max_steps"}},
          .create = [](inputs::Deck& deck,
                       driver::Context& context) { return std::make_unique<Sampler>(deck, context); },
          .summarize = summarize,
          .generators = example_data()};
}

}  // namespace fieldwalk::mcmc
