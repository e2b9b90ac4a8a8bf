#include "tests/solvers/toy/toy_solver.hpp"

#include <fmt/core.h>

#include <chrono>
#include <numeric>
#include <thread>

#include "outputs/chain.hpp"

namespace fieldwalk {
namespace {

using outputs::Status;

struct ToySettings {
  enum class Ending { Complete, Unconverged, Throw, BadStart };

  std::size_t steps = 3;
  std::size_t burn_in = 1;
  std::size_t walkers = 4;
  std::vector<std::size_t> cells = {3, 5};
  double pause = 0;
  std::optional<std::size_t> counters;
  Ending ending = Ending::Complete;
  std::optional<inputs::SourceFile> source;

  void declare(inputs::Keys& keys) {
    keys.add("steps", steps, "Steps after burn-in").at_least(1);
    keys.add("burn_in", burn_in, "Steps that store nothing");
    keys.add("walkers", walkers, "Walkers").at_least(1);
    keys.add("cells", cells, "The shape of a snapshot").at_least(1);
    keys.add("pause", pause, "Seconds to sleep in each step").at_least(0).below(10);
    keys.choice("ending", ending, {"complete", "unconverged", "throw", "bad_start"}, "How the run ends");
    keys.add("counters", counters, "Integers on the device that count the steps");
    keys.add("source", source, "A file to keep in the result");
  }
};

struct ToyParameter {
  formula::Text prior;
  std::size_t size = 1;

  void declare(inputs::Keys& keys) {
    keys.add("prior", prior, "Any formula").required().shorthand();
    keys.add("size", size, "Any count");
  }
};

compute::Source counting_program() {
  return compute::Source("toy", Precision::Single)
      .append("kernel void count(global int* counters) { counters[get_global_id(0)] += 1; }");
}

class ToySolver final : public driver::Solver {
 public:
  ToySolver(inputs::Deck& deck, driver::Context& context)
      : context_(context), settings_(deck["toy"].as<ToySettings>()), random_(deck.seed()) {
    for (const auto& parameter : deck["parameters"].as<inputs::Named<ToyParameter>>()) {
      deck.declare(parameter.entry);
      echo_["parameters"].push_back(parameter.name);
    }
    for (const auto& shown : deck["show"].as<inputs::Named<std::vector<double>>>()) {
      echo_["show"][shown.name] = shown.value;
    }
  }

  driver::Plan plan() override {
    driver::Plan plan{.device_bytes = settings_.counters.value_or(0) * sizeof(int),
                      .disk_bytes = settings_.steps * cell_count() * sizeof(double),
                      .description = "a toy"};
    if (settings_.counters) plan.programs.push_back(counting_program());
    return plan;
  }

  void prepare() override {
    if (!settings_.counters) return;
    count_ = context_.device().build(counting_program()).kernel("count");
    counters_ = context_.device().upload(std::vector<int>(*settings_.counters), "the counters");
  }

  void declare(outputs::ResultFile& result) override {
    result_ = &result;
    chain_.emplace(result, outputs::ChainLayout{.walkers = settings_.walkers,
                                                .ensembles = 2,
                                                .parameters = {{"mu", {}}, {"beta", {2}}},
                                                .derived = {{"cov", {2, 2}}}});
    snapshots_ = result.stream("/fields/u", io::Type::Float32, settings_.cells);
    last_field_ = result.fixed("/fields/last", io::Type::Float64, settings_.cells);
    result.link("/views/nested/u", "/fields/u");
    result.view("/views/nested/last", last_field_,
                {.row_shape = {1, cell_count() / settings_.cells[0]}, .row_axis = 1});
    result.row_counter("/views", "count", snapshots_);
  }

  void initialize() override {
    if (settings_.ending == ToySettings::Ending::BadStart) throw InputError("the toy cannot start");
    field_ = draw(cell_count());
    snapshots_.append(field_);
  }

  void state(outputs::State& state) override {
    state.value("step", step_);
    state.value("random", random_);
    state.list("field", field_);
    state.list("history", history_);
    if (settings_.counters) state.buffer("counters", counters_);
  }

