#include "solvers/mcmc/ensemble.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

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

/// The moves' running shares of 2^24, as a uint8.
std::array<std::uint32_t, 8> running_shares(const Moves& moves) {
  std::array<double, move_names.size()> totals{};
  std::partial_sum(moves.weights.begin(), moves.weights.end(), totals.begin());
  std::array<std::uint32_t, 8> shares{};
  std::ranges::transform(totals, shares.begin(),
                         [&](double total) { return std::ldexp(total / totals.back(), 24); });
  return shares;
}

}  // namespace

compute::Source Ensemble::source(const pdf::Target& target, const Layout& layout, const Moves& possible) {
  unsigned move_bits = 0;
  for (std::size_t k = 0; k < possible.weights.size(); ++k)
    move_bits |= possible.weights.at(k) > 0 ? 1U << k : 0;
  compute::Source source("sampler", layout.precision, static_cast<int>(layout.lanes));

  source.define("DIMENSION", target.dimension)
      .define("PARAMETER_COLUMNS", target.parameter_columns)
      .define("DERIVED_COLUMNS", target.derived_columns)
      .define("IS_PERIODIC(k)", periodic_condition(target))
      .define("HAS_USER_CODE", target.user_code.has_value())
      .define("COMPILED_MOVES", move_bits)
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
  return layout.recorded_walkers() * (target.parameter_columns + target.derived_columns + 1) *
         bytes_per_real(layout.precision);
}

std::size_t Ensemble::record_capacity(const pdf::Target& target, const Layout& layout) {
  constexpr std::size_t batch_bytes = 4 << 20;
  const std::size_t record_bytes = layout.recorded_walkers() * (target.dimension + 1) * sizeof(double);
  return std::max<std::size_t>(1, batch_bytes / std::max(draw_bytes(target, layout), record_bytes));
}

std::size_t Ensemble::state_bytes(const pdf::Target& target, const Layout& layout) {
  const std::size_t position_bytes = target.dimension * bytes_per_real(layout.precision);
  return layout.all_walkers() * (position_bytes + 20) +
         layout.streams() * (position_bytes + 8 * (random::words_per_stream + 2)) +
         Mixture::table_size(target.dimension) * sizeof(double);
}

std::size_t Ensemble::device_bytes(const pdf::Target& target, const Layout& layout) {
  const std::size_t rows =
      scratch_slots(layout) + record_capacity(target, layout) * layout.recorded_walkers();
  return state_bytes(target, layout) + layout.fits * target.constants.bytes() +
         rows * (target.dimension * bytes_per_real(layout.precision) + 24);
}

Ensemble::Ensemble(const compute::Device& device, const pdf::Target& target, const Layout& layout,
                   const Moves& possible, std::uint64_t seed)
    : device_(device),
      layout_(layout),
      dimension_(target.dimension),
      record_capacity_(record_capacity(target, layout)),
      constants_stride_(layout.fits > 1 ? target.constants.bytes() / sizeof(std::uint64_t) : 0),
      seed_(seed),
      moves_(possible) {
  const compute::Program program = device.build(source(target, layout, possible));
  step_ = program.kernel("step_walkers");
  present_ = program.kernel("present_draws");

  const auto reals = [&](std::size_t count) {
    return device.allocate_real(count, layout.precision, "the walkers");
  };
  const auto wides = [&](std::size_t count) {
    return device.allocate_real(count, device.info().wide_precision(), "the walkers");
  };
  const std::size_t count = layout.all_walkers();
  constants_ = compute::Buffer<std::uint64_t>(
      device.allocate_bytes(layout.fits * target.constants.bytes(), "the data"));
  wraps_ = reals(target.wraps.size());
  wraps_.write(target.wraps);
  gaussians_ = reals(Mixture::table_size(dimension_));
  walkers_ = {wides(layout.populations()), reals(count * dimension_), wides(count), wides(count)};
  accepted_ = device.allocate<std::uint32_t>(count, "the walkers");
  scratch_positions_ = reals(scratch_slots(layout) * dimension_);
  scratch_densities_ = wides(2 * scratch_slots(layout));
  scratch_counts_ = device.allocate<std::uint32_t>(2 * scratch_slots(layout), "the walkers");
  nan_counts_ = device.allocate<std::uint64_t>(layout.streams(), "the walkers");
  nan_steps_ = device.allocate<std::uint64_t>(layout.streams(), "the walkers");
  nan_positions_ = reals(layout.streams() * dimension_);
  recorded_positions_ = reals(record_capacity_ * layout.recorded_walkers() * dimension_);
  recorded_densities_ = wides(record_capacity_ * layout.recorded_walkers());
}

