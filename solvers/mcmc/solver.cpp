#include "solvers/mcmc/solver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/chain/verdict.hpp"
#include "solvers/driver/stopwatch.hpp"
#include "solvers/mcmc/batch_sampler.hpp"
#include "solvers/mcmc/burn_in.hpp"
#include "solvers/mcmc/example_data.hpp"
#include "solvers/mcmc/findings.hpp"
#include "solvers/mcmc/peak.hpp"
#include "solvers/mcmc/population.hpp"
#include "solvers/mcmc/recorder.hpp"
#include "solvers/mcmc/summary.hpp"

namespace fieldwalk::mcmc {
namespace {

constexpr double draws_per_time = 4;
constexpr std::size_t least_planned_draws = 32;
constexpr double preferred_chain_bytes = 1e9;
constexpr double wanted_evidence_error = 0.025;
constexpr double tolerable_evidence_error = 0.5;

std::optional<analysis::Doubt> doubt_about(const Evidence& evidence, double allowed_error) {
  if (evidence.error <= allowed_error) return {};
  return analysis::Doubt{
      fmt::format("the log evidence has an error of {:.2g}; take more steps or temperatures", evidence.error),
      std::fmin(std::pow(evidence.error / allowed_error, 2), 100)};
}

/// The solver for one posterior.
class Sampler final : public driver::Solver {
 public:
  Sampler(inputs::Deck& deck, driver::Context& context) : context_(context), problem_(deck) {}

  driver::Plan plan() override {
    driver::Plan plan = problem_.plan(context_.device().info(), 1);
    const std::size_t draws =
        settings_.steps && settings_.thin
            ? *settings_.steps / *settings_.thin
            : std::min(least_planned_draws, settings_.steps.value_or(least_planned_draws));
    plan.device_bytes += Recorder::device_bytes(target_, layout_);
    plan.disk_bytes = draws * Ensemble::draw_bytes(target_, layout_);
    plan.state_bytes = Ensemble::state_bytes(target_, layout_);
    if (layout_.temperatures > 1) {
      plan.device_bytes += Tempering::device_bytes(layout_);
      plan.programs.push_back(Tempering::source(layout_.precision));
    }
    return plan;
  }

  void prepare() override {
    ensemble_.emplace(context_.device(), target_, layout_, problem_.possible_moves, problem_.seed);
    ensemble_->load(target_.constants.words(), 0);
    if (layout_.temperatures > 1) tempering_.emplace(context_.device(), *ensemble_, problem_.seed);
    burn_in_.emplace(problem_, *ensemble_, tempering_ ? &*tempering_ : nullptr);
  }

  void declare(outputs::ResultFile& result) override {
    result_ = &result;
    chain_.emplace(result, problem_.stored.chain_layout(layout_));
    declare_circles(result, model_);
    recorder_.emplace(context_.device(), target_, layout_, result, *chain_);
  }

  void initialize() override {
    const std::vector<double> failure = start_walkers(*ensemble_, model_, {{}})[0];
    if (!failure.empty()) model_.refuse_start(failure);
  }

  void state(outputs::State& state) override {
    ensemble_->state(state);
    burn_in_->state(state);
    if (tempering_) tempering_->state(state);
    state.value("sampling", sampling_);
  }

