#include "solvers/mcmc/ensemble.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "frameworks/random/ranlux.hpp"

namespace fieldwalk::mcmc {
namespace {

constexpr std::uint32_t walker_streams = 1;
constexpr std::size_t never = std::numeric_limits<std::uint32_t>::max();

std::uint32_t narrow(std::size_t count) { return static_cast<std::uint32_t>(std::min(count, never)); }

/// SplitMix64's output function.
std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

std::string periodic_condition(const pdf::Target& target) {
  std::string condition = "false";
  for (std::size_t k = 0; k < target.dimension; ++k) {
    if (target.wraps[2 * k + 1] > 0) condition += fmt::format(" || (k) == {}", k);
  }
  return condition;
}

std::size_t scratch_slots(const Layout& layout) {
  return layout.is_resident ? 0 : layout.groups() * layout.stride();
}

}  // namespace

compute::Source Ensemble::source(const pdf::Target& target, const Layout& layout, const Moves& moves) {
  compute::Source source("sampler", layout.precision, static_cast<int>(layout.lanes));
  if (const char* t = std::getenv("FW_DEFINES")) source.append(t);  // TUNE
  source.define("DIMENSION", target.dimension)
      .define("PARAMETER_COLUMNS", target.parameter_columns)
      .define("DERIVED_COLUMNS", target.derived_columns)
      .define("IS_PERIODIC(k)", periodic_condition(target))
      .define("HAS_USER_CODE", target.user_code.has_value())
      .define("USES_STRETCH", moves.stretch_share > 0)
      .define("USES_DIFFERENTIAL", moves.stretch_share < 1)
      .define("OWNERS", layout.owners)
      .define("TEAM", layout.team)
      .define("COLOUR_SLOTS", layout.colour_slots())
      .define("STRIDE", layout.stride())
      .define("IS_RESIDENT", layout.is_resident);
  source.include("formula/formula.cl").include("mcmc/row_team.cl").append(target.code, "model");
  if (target.user_code) source.include("mcmc/user_model.cl");
  source.include("mcmc/step.cl").include("mcmc/present.cl");
  if (target.user_code) {
    source.include("mcmc/user_prelude.cl").append_user_code(target.user_code->text, target.user_code->name);
  }
  return source;
}

std::size_t Ensemble::draw_bytes(const pdf::Target& target, const Layout& layout) {
  return layout.walkers * (target.parameter_columns + target.derived_columns + 1) *
         bytes_per_real(layout.precision);
}

std::size_t Ensemble::record_capacity(const pdf::Target& target, const Layout& layout) {
  constexpr std::size_t batch_bytes = 4 << 20;
  const std::size_t row_bytes =
      std::max(draw_bytes(target, layout), layout.walkers * (target.dimension + 1) * sizeof(double));
  return std::max<std::size_t>(1, batch_bytes / row_bytes);
}

std::size_t Ensemble::state_bytes(const pdf::Target& target, const Layout& layout) {
  const std::size_t position_bytes = target.dimension * bytes_per_real(layout.precision);
  return layout.walkers * (position_bytes + 20) +
         layout.streams() * (position_bytes + 8 * (random::words_per_stream + 2));
}

std::size_t Ensemble::device_bytes(const pdf::Target& target, const Layout& layout) {
  const std::size_t rows = scratch_slots(layout) + record_capacity(target, layout) * layout.walkers;
  return state_bytes(target, layout) + target.constants.bytes() +
         rows * (target.dimension * bytes_per_real(layout.precision) + 24);
}

Ensemble::Ensemble(const compute::Device& device, const pdf::Target& target, const Layout& layout,
                   const Moves& moves, std::uint64_t seed)
    : layout_(layout),
      dimension_(target.dimension),
      record_capacity_(record_capacity(target, layout)),
      present_group_(device.info().is_gpu ? 64 : 1),
      moves_(moves),
      seed_(seed) {
  const compute::Program program = device.build(source(target, layout, moves));
  step_ = program.kernel("step_walkers");
  present_ = program.kernel("present_draws");

  const auto reals = [&](std::size_t count) {
    return device.allocate_real(count, layout.precision, "the walkers");
  };
  const auto wides = [&](std::size_t count) {
    return device.allocate_real(count, device.info().wide_precision(), "the walkers");
  };
  constants_ = device.upload(target.constants.words(), "the data");
  streams_ = random::upload_streams(device, {seed, walker_streams}, 0, layout.streams());
  wraps_ = reals(target.wraps.size());
  wraps_.write(target.wraps);
  positions_ = reals(layout.walkers * dimension_);
  log_priors_ = wides(layout.walkers);
  log_likelihoods_ = wides(layout.walkers);
  accepted_ = device.allocate<std::uint32_t>(layout.walkers, "the walkers");
  scratch_positions_ = reals(scratch_slots(layout) * dimension_);
  scratch_densities_ = wides(2 * scratch_slots(layout));
  scratch_counts_ = device.allocate<std::uint32_t>(2 * scratch_slots(layout), "the walkers");
  nan_counts_ = device.allocate<std::uint64_t>(layout.streams(), "the walkers");
  nan_steps_ = device.allocate<std::uint64_t>(layout.streams(), "the walkers");
  nan_positions_ = reals(layout.streams() * dimension_);
  recorded_positions_ = reals(record_capacity_ * layout.walkers * dimension_);
  recorded_densities_ = wides(record_capacity_ * layout.walkers);
  for (const compute::Memory& memory : std::initializer_list<compute::Memory>{
           log_priors_, log_likelihoods_, accepted_, nan_counts_, nan_steps_, nan_positions_}) {
    memory.zero();
  }
}

void Ensemble::launch(std::size_t steps, double beta, std::size_t until_record, std::size_t record_every,
                      std::size_t first_record) {
  const double root = std::sqrt(moves_.stretch_scale);
  const auto key =
      static_cast<std::uint32_t>(scramble(scramble(seed_) + steps_taken_ / layout_.steps_per_grouping));
  step_(compute::Launch::groups(layout_.groups(), layout_.owners * layout_.team), constants_, wraps_,
        narrow(layout_.walkers), narrow(layout_.ensembles), compute::Real{1 / root},
        compute::Real{root - 1 / root}, static_cast<std::uint32_t>(std::ldexp(moves_.stretch_share, 24)),
        positions_, log_priors_, log_likelihoods_, accepted_, streams_, scratch_positions_,
        scratch_densities_, scratch_counts_, nan_counts_, nan_steps_, nan_positions_, recorded_positions_,
        recorded_densities_, key, std::uint64_t{steps_taken_}, narrow(steps), compute::Wide{beta},
        narrow(until_record), narrow(record_every), narrow(first_record));
  steps_taken_ += steps;
}

std::size_t Ensemble::steps_in_grouping(std::size_t steps) const {
  return std::min(steps, layout_.steps_per_grouping - steps_taken_ % layout_.steps_per_grouping);
}

void Ensemble::place(std::span<const double> positions) {
  positions_.write(positions);
  launch(0, 1, never, never, 0);
}

Walkers Ensemble::walkers() const {
  return {dimension_, positions_.read(), log_priors_.read(), log_likelihoods_.read()};
}

void Ensemble::advance(std::size_t steps, double beta) {
  for (const std::size_t end = steps_taken_ + steps; steps_taken_ < end;) {
    launch(steps_in_grouping(end - steps_taken_), beta, never, never, 0);
  }
}

std::size_t Ensemble::advance_recording(std::size_t steps, Cadence& cadence) {
  const std::size_t records_before = cadence.done / cadence.every;
  const std::size_t end = std::min(cadence.done + steps, (records_before + record_capacity_) * cadence.every);
  while (cadence.done < end) {
    const std::size_t taken = steps_in_grouping(end - cadence.done);
    launch(taken, 1, cadence.every - cadence.done % cadence.every, cadence.every,
           cadence.done / cadence.every - records_before);
    cadence.done += taken;
  }
  return cadence.done / cadence.every - records_before;
}

Records Ensemble::records(std::size_t count) const {
  Records records{std::vector<double>(count * layout_.walkers * dimension_),
                  std::vector<double>(count * layout_.walkers)};
  recorded_positions_.read(records.positions);
  recorded_densities_.read(records.log_densities);
  return records;
}

void Ensemble::present(std::size_t count, const compute::Memory& draws) const {
  const std::size_t rows = count * layout_.walkers;
  present_(compute::Launch::covering((rows + layout_.lanes - 1) / layout_.lanes, present_group_), constants_,
           recorded_positions_, recorded_densities_, narrow(rows), draws);
}

NanReport Ensemble::nans() const {
  const std::vector<std::uint64_t> counts = nan_counts_.read();
  const std::vector<std::uint64_t> steps = nan_steps_.read();
  NanReport report;
  std::size_t earliest = 0;
  for (std::size_t stream = 0; stream < counts.size(); ++stream) {
    if (counts[stream] > 0 && (report.count == 0 || steps[stream] < steps[earliest])) earliest = stream;
    report.count += counts[stream];
  }
  report.first_position.resize(report.count > 0 ? dimension_ : 0);
  nan_positions_.read(report.first_position, earliest * dimension_);
  return report;
}

void Ensemble::state(outputs::State& state) {
  state.value("steps_taken", steps_taken_);
  state.buffer("positions", positions_);
  state.buffer("log_priors", log_priors_);
  state.buffer("log_likelihoods", log_likelihoods_);
  state.buffer("accepted", accepted_);
  state.buffer("streams", streams_);
  state.buffer("nan_counts", nan_counts_);
  state.buffer("nan_steps", nan_steps_);
  state.buffer("nan_positions", nan_positions_);
}

}  // namespace fieldwalk::mcmc
