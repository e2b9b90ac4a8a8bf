#include "frameworks/filters/chain.hpp"

#include <cmath>

#include "frameworks/filters/convolver.hpp"

namespace fieldwalk::filters {
namespace {

using compute::Launch;

constexpr std::size_t items_per_group = 64;

/// The doubles in each of a pass's larger buffers.
struct StageSizes {
  std::size_t totals, baselines, tile_sums, output;
};

StageSizes stage_sizes(const Layout& layout, std::size_t number) {
  const Pass& pass = layout.passes()[number];
  const Stretch& room = layout.room(number);
  const std::size_t records = layout.records_per_chunk();
  return {pass.uses_totals() ? 2 * (room.input.size() / total_block + records) : 0,
          pass.baseline_samples > 0 ? 2 * records : 0,
          static_cast<std::size_t>(pass.core == Core::PoleZero ? room.tiles.size() : 0),
          static_cast<std::size_t>(pass.stores ? room.output.size() : 0)};
}

}  // namespace

std::vector<compute::Source> Chain::sources(const Layout& layout) {
  std::vector<compute::Source> all;
  for (const Pass& pass : layout.passes()) all.push_back(pass_source(pass, layout.tiles()));
  return all;
}

std::size_t Chain::device_bytes(const Layout& layout) {
  std::size_t bytes = 0;
  for (std::size_t number = 0; number < layout.passes().size(); ++number) {
    const StageSizes sizes = stage_sizes(layout, number);
    bytes += sizeof(double) * (sizes.totals + sizes.baselines + sizes.tile_sums + sizes.output) +
             Convolver::device_bytes(layout.segmenting(layout.passes()[number]).length,
                                     layout.room(number).segments.size());
  }
  return bytes;
}

Chain::Chain(const compute::Device& device, const Layout& layout, const std::vector<compute::Source>& sources)
    : layout_(layout), gap_count_(device.upload<std::uint32_t>({0}, "a counter")) {
  for (std::size_t number = 0; number < sources.size(); ++number) {
    stages_.push_back(make_stage(device, number, sources[number]));
  }
}

Chain::~Chain() = default;

Chain::Stage Chain::make_stage(const compute::Device& device, std::size_t number,
                               const compute::Source& source) const {
  const Pass& pass = layout_.passes()[number];
  const StageSizes sizes = stage_sizes(layout_, number);
  Stage stage{.program = device.build(source)};
  if (pass.stores) stage.filter_tiles = stage.program.kernel("filter_tiles");
  stage.totals = device.allocate<double>(sizes.totals, "a filter's sums");
  stage.baselines = device.upload(std::vector<double>(sizes.baselines), "the baselines");
  stage.output = device.allocate<double>(sizes.output, "the filtered trace");
  std::vector<double> numbers;
  for (const auto* filters : {&pass.before, &pass.after}) {
    for (const Pointwise& filter : *filters)
      numbers.insert(numbers.end(), filter.numbers.begin(), filter.numbers.end());
  }
  stage.numbers = device.upload(numbers, "a filter's numbers");
  if (pass.baseline_samples > 0) stage.measure_baselines = stage.program.kernel("measure_baselines");
  if (pass.uses_totals()) stage.sum_blocks = stage.program.kernel("sum_blocks");
  if (pass.core == Core::Taps) stage.table = device.upload(pass.weights, "a filter's weights");
  if (pass.core == Core::PoleZero) {
    stage.sum_tiles = stage.program.kernel("sum_tiles");
    stage.accumulate_tiles = stage.program.kernel("accumulate_tiles");
    stage.table = device.allocate<double>(sizes.tile_sums, "a filter's sums");
    stage.carry = device.upload<double>({0}, "a filter's state");
  }
  if (pass.core == Core::Fft) {
    stage.cut_segments = stage.program.kernel("cut_segments");
    stage.convolver =
        std::make_shared<Convolver>(device, stage.program, layout_.tiles().group, pass.weights,
                                    layout_.segmenting(pass).length, layout_.room(number).segments.size());
    stage.table = stage.convolver->segments();
  }
  return stage;
}

PassArguments Chain::arguments_for(const Chunk& chunk, std::size_t number) const {
  const Pass& pass = layout_.passes()[number];
  const Stretch& stretch = chunk.stretches[number];
  const Segmenting segmenting = layout_.segmenting(pass);
  const std::int64_t start = stretch.tiles.first * layout_.tiles().own();
  PassArguments arguments{pass.divisor, pass.tau > 0 ? -std::expm1(-1 / pass.tau) : 0, start,
                          layout_.samples(), pass.edges};
  arguments.in_length = stretch.input.size();
  arguments.in_offset = start - stretch.input.first;
  arguments.out_length = stretch.output.size();
  arguments.out_offset = start - stretch.output.first;
  arguments.tiles = stretch.tiles.size();
  arguments.count_from = chunk.own.first - stretch.input.first;
  arguments.count_to = chunk.own.last - stretch.input.first;
  arguments.segment_length = segmenting.length;
  arguments.segment_hop = segmenting.hop;
  arguments.segment_offset = pass.core == Core::Fft ? start - stretch.segments.first * segmenting.hop : 0;
  arguments.segments = stretch.segments.size();
  return arguments;
}

void Chain::prepare(const Chunk& chunk, std::size_t number) {
  const Pass& pass = layout_.passes()[number];
  const Stretch& stretch = chunk.stretches[number];
  const Stage& stage = stages_[number];
  const auto over_rows = [&](const compute::Kernel& kernel, const Launch& launch, const auto& last) {
    kernel(launch, stage.arguments, stage.input, stage.totals, stage.baselines, stage.numbers, last);
  };
  const auto groups = [&](std::int64_t per_record) {
    return Launch::groups(per_record * records_, layout_.tiles().group);
  };

  if (pass.baseline_samples > 0 && chunk.part == 0) {
    over_rows(stage.measure_baselines, groups(1), static_cast<std::int32_t>(pass.baseline_samples));
  }
  if (pass.uses_totals()) {
    const std::int32_t blocks = (stretch.input.size() + total_block - 1) / total_block * records_;
    over_rows(stage.sum_blocks, Launch::groups((blocks + 31) / 32, layout_.tiles().group), blocks);
  }
  if (pass.core == Core::PoleZero) {
    over_rows(stage.sum_tiles, groups(stretch.tiles.size()), stage.table);
    const bool goes_on = chunk.part + 1 < layout_.parts_per_record();
    const std::int32_t next_first_tile =
        goes_on ? layout_.chunk(chunk.part + 1).stretches[number].tiles.first - stretch.tiles.first : -1;
    stage.accumulate_tiles(Launch::covering(records_, items_per_group), stage.arguments, stage.table,
                           stage.carry, static_cast<std::int32_t>(records_), next_first_tile);
  }
  if (pass.core == Core::Fft) {
    over_rows(stage.cut_segments, groups(stretch.segments.size()), stage.table);
    stage.convolver->convolve();
  }
}

void Chain::start(const Chunk& chunk, const compute::Memory& raw) {
  records_ = chunk.records;
  for (std::size_t number = 0; number < stages_.size(); ++number) {
    Stage& stage = stages_[number];
    stage.input = number == 0 ? raw : stages_[number - 1].output;
    stage.arguments = arguments_for(chunk, number);
    prepare(chunk, number);
    if (number + 1 < stages_.size())
      run_tiles(stage, stage.filter_tiles, {0, stage.arguments.tiles * records_}, false);
  }
}

void Chain::run_tiles(const Stage& stage, const compute::Kernel& kernel, Range tiles, bool again) const {
  PassArguments arguments = stage.arguments;
  arguments.first_tile = tiles.first;
  if (again) arguments.count_to = 0;
  kernel(Launch::groups(tiles.size(), layout_.tiles().group), arguments, stage.input, stage.totals,
         stage.baselines, stage.numbers, stage.table, stage.output, gap_count_);
}

compute::Buffer<double> Chain::baselines() const {
  for (const Stage& stage : stages_) {
    if (stage.baselines.size() > 0) return stage.baselines;
  }
  return {};
}

std::vector<double> Chain::carried() const {
  std::vector<double> values(3 * stages_.size());
  for (std::size_t number = 0; number < stages_.size(); ++number) {
    const Stage& stage = stages_[number];
    if (stage.baselines.size() > 0) stage.baselines.read(std::span(values).subspan(3 * number, 2));
    if (stage.carry.size() > 0) stage.carry.read(std::span(values).subspan(3 * number + 2, 1));
  }
  return values;
}

void Chain::restore(std::span<const double> carried) {
  for (std::size_t number = 0; number < stages_.size(); ++number) {
    const Stage& stage = stages_[number];
    if (stage.baselines.size() > 0) stage.baselines.write(carried.subspan(3 * number, 2));
    if (stage.carry.size() > 0) stage.carry.write(carried.subspan(3 * number + 2, 1));
  }
}

}  // namespace fieldwalk::filters