void Ensemble::load(std::span<const std::uint64_t> constants, std::size_t first_fit) {
  constants_.write(constants);
  streams_ = {};
  streams_ = random::upload_streams(device_, {seed_, walker_streams},
                                    first_fit * (layout_.streams() / layout_.fits), layout_.streams());
  for (const compute::Memory& memory : std::initializer_list<compute::Memory>{
           walkers_.positions, walkers_.log_priors, walkers_.log_likelihoods, gaussians_, accepted_,
           nan_counts_, nan_steps_, nan_positions_}) {
    memory.zero();
  }
  first_fit_ = first_fit;
  steps_taken_ = 0;
  set_betas(std::vector<double>(constants_stride_ > 0 ? constants.size() / constants_stride_ : 1, 1));
}

std::uint64_t Ensemble::key(std::initializer_list<std::uint64_t> numbers) const {
  std::uint64_t hash = scramble(scramble(seed_) + first_fit_);
  for (const std::uint64_t number : numbers) hash = scramble(hash + number + 0x9E3779B97F4A7C15);
  return hash;
}

void Ensemble::set_betas(std::vector<double> betas) {
  betas_ = std::move(betas);
  walkers_.betas.write(betas_);
}

void Ensemble::set_moves(const Moves& moves, const Mixture& mixture) {
  moves_ = moves;
  gaussian_count_ = mixture.parts.size();
  gaussians_.write(mixture.table());
}

void Ensemble::launch(std::size_t steps, std::size_t until_record, std::size_t record_every,
                      std::size_t first_record) {
  const double root = std::sqrt(moves_.stretch_scale);
  const auto grouping_key = static_cast<std::uint32_t>(key({steps_taken_ / layout_.steps_per_grouping}));
  const std::size_t groups = betas_.size() * layout_.ensembles * layout_.groups_per_ensemble;
  step_(compute::Launch::groups(groups, layout_.owners * layout_.team), constants_, narrow(constants_stride_),
        wraps_, narrow(layout_.walkers), narrow(layout_.ensembles), narrow(layout_.groups_per_ensemble),
        narrow(layout_.streams()), walkers_.betas, running_shares(moves_), compute::Real{1 / root},
        compute::Real{root - 1 / root}, gaussians_, narrow(gaussian_count_), compute::Real{moves_.step_size},
        narrow(moves_.leaps), walkers_.positions, walkers_.log_priors, walkers_.log_likelihoods, accepted_,
        streams_, scratch_positions_, scratch_densities_, scratch_counts_, nan_counts_, nan_steps_,
        nan_positions_, recorded_positions_, recorded_densities_, narrow(layout_.recorded_walkers()),
        grouping_key, std::uint64_t{steps_taken_}, narrow(steps), narrow(until_record), narrow(record_every),
        narrow(first_record));
  steps_taken_ += steps;
  if (after_grouping_ && steps > 0 && steps_taken_ % layout_.steps_per_grouping == 0) after_grouping_();
}

std::size_t Ensemble::steps_in_grouping(std::size_t steps) const {
  return std::min(steps, layout_.steps_per_grouping - steps_taken_ % layout_.steps_per_grouping);
}

void Ensemble::place(std::span<const double> positions) {
  walkers_.positions.write(positions);
  launch(0, never, never, 0);
}

std::vector<double> Ensemble::log_densities(std::size_t leading_walkers) const {
  Walkers leading{.log_priors = std::vector<double>(leading_walkers),
                  .log_likelihoods = std::vector<double>(leading_walkers)};
  walkers_.log_priors.read(leading.log_priors);
  walkers_.log_likelihoods.read(leading.log_likelihoods);
  return leading.log_densities();
}