  driver::Progress advance() override {
    // How steps are cut into advances does not change the chain. The clock only guards against a model
    // that is far slower than its operations suggest.
    const driver::Stopwatch watch;
    const std::size_t end = ensemble_->steps_taken() + batch_steps_;
    while (!is_finished_ && ensemble_->steps_taken() < end) {
      is_sampling() ? sample(end - ensemble_->steps_taken()) : burn_in(end - ensemble_->steps_taken());
    }
    const auto most = static_cast<std::size_t>(0.1 / layout_.step_seconds);
    batch_steps_ =
        std::max<std::size_t>(1, watch.seconds() > 1 ? batch_steps_ / 2 : std::min(2 * batch_steps_, most));

    if (is_sampling()) {
      return {
          "sampling",  static_cast<double>(sampling_.cadence.done), static_cast<double>(goal()), "steps", "",
          is_finished_};
    }

    return {"burn-in",
            static_cast<double>(ensemble_->steps_taken()),
            static_cast<double>(settings_.burn_in.value_or(0)),
            "steps",
            burn_in_->activity(),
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
    if (settings_.steps && sampling_.cadence.done > *settings_.steps) {
      summary.warnings.push_back(
          fmt::format("steps is a total, and {} were taken already", sampling_.cadence.done));
    }
    if (!is_finished_) return summary;
    summary = with_estimates(summary, estimates_);
    if (is_sampling()) add_findings(summary);
    return summary;
  }

 private:
  bool is_sampling() const { return sampling_.planned_steps > 0; }

  void burn_in(std::size_t steps) {
    if (!burn_in_->is_done()) return burn_in_->advance(steps);
    doubt_ = burn_in_->fault();
    is_finished_ = !doubt_.empty();
    if (!is_finished_) begin_sampling();
  }

  void begin_sampling() {
    const double time =
        burn_in_->time() > 0 ? burn_in_->time() : static_cast<double>(draws_per_time * model_.dimension());
    const double for_ess = settings_.ess / static_cast<double>(layout_.walkers);
    const double wanted = std::min(1.15 * time * std::max(analysis::times_for_trust, for_ess),
                                   static_cast<double>(settings_.max_steps));
    const double steps = settings_.steps ? static_cast<double>(*settings_.steps) : wanted;
    const double affordable_draws =
        std::max<double>(least_planned_draws,
                         preferred_chain_bytes / static_cast<double>(Ensemble::draw_bytes(target_, layout_)));
    const double thin = std::max(
        {std::min(time / draws_per_time, steps / least_planned_draws), steps / affordable_draws, 1.0});
    sampling_.cadence = {.every = settings_.thin.value_or(std::lround(thin))};
    plan_steps(std::max(wanted, least_planned_draws * static_cast<double>(sampling_.cadence.every)));
    if (tempering_) tempering_->clear_sums();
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
    auto doubt = gravest_doubt(estimates_, chain_->stored(), settings_.ess);
    if (!doubt) doubt = doubt_about_unsaved();
    if (!doubt && settings_.evidence)
      doubt = doubt_about(tempering_->evidence(),
                          settings_.steps ? tolerable_evidence_error : wanted_evidence_error);
    const bool is_capped = !settings_.steps && sampling_.cadence.done >= settings_.max_steps;
    if (doubt && !settings_.steps && !is_capped && std::isfinite(doubt->length_factor)) {
      return plan_steps(static_cast<double>(sampling_.cadence.done) *
                        std::clamp(1.1 * doubt->length_factor, 1.25, 8.0));
    }
    is_finished_ = true;
    peak_ = find_peak(*ensemble_, model_);
    if (!doubt) return;
    const std::string& spreading = burn_in_->spreading();
    doubt_ =
        (is_capped ? fmt::format("stopped at max_steps = {}: ", settings_.max_steps) : "") + doubt->reason;
    if (!spreading.empty())
      doubt_ += fmt::format(". '{}' was still spreading when burn-in ended, so its posterior may be improper",
                            spreading);
  }

  /// Parameters that are not stored can be judged only by what burn-in saw of them.
  std::optional<analysis::Doubt> doubt_about_unsaved() const {
    if (problem_.stored.parameters.size() == model_.parameters.size()) return {};
    const double factor =
        analysis::times_for_trust * burn_in_->time() / static_cast<double>(sampling_.cadence.done);
    if (!burn_in_->spreading().empty())
      return analysis::Doubt{"a parameter that is not saved has not settled", INFINITY};
    if (factor <= 1) return {};
    return analysis::Doubt{fmt::format("the chain is too short: burn-in measured an autocorrelation time of "
                                       "{:.0f} steps among all parameters",
                                       burn_in_->time()),
                           factor};
  }

  /// Writes each walker's accepted share to the chain, and returns their mean.
  double store_acceptance() {
    if (sampling_.cadence.done == 0) return NAN;
    const std::vector<double> shares = ensemble_->accepted_shares(sampling_.cadence.done);
    chain_->set_acceptance(shares);
    return std::accumulate(shares.begin(), shares.end(), 0.0) / static_cast<double>(shares.size());
  }

  void add_findings(outputs::Summary& summary) const {
    add_moves(summary, ensemble_->moves());
    add_peak(summary, model_.coordinate_names(), peak_);
    if (tempering_) summary.values["betas"] = ensemble_->betas();
    if (settings_.evidence) add_evidence(summary, tempering_->evidence());
  }

  driver::Context& context_;
  Problem problem_;
  const pdf::Model& model_ = problem_.model;
  const Settings& settings_ = problem_.settings;
  const Layout& layout_ = problem_.layout;
  const pdf::Target& target_ = problem_.target;
  outputs::ResultFile* result_ = nullptr;
  std::optional<Ensemble> ensemble_;
  std::optional<Tempering> tempering_;
  std::optional<BurnIn> burn_in_;
  std::optional<outputs::ChainWriter> chain_;
  std::optional<Recorder> recorder_;

  struct {
    Cadence cadence;
    std::size_t planned_steps = 0;
  } sampling_;

  std::size_t batch_steps_ = 8;
  bool is_finished_ = false;
  std::vector<analysis::Estimate> estimates_;
  std::vector<double> peak_;
  std::string doubt_;
};

}  // namespace

driver::SolverKind solver_kind() {
  return {.name = "mcmc",
          .tables = {"parameters", "model", "derived", "mcmc"},
          .extensions = {{"mcmc.steps"}, {"mcmc.ess"}, {"mcmc.max_steps"}},
          .create = [](inputs::Deck& deck, driver::Context& context) -> std::unique_ptr<driver::Solver> {
            if (deck["mcmc"]["batch"]) return make_batch_sampler(deck, context);
            return std::make_unique<Sampler>(deck, context);
          },
          .summarize = summarize,
          .generators = example_data()};
}

}  // namespace fieldwalk::mcmc
