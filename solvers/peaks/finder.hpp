#pragma once

#include <optional>

#include "frameworks/compute/reduce.hpp"
#include "frameworks/filters/chain.hpp"
#include "solvers/peaks/lister.hpp"
#include "solvers/peaks/shape_meter.hpp"

namespace fieldwalk::peaks {

/// Finds the peaks of a trace that arrives on the device chunk by chunk. It knows no deck and no file.
class Finder {
 public:
  /// One visit to a chunk. If the design needs a skyline, a record's chunks are surveyed, then searched.
  struct Step {
    filters::Chunk chunk;
    bool is_survey;
  };

  /// What one chunk passes on to the next, besides the lister's state and the filters'.
  struct Carried {
    Tail tail{};
    std::int64_t loud = 0;
    std::int64_t gaps = 0;
  };

  struct State {
    Carried carried;
    std::vector<double> filters;
    Skyline skyline;
    Lister::State lister;
  };

  static std::size_t device_bytes(const Design& design);
  static std::int64_t step_count(const Design& design);
  static Step step(const Design& design, std::int64_t index);

  /// The design must outlive the finder.
  Finder(const compute::Device& device, const Design& design, Lister::Sink sink);

  /// Takes the steps in order. `raw` holds the chunk's raw range of each of its records, and is free again
  /// on return. Peaks go to the sink as they become final.
  void process(const Step& step, const compute::Memory& raw);
  /// Lists the peaks that were waiting for what follows.
  void finish() { lister_.finish(); }
  /// The chunk's own filtered samples, if the search keeps the trace.
  std::vector<double> filtered(const filters::Chunk& chunk) const;
  std::int64_t gaps() const { return carried_.gaps; }
  /// The latest condition that has removed a candidate; NotAPeak if none has.
  Fate last_fate();

  State state();
  void restore(State state);

 private:
  void search(const filters::Chunk& chunk, const compute::Memory& raw);
  void trigger(filters::Range tiles, bool again);
  /// Works on the events of some own tiles, which the trigger has just written.
  void refine(std::int32_t count, std::int32_t first_tile, const compute::Memory& raw);
  void refine_in_batches(const compute::Memory& raw);

  compute::Device device_;
  const Design& design_;
  filters::Chain chain_;
  compute::Program select_program_, inspect_program_;
  compute::Kernel trigger_, tally_tiles_, order_events_, find_winners_, drop_losers_, mark_survivors_,
      flag_pairs_, mark_samples_, mark_blanks_, inspect_;
  compute::Scanner scan_;
  std::optional<ShapeMeter> meter_;
  Lister lister_;

  compute::Buffer<std::uint32_t> counts_, used_, survivors_, fates_seen_;
  compute::Buffer<std::uint64_t> earlier_, slots_;
  compute::Buffer<Tally> tally_;
  compute::Buffer<Peak> peaks_, out_peaks_;
  compute::Buffer<Shape> shapes_, out_shapes_;
  compute::Memory tails_, events_, fates_, wins_, anchors_, marks_, blanks_;
  compute::PinnedMemory host_peaks_, host_shapes_;

  Carried carried_;
  Skyline skyline_;
  // Of the chunk in hand.
  Rows rows_{};
  TileGrid grid_{};
  Inspection inspection_;
  std::int32_t first_own_tile_ = 0;
  bool has_marks_ = false;
};

}  // namespace fieldwalk::peaks