std::vector<double> Ensemble::log_densities_at(std::span<const double> points) {
  std::vector<double> displaced(std::min(points.size(), layout_.walkers * dimension_));
  walkers_.positions.read(displaced);
  std::vector<double> densities;
  for (std::size_t first = 0; first < points.size(); first += displaced.size()) {
    const std::size_t count = std::min(displaced.size(), points.size() - first) / dimension_;
    place(points.subspan(first, count * dimension_));
    std::ranges::copy(log_densities(count), std::back_inserter(densities));
  }
  place(displaced);
  return densities;
}

Walkers Ensemble::download(std::size_t populations) const {
  const std::size_t count = populations * layout_.walkers;
  Walkers all{dimension_, std::vector<double>(count * dimension_), std::vector<double>(count),
              std::vector<double>(count)};
  walkers_.positions.read(all.positions);
  walkers_.log_priors.read(all.log_priors);
  walkers_.log_likelihoods.read(all.log_likelihoods);
  return all;
}

std::vector<Walkers> Ensemble::populations() const {
  const Walkers all = download(betas_.size());
  std::vector<Walkers> each(betas_.size());
  for (std::size_t p = 0; p < each.size(); ++p)
    each[p].append(all, p * layout_.walkers, (p + 1) * layout_.walkers);
  return each;
}

void Ensemble::advance(std::size_t steps) {
  for (const std::size_t end = steps_taken_ + steps; steps_taken_ < end;)
    launch(steps_in_grouping(end - steps_taken_), never, never, 0);
}

std::size_t Ensemble::advance_recording(std::size_t steps, Cadence& cadence) {
  const std::size_t records_before = cadence.done / cadence.every;
  const std::size_t end = std::min(cadence.done + steps, (records_before + record_capacity_) * cadence.every);
  while (cadence.done < end) {
    const std::size_t taken = steps_in_grouping(end - cadence.done);
    launch(taken, cadence.every - cadence.done % cadence.every, cadence.every,
           cadence.done / cadence.every - records_before);
    cadence.done += taken;
  }
  return cadence.done / cadence.every - records_before;
}

std::vector<double> Ensemble::accepted_shares(std::size_t steps) const {
  std::vector<std::uint32_t> counts(layout_.recorded_walkers());
  accepted_.read(counts);
  std::vector<double> shares(counts.begin(), counts.end());
  for (double& share : shares) share /= static_cast<double>(steps);
  return shares;
}

Records Ensemble::records(std::size_t count) const {
  const std::size_t rows = count * layout_.recorded_walkers();
  Records records{std::vector<double>(rows * dimension_), std::vector<double>(rows)};
  recorded_positions_.read(records.positions);
  recorded_densities_.read(records.log_densities);
  return records;
}

void Ensemble::present(std::size_t count, const compute::Memory& draws) const {
  const std::size_t items = (layout_.walkers + layout_.lanes - 1) / layout_.lanes;
  present_(compute::Launch::covering(count * layout_.fits * items, device_.info().is_gpu ? 64 : 1),
           constants_, narrow(constants_stride_), narrow(layout_.walkers), narrow(layout_.fits),
           recorded_positions_, recorded_densities_, narrow(count * layout_.recorded_walkers()), draws);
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
  state.value("moves", moves_);
  state.value("gaussian_count", gaussian_count_);
  state.buffer("gaussians", gaussians_);
  state.list("betas", betas_);
  if (state.restoring()) set_betas(betas_);
  state.buffer("positions", walkers_.positions);
  state.buffer("log_priors", walkers_.log_priors);
  state.buffer("log_likelihoods", walkers_.log_likelihoods);
  state.buffer("accepted", accepted_);
  state.buffer("streams", streams_);
  state.buffer("nan_counts", nan_counts_);
  state.buffer("nan_steps", nan_steps_);
  state.buffer("nan_positions", nan_positions_);
}

}  // namespace fieldwalk::mcmc
