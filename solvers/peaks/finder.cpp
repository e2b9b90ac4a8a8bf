#include "solvers/peaks/finder.hpp"

#include <algorithm>
#include <bit>

namespace fieldwalk::peaks {
namespace {

using compute::Launch;
using filters::Chunk;

constexpr std::size_t candidates_per_group = 128;
constexpr std::int64_t mark_block = 256;

std::size_t tile_room(const Design& design) {
  return design.layout.room(design.fusion.passes.size() - 1).tiles.size();
}

std::size_t mark_room(const Design& design) {
  return design.marks_blocks()
             ? design.layout.room(0).input.size() / mark_block + design.layout.records_per_chunk()
             : 0;
}

std::size_t blank_room(const Design& design) {
  return design.reaches.makes_gaps ? design.filtered_room() / mark_block + 1 : 0;
}

template <class T>
T read_one(const compute::Buffer<T>& buffer, std::size_t index = 0) {
  T value{};
  buffer.read(std::span(&value, 1), index);
  return value;
}

}  // namespace

std::size_t Finder::device_bytes(const Design& design) {
  const std::size_t per_candidate =
      event_bytes + 2 * sizeof(Peak) + (design.search.has_shapes() ? 2 * sizeof(Shape) : 0) + 18;
  return filters::Chain::device_bytes(design.layout) + ShapeMeter::device_bytes(design) +
         design.capacity * per_candidate + tile_room(design) * (sizeof(Tail) + 24) + mark_room(design) +
         blank_room(design);
}

std::int64_t Finder::step_count(const Design& design) {
  return design.layout.chunk_count() * (design.needs_skyline() ? 2 : 1);
}

Finder::Step Finder::step(const Design& design, std::int64_t index) {
  if (!design.needs_skyline()) return {design.layout.chunk(index), false};
  const std::int64_t parts = design.layout.parts_per_record();
  return {design.layout.chunk(index / (2 * parts) * parts + index % parts), index / parts % 2 == 0};
}

Finder::Finder(const compute::Device& device, const Design& design, Lister::Sink sink)
    : device_(device),
      design_(design),
      chain_(device, design.layout, design.filter_sources()),
      select_program_(device.build(Design::select_source())),
      inspect_program_(device.build(design.inspect_source())),
      trigger_(chain_.last_program().kernel("trigger_tiles")),
      tally_tiles_(select_program_.kernel("tally_tiles")),
      order_events_(select_program_.kernel("order_events")),
      find_winners_(select_program_.kernel("find_winners")),
      drop_losers_(select_program_.kernel("drop_losers")),
      mark_survivors_(select_program_.kernel("mark_survivors")),
      flag_pairs_(select_program_.kernel("flag_pairs")),
      mark_samples_(inspect_program_.kernel("mark_samples")),
      mark_blanks_(inspect_program_.kernel("mark_blanks")),
      inspect_(inspect_program_.kernel("inspect")),
      scan_(device),
      lister_(design, std::move(sink)),
      inspection_(design.inspection) {
  if (design.search.measures_prominence()) meter_.emplace(device, design);
  constexpr std::string_view purpose = "the lists of peaks";
  const std::size_t tiles = tile_room(design);
  counts_ = device.allocate<std::uint32_t>(2 * tiles, purpose);
  earlier_ = device.allocate<std::uint64_t>(2 * tiles + 1, purpose);
  tails_ = device.allocate<Tail>(tiles, purpose);
  marks_ = device.allocate_bytes(mark_room(design), purpose);
  blanks_ = device.allocate_bytes(blank_room(design), purpose);
  used_ = device.upload<std::uint32_t>({0}, purpose);
  fates_seen_ = device.upload(std::vector<std::uint32_t>(FateCount), purpose);
  tally_ = device.allocate<Tally>(1, purpose);

  const std::size_t capacity = design.capacity;
  const std::size_t shapes = design.search.has_shapes() ? capacity : 0;
  events_ = device.allocate_bytes(capacity * event_bytes, purpose);
  peaks_ = device.allocate<Peak>(capacity, purpose);
  out_peaks_ = device.allocate<Peak>(capacity, purpose);
  shapes_ = device.allocate<Shape>(shapes, purpose);
  out_shapes_ = device.allocate<Shape>(shapes, purpose);
  fates_ = device.allocate_bytes(capacity, purpose);
  wins_ = device.allocate_bytes(capacity, purpose);
  anchors_ = device.allocate<std::int32_t>(capacity, purpose);
  survivors_ = device.allocate<std::uint32_t>(capacity, purpose);
  slots_ = device.allocate<std::uint64_t>(capacity + 1, purpose);
  host_peaks_ = device.allocate_pinned(out_peaks_.bytes());
  host_shapes_ = device.allocate_pinned(out_shapes_.bytes());
}

void Finder::process(const Step& step, const compute::Memory& raw) {
  const Chunk& chunk = step.chunk;
  chain_.start(chunk, raw);
  if (!step.is_survey) return search(chunk, raw);
  if (design_.stores_filtered()) chain_.finish();
  chain_.gap_count().zero();
  if (chunk.part == 0) skyline_ = {};
  meter_->look_at(chunk, design_.stores_filtered() ? chain_.output() : raw);
  meter_->survey(skyline_);
  if (chunk.part + 1 == design_.layout.parts_per_record()) meter_->use(skyline_);
}

void Finder::trigger(filters::Range tiles, bool again) {
  unsigned index = filters::Chain::tile_parameters;
  const auto set = [&](const auto&... arguments) { (trigger_.set(index++, arguments), ...); };
  set(design_.conditions.height.lower, design_.conditions.prominence.lower, fates_seen_, first_own_tile_,
      grid_.count, counts_, tails_, events_, used_, static_cast<std::uint32_t>(design_.capacity));
  chain_.finish(trigger_, tiles, again);
}

void Finder::search(const Chunk& chunk, const compute::Memory& raw) {
  const std::int32_t own = design_.layout.tiles().own();
  const std::int32_t per_row = (chunk.own.size() + own - 1) / own;
  rows_ = {chunk.first_record, design_.stride, design_.trace.samples};
  grid_ = {chunk.own.first, own, per_row, static_cast<std::int32_t>(per_row * chunk.records),
           static_cast<std::uint32_t>(carried_.loud)};
  first_own_tile_ = chunk.own.first / own - chunk.stretches.back().tiles.first;
  inspection_.own_start = chunk.own.first - chunk.raw().first;
  inspection_.row_length = chunk.raw().size();
  inspection_.filtered_start = chunk.own.first - chunk.stretches.back().output.first;
  inspection_.filtered_length = chunk.stretches.back().output.size();
  if (chunk.part == 0) carried_.tail = {};

  trigger(chain_.all_tiles(), false);
  scan_(counts_, std::size_t{2} * grid_.count, earlier_);
  tally_tiles_(Launch::groups(1, 1), grid_, design_.conditions, carried_.tail, earlier_, tails_, used_,
               chain_.gap_count(), tally_);
  const Tally tally = read_one(tally_);

  if (tally.events > 0) {
    // A CPU reads the few windows sooner than the whole chunk.
    has_marks_ = design_.marks_blocks() &&
                 (device_.info().is_gpu ||
                  tally.events * 2 * std::max(inspection_.clip_reach, inspection_.gap_reach[0]) >
                      chunk.raw().size() * chunk.records);
    if (has_marks_) {
      const std::int32_t blocks = (chunk.raw().size() + mark_block - 1) / mark_block * chunk.records;
      mark_samples_(Launch::covering(blocks, candidates_per_group), blocks, inspection_, raw, marks_);
    }
    if (design_.reaches.makes_gaps) {
      const std::int32_t count = inspection_.filtered_length * chunk.records;
      mark_blanks_(Launch::covering(count / mark_block + 1, candidates_per_group), count, chain_.output(),
                   blanks_);
    }
    if (meter_) meter_->look_at(chunk, design_.stores_filtered() ? chain_.output() : raw);
    tally.events <= design_.capacity ? refine(tally.events, 0, raw) : refine_in_batches(raw);
  }
  carried_ = {tally.tail, carried_.loud + tally.loud, carried_.gaps + tally.gaps};
}

void Finder::refine_in_batches(const compute::Memory& raw) {
  std::vector<std::uint64_t> earlier(grid_.count + 1);
  earlier_.read(earlier);
  for (auto first = earlier.begin(); *first < earlier.back();) {
    const auto last = std::upper_bound(first, earlier.end(), *first + design_.capacity) - 1;
    const std::int32_t tile = first - earlier.begin();
    trigger({first_own_tile_ + tile, first_own_tile_ + (last - earlier.begin())}, true);
    used_.zero();
    refine(*last - *first, tile, raw);
    first = last;
  }
}

void Finder::refine(std::int32_t count, std::int32_t first_tile, const compute::Memory& raw) {
  const Launch launch = Launch::covering(count, candidates_per_group);
  order_events_(launch, count, first_tile, rows_, grid_, design_.conditions, carried_.tail, events_, earlier_,
                tails_, peaks_, shapes_, fates_, anchors_);
  if (design_.conditions.distance > 1) {
    find_winners_(launch, count, design_.conditions.distance, peaks_, fates_, wins_);
    drop_losers_(launch, count, design_.conditions.distance, peaks_, fates_, wins_);
  }
  if (meter_) meter_->measure(launch, count, rows_, peaks_, shapes_, fates_);

  mark_survivors_(launch, count, design_.conditions.distance, fates_, survivors_, fates_seen_);
  scan_(survivors_, count, slots_);
  inspect_(launch, count, rows_, inspection_, design_.conditions.distance, raw,
           has_marks_ ? marks_ : compute::Memory(), chain_.output(), blanks_, chain_.baselines(), peaks_,
           shapes_, fates_, anchors_, slots_, out_peaks_, out_shapes_);

  const bool is_final = design_.conditions.distance <= 1;
  if (is_final) flag_pairs_(launch, design_.pair_rules(), count, slots_, out_peaks_, out_shapes_, peaks_);

  const std::size_t survivors = read_one(slots_, count);
  const auto peaks = host_peaks_.as<Peak>().first(survivors);
  const auto shapes = host_shapes_.as<Shape>().first(design_.search.has_shapes() ? survivors : 0);
  (is_final ? peaks_ : out_peaks_).read(peaks);
  out_shapes_.read(shapes);
  lister_.add(peaks, shapes);
}

std::vector<double> Finder::filtered(const Chunk& chunk) const {
  std::vector<double> values(chunk.own.size() * chunk.records);
  chain_.output().read(values, chunk.own.first - chunk.stretches.back().output.first);
  return values;
}

Fate Finder::last_fate() {
  const std::vector<std::uint32_t> seen = fates_seen_.read();
  for (std::size_t fate = 0; fate < seen.size(); ++fate) lister_.state().fates_seen |= seen[fate] << fate;
  return static_cast<Fate>(std::bit_width(lister_.state().fates_seen | 1U << NotAPeak) - 1);
}

Finder::State Finder::state() {
  last_fate();
  return {carried_, chain_.carried(), skyline_, lister_.state()};
}

void Finder::restore(State state) {
  carried_ = state.carried;
  chain_.restore(state.filters);
  skyline_ = std::move(state.skyline);
  lister_.state() = std::move(state.lister);
  if (design_.needs_skyline() && std::ssize(skyline_.starts) > design_.layout.parts_per_record())
    meter_->use(skyline_);
}

}  // namespace fieldwalk::peaks
