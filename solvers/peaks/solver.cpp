#include "solvers/peaks/solver.hpp"

#include <fmt/core.h>

#include <utility>

#include "models/signal/pulses.hpp"
#include "solvers/peaks/feeder.hpp"
#include "solvers/peaks/record_clock.hpp"
#include "solvers/peaks/table.hpp"

namespace fieldwalk::peaks {
namespace {

constexpr std::size_t rows_per_write = 1 << 16;
constexpr std::int64_t steps_per_advance = 48;

std::string why_none(Fate last, const signal::Search& search) {
  constexpr std::array<const char*, FateCount> keys{
      "", "", "plateau_size", "height", "threshold", "distance", "prominence", "width", "height"};
  // The trigger passes on nothing that is below the least height.
  if (last == NotAPeak && !search.height) return "No peak was found: the filtered trace has no maximum.";
  return fmt::format("No peak was found: `{}` removed the last of them.{}",
                     last == NotAPeak ? "height" : keys[last],
                     last == NotAPeak ? " If pulses go down, set trace.polarity = \"negative\"." : "");
}

void visit_list(outputs::State& state, const std::string& name, PeakList& list) {
  state.list(name + "_peaks", list.peaks);
  state.list(name + "_shapes", list.shapes);
}

class PeakSolver : public driver::Solver {
 public:
  PeakSolver(inputs::Deck& deck, driver::Context& context)
      : model_(deck),
        trace_type_(deck.precision() == Precision::Single ? io::Type::Float32 : io::Type::Float64),
        device_(context.device()),
        design_(device_.info(), model_.trace.format, model_.search, model_.chunk_samples) {
    if (!device_.info().has_float64) {
      throw compute::DeviceError(
          fmt::format("{} has no float64, which the filters' sums need. Choose another device with --device",
                      device_.info().name));
    }
  }

  driver::Plan plan() override {
    const std::size_t samples = model_.trace.samples.size();
    return {.device_bytes = Finder::device_bytes(design_) + Feeder::device_bytes(design_),
            .disk_bytes =
                (model_.search.keeps_trace ? samples * size_of(trace_type_) : 0) + 16 * model_.spectrum.bins,
            .state_bytes = 1 << 16,
            .programs = design_.sources(),
            .description =
                fmt::format("{} samples of {}, {} filter pass{}", io::to_string(model_.trace.samples.shape()),
                            name_of(design_.trace.type), design_.fusion.passes.size(),
                            design_.fusion.passes.size() == 1 ? "" : "es")};
  }

  void prepare() override {
    finder_.emplace(device_, design_, [this](std::span<const Peak> peaks, std::span<const Shape> shapes) {
      found_.peaks.insert(found_.peaks.end(), peaks.begin(), peaks.end());
      found_.shapes.insert(found_.shapes.end(), shapes.begin(), shapes.end());
      if (found_.peaks.size() > rows_per_write) write_peaks();
    });
    feeder_.emplace(device_, design_, model_.trace.samples);
  }

  void declare(outputs::ResultFile& result) override {
    result_ = &result;
    table_.emplace(model_, design_, result);
    if (model_.search.keeps_trace) {
      trace_ = result.fixed("/trace", trace_type_, model_.trace.samples.shape());
      result.attribute("/trace", "period", model_.trace.period);
      result.attribute("/trace", "start",
                       model_.trace.start + model_.trace.period * design_.conditions.time_shift);
    }
    if (model_.trace.timestamps) {
      timestamps_ =
          result.fixed("/records/timestamp", io::Type::Float64, {model_.trace.timestamps->counts.size()});
    }
  }

  void initialize() override {}

  void state(outputs::State& state) override {
    Finder::State finder = finder_->state();
    state.value("step", step_);
    state.value("samples", samples_done_);
    state.value("clock", clock_);
    state.value("totals", table_->totals());
    state.value("carried", finder.carried);
    state.list("filters", finder.filters);
    state.list("skyline_values", finder.skyline.values);
    state.list("skyline_indices", finder.skyline.indices);
    state.list("skyline_starts", finder.skyline.starts);
    visit_list(state, "unsettled", finder.lister.unsettled);
    visit_list(state, "last", finder.lister.last);
    state.value("fates", finder.lister.fates_seen);
    // A step means the same only under the same chunks and tiles, which follow the kind of device.
    const std::array<std::int64_t, 2> cut{design_.layout.tiles().own(), design_.layout.chunk_count()};
    std::array<std::int64_t, 2> saved_cut = cut;
    state.value("cut", saved_cut);
    if (saved_cut != cut)
      throw InputError("this run began on another kind of device; resume it there with --device");
    if (state.restoring()) finder_->restore(std::move(finder));
  }

  driver::Progress advance() override {
    const std::int64_t steps = Finder::step_count(design_);
    const std::int64_t end = std::min<std::int64_t>(steps, step_ + steps_per_advance);
    // A saved trace's rows are its records, and a checkpoint needs whole rows.
    while (step_ < end || (step_ < steps && model_.search.keeps_trace && design_.trace.records > 1 &&
                           samples_done_ % design_.trace.samples != 0)) {
      take_step();
    }
    write_peaks();
    const double total = model_.trace.samples.size();
    return {"",
            total * step_ / steps,
            total,
            "samples",
            fmt::format("{} peaks", table_->totals().count),
            step_ == steps};
  }