  driver::Progress advance() override {
    const std::size_t total = settings_.burn_in + settings_.steps;
    if (step_ < total) take_step();
    return {.phase = step_ <= settings_.burn_in ? "burn-in" : "sampling",
            .done = static_cast<double>(step_),
            .total = static_cast<double>(total),
            .unit = "steps",
            .finished = step_ >= total};
  }

  Status finish() override {
    // In two blocks that meet inside a row.
    const std::size_t first = field_.size() / 2 + 1;
    last_field_.write(0, std::span(field_).first(first));
    last_field_.write(first, std::span(field_).subspan(first));
    return settings_.ending == ToySettings::Ending::Unconverged ? Status::Unconverged : Status::Complete;
  }

  outputs::Summary summary() override {
    outputs::Summary summary = describe(chain_->stored());
    for (const std::string& key : echo_.keys()) summary.values[key] = echo_[key];
    if (settings_.counters) summary.values["last_counter"] = counters_.read().back();
    summary.values["history"] = std::accumulate(history_.begin(), history_.end(), 0.0);
    return summary;
  }

  static outputs::Summary describe(const outputs::StoredChain& chain) {
    const std::vector<double> values = chain.parameters.values();
    outputs::Summary summary{.text = fmt::format("{} draws\n", chain.draws)};
    summary.values["draws"] = chain.draws;
    summary.values["thin"] = chain.thin;
    summary.values["columns"] = outputs::column_names(chain.layout.derived);
    summary.values["sum"] = std::accumulate(values.begin(), values.end(), 0.0);
    return summary;
  }

 private:
  std::size_t cell_count() const { return io::element_count(settings_.cells); }

  /// Numbers in [1, 2), so that a zero in the result is a row that was never written.
  std::vector<double> draw(std::size_t count) {
    std::vector<double> values(count);
    for (double& value : values) {
      random_ = random_ * 6364136223846793005U + 1442695040888963407U;
      value = 1 + static_cast<double>(random_ >> 12U) * 0x1p-52;
    }
    return values;
  }

  void take_step() {
    std::this_thread::sleep_for(std::chrono::duration<double>(settings_.pause));
    if (settings_.counters) count_({.items = {*settings_.counters, 1, 1}}, counters_);
    history_ = draw(step_ * 7919 % 5 * 9000);
    field_ = draw(cell_count());
    if (++step_ <= settings_.burn_in) return;
    result_->in_background([snapshots = snapshots_, field = field_] { snapshots.append(field); });
    if (settings_.ending == ToySettings::Ending::Throw && step_ == settings_.burn_in + 2) {
      throw std::runtime_error("the toy broke");
    }
    const std::vector<double> row = draw(8 * settings_.walkers);
    const std::span<const double> all(row);
    const std::size_t walkers = settings_.walkers;
    chain_->set_schedule(settings_.burn_in, 7);
    chain_->append(all.first(3 * walkers), all.subspan(3 * walkers, 4 * walkers), all.last(walkers));
    chain_->set_acceptance(std::vector<double>(walkers, 0.25));
  }

  driver::Context& context_;
  ToySettings settings_;
  compute::Kernel count_;
  compute::Buffer<int> counters_;
  outputs::Json echo_;
  outputs::ResultFile* result_ = nullptr;
  std::optional<outputs::ChainWriter> chain_;
  outputs::Dataset snapshots_, last_field_;
  std::size_t step_ = 0;
  std::uint64_t random_;
  std::vector<double> field_, history_;
};

}  // namespace

driver::SolverKind toy_solver() {
  return {.name = "toy",
          .tables = {"toy", "parameters", "show"},
          .extensions = {{"toy.steps"}},
          .create = [](inputs::Deck& deck,
                       driver::Context& context) { return std::make_unique<ToySolver>(deck, context); },
          .summarize =
              [](const auto& result) { return ToySolver::describe(outputs::StoredChain::read(result)); }};
}

}  // namespace fieldwalk
