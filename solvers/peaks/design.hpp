#pragma once

#include "frameworks/filters/layout.hpp"
#include "solvers/peaks/records.hpp"

namespace fieldwalk::peaks {

/// How far around a peak the filters let other things disturb it.
struct Reaches {
  std::int64_t filters = 0;               ///< All that its value depends on.
  std::int64_t resolving = 0;             ///< Another pulse this close changes its height.
  std::int64_t settling = 0;              ///< A recursive filter's recovery after a gap.
  std::int64_t running_baseline = 0;      ///< An earlier pulse this close is part of its baseline.
  std::array<std::int32_t, 2> windows{};  ///< Back and ahead, without a running baseline.
  double tau = 0;                         ///< The slowest decay that the filters undo.
  bool makes_gaps = false;                ///< A formula may leave gaps that only the filtered trace shows.
  bool shapes_steps = false;              ///< The filters expect pulses that rise in one step.
};

/// Everything that follows from a search before anything is allocated: passes, chunks and programs.
class Design {
 public:
  /// A `chunk_samples` of 0 takes one that suits the device.
  Design(const compute::DeviceInfo& device, const signal::TraceFormat& trace, const signal::Search& search,
         std::int64_t chunk_samples = 0);

  signal::TraceFormat trace;
  signal::Search search;
  filters::Fusion fusion;
  Reaches reaches;
  Conditions conditions;
  filters::Layout layout;
  Inspection inspection;
  /// Peaks' positions count this many samples for each record, so that none reaches into the next record.
  std::int64_t stride;
  /// The most candidates that the device works on at a time.
  std::int64_t capacity;

  /// Whether prominences can reach beyond a chunk, so that each record is surveyed before it is searched.
  bool needs_skyline() const;
  bool stores_filtered() const { return fusion.passes.back().stores; }
  /// Levels of the pyramid over a chunk; none if searches are short.
  int pyramid_levels() const;
  /// The filtered samples of the largest chunk.
  std::int64_t filtered_room() const;
  PairRules pair_rules() const;
  bool marks_blocks() const;

  /// The last pass's program has the trigger too.
  std::vector<compute::Source> filter_sources() const;
  static compute::Source select_source();
  compute::Source inspect_source() const;
  compute::Source shape_source() const;
  std::vector<compute::Source> sources() const;
};

/// Levels of 16 to 1 that a pyramid over so many values needs, and the nodes that it needs room for.
int levels_over(std::int64_t count);
std::int64_t pyramid_room(std::int64_t count);

}  // namespace fieldwalk::peaks