  outputs::Status finish() override {
    finder_->finish();
    write_peaks();
    table_->write_spectrum();
    is_finished_ = true;
    return outputs::Status::Complete;
  }

  outputs::Summary summary() override {
    const Table::Totals& totals = table_->totals();
    const double record_time = model_.trace.period * design_.trace.samples;
    const double duration = model_.trace.timestamps && clock_.last_time > clock_.first_time
                                ? clock_.last_time - clock_.first_time + record_time
                                : model_.trace.period * samples_done_;
    outputs::Summary summary;
    summary.values["count"] = totals.count;
    summary.values["samples"] = samples_done_;
    summary.values["records"] = samples_done_ / design_.trace.samples;
    summary.values["duration"] = duration;
    summary.values["rate"] = totals.count / duration;
    summary.values["nan_samples"] = finder_->gaps();
    summary.text = fmt::format("peaks     {}\nsamples   {}\n", totals.count, samples_done_);
    if (duration > 0)
      summary.text +=
          fmt::format("rate      {:.6g} per unit of time, over {:.6g}\n", totals.count / duration, duration);
    std::string flagged;
    for (std::size_t bit = 0; bit < totals.flagged.size(); ++bit) {
      summary.values["flagged"][signal::flag_names()[bit]] = totals.flagged[bit];
      flagged += fmt::format("{}{} {}", bit > 0 ? ", " : "", totals.flagged[bit], signal::flag_names()[bit]);
    }
    summary.text += fmt::format("flagged   {}\n", flagged);
    if (finder_->gaps() > 0) {
      summary.warnings.push_back(
          fmt::format("{} samples are NaN, infinite or over-range (9.9e37), in the file or after a formula; "
                      "they may hide peaks, "
                      "and peaks near them have the flag `nan`.",
                      finder_->gaps()));
    }
    if (!is_finished_) return summary;
    summary.values["in_spectrum"] = totals.in_spectrum;
    summary.text += fmt::format("spectrum  {} peaks in {} bins\n", totals.in_spectrum, model_.spectrum.bins);
    if (totals.count == 0) summary.warnings.push_back(why_none(finder_->last_fate(), model_.search));
    return summary;
  }

 private:
  void take_step() {
    const Finder::Step step = Finder::step(design_, step_);
    const filters::Chunk& chunk = step.chunk;
    finder_->process(step, feeder_->fetch(step_++));
    if (step.is_survey) return;
    samples_done_ += chunk.records * chunk.own.size();
    if (model_.search.keeps_trace) append_later(trace_, finder_->filtered(chunk));
    if (model_.trace.timestamps && chunk.part == 0) {
      append_later(timestamps_, clock_.read(*model_.trace.timestamps,
                                            {chunk.first_record, chunk.first_record + chunk.records}));
    }
  }

  void append_later(const outputs::Dataset& dataset, std::vector<double> values) {
    result_->in_background([dataset, values = std::move(values)] { dataset.append(values); });
  }

  void write_peaks() { table_->append(std::exchange(found_, {})); }

  signal::Model model_;
  io::Type trace_type_;
  compute::Device device_;
  Design design_;
  std::optional<Finder> finder_;
  std::optional<Feeder> feeder_;
  std::optional<Table> table_;
  outputs::ResultFile* result_ = nullptr;
  outputs::Dataset trace_, timestamps_;
  PeakList found_;
  RecordClock clock_;
  std::int64_t step_ = 0;
  std::int64_t samples_done_ = 0;
  bool is_finished_ = false;
};

std::vector<inputs::Generator> example_traces() {
  const auto writer = [](const signal::PulseTrain& train, std::int64_t samples) {
    return [=](const std::filesystem::path& path) { signal::write_pulses(path, train, samples); };
  };
  return {
      {"germanium.i16", writer({.spacing = 4000,
                                .lines = {{1173, 4, 1}, {1332, 4, 1}, {700, 350, 0.6}},
                                .rise = 8,
                                .tau = 2000,
                                .baseline = 200,
                                .noise = 12},
                               12'000'000)},
      {"bolometer.i16", writer({.spacing = 3000,
                                .least_gap = 200,
                                .lines = {{200, 0, 3}, {450, 0, 1}},
                                .rise = 20,
                                .tau = 20000,
                                .noise = 6},
                               3'000'000)},
      {"counter.i16",
       writer({.spacing = 1500, .lines = {{60, 6, 1}}, .rise = 2, .width = 32, .baseline = 1000, .noise = 20},
              3'000'000)}};
}

}  // namespace

driver::SolverKind solver_kind() {
  return {.name = "peaks",
          .tables = {"trace", "filters", "peaks", "spectrum"},
          .create = [](inputs::Deck& deck,
                       driver::Context& context) { return std::make_unique<PeakSolver>(deck, context); },
          .generators = example_traces(),
          .input_trace =
              [](inputs::Deck& deck) {
                const signal::Trace trace = signal::read_trace(deck["trace"]);
                return analysis::Trace{trace.samples, trace.start, trace.period, "trace"};
              }};
}

}  // namespace fieldwalk::peaks
