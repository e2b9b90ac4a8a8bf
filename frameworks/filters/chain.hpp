#pragma once

#include <memory>

#include "frameworks/compute/device.hpp"
#include "frameworks/filters/layout.hpp"

namespace fieldwalk::filters {

/// `Pass` in kernels/filters/rows.cl.
struct PassArguments {
  double divisor;
  double decay;
  std::int64_t tile_start;
  std::int64_t samples;
  std::array<std::int32_t, 4> edges;
  std::int32_t in_length, in_offset, out_length, out_offset, tiles, first_tile, count_from, count_to;
  std::int32_t segment_length, segment_hop, segment_offset, segments;
};

class Convolver;

/// Runs the passes of a layout on the device, one chunk at a time and each record's chunks in order.
class Chain {
 public:
  /// One program for each pass. A caller may add to the last one a kernel of its own that begins with
  /// TILE_PARAMETERS and FILTER_TILE(), and so sees each tile before it leaves local memory.
  static std::vector<compute::Source> sources(const Layout& layout);
  static std::size_t device_bytes(const Layout& layout);

  Chain(const compute::Device& device, const Layout& layout, const std::vector<compute::Source>& sources);
  ~Chain();

  /// Queues all that comes before the last pass's tiles. `raw` holds the chunk's raw range of each record.
  void start(const Chunk& chunk, const compute::Memory& raw);
  /// Queues the last pass, which must store, over the tiles of that chunk, counted through all its records.
  void finish() { finish(stages_.back().filter_tiles, all_tiles(), false); }
  /// The same with the caller's kernel, whose own arguments start at `tile_parameters`. Tiles that are done
  /// `again` do not count their gaps.
  void finish(const compute::Kernel& kernel, Range tiles, bool again) {
    run_tiles(stages_.back(), kernel, tiles, again);
  }
  static constexpr unsigned tile_parameters = 8;
  Range all_tiles() const { return {0, stages_.back().arguments.tiles * records_}; }
  const compute::Program& last_program() const { return stages_.back().program; }

  /// The last pass's output range of each record, if it stores.
  const compute::Buffer<double>& output() const { return stages_.back().output; }
  /// The first baseline's mean and whether it is doubtful, for each record; empty without one.
  compute::Buffer<double> baselines() const;
  /// NaNs and infinities among the chunks' own raw samples or made by formulas, since the caller last cleared
  /// it.
  const compute::Buffer<std::uint32_t>& gap_count() const { return gap_count_; }

  /// What a record's later chunks need from its earlier ones.
  std::vector<double> carried() const;
  void restore(std::span<const double> carried);

 private:
  struct Stage {
    compute::Program program;
    compute::Kernel filter_tiles, measure_baselines, sum_blocks, sum_tiles, accumulate_tiles, cut_segments;
    compute::Buffer<double> totals, baselines, numbers, table, carry, output;
    std::shared_ptr<Convolver> convolver;
    compute::Memory input;
    PassArguments arguments{};
  };

  Stage make_stage(const compute::Device& device, std::size_t number, const compute::Source& source) const;
  PassArguments arguments_for(const Chunk& chunk, std::size_t number) const;
  void prepare(const Chunk& chunk, std::size_t number);
  void run_tiles(const Stage& stage, const compute::Kernel& kernel, Range tiles, bool again) const;

  const Layout& layout_;
  std::vector<Stage> stages_;
  compute::Buffer<std::uint32_t> gap_count_;
  std::int64_t records_ = 0;
};

}  // namespace fieldwalk::filters
