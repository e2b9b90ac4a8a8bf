#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "models/signal/search.hpp"

/// The structs that kernels/peaks/ shares with the host, member for member.
namespace fieldwalk::peaks {

enum Flag : std::uint16_t { FlagPileup = 1, FlagClipped = 2, FlagBaseline = 4, FlagGap = 8, FlagEdge = 16 };

/// The condition that removed a candidate, in the order in which they apply.
enum Fate : std::uint16_t {
  Kept,
  NotAPeak,
  ByPlateau,
  ByHeight,
  ByThreshold,
  ByDistance,
  ByProminence,
  ByWidth,
  ByLargestHeight,
  FateCount
};

struct Peak {
  std::int64_t position;  ///< record * stride + index
  double height;
  double offset;        ///< Of the sub-sample time from the index.
  std::uint32_t quiet;  ///< Samples so far below the trigger level, modulo 2^32.
  std::uint16_t flags;
  Fate fate;
};

/// SciPy's properties. Pairs are left, then right; places are indices in the record.
struct Shape {
  std::array<std::int64_t, 2> edges;
  std::array<std::int64_t, 2> bases;
  std::array<double, 2> thresholds;
  std::array<double, 2> lowest;  ///< The values at the bases.
  std::array<double, 2> crossings;
  double prominence;
  double width_height;
};

/// `shapes` is empty, or has one for each peak.
struct PeakList {
  std::vector<Peak> peaks;
  std::vector<Shape> shapes;
};

constexpr std::size_t event_bytes = 40;

struct Tail {
  std::int64_t index;
  double before;
  std::int64_t kind;
};

struct Tally {
  std::int64_t events;
  std::int64_t loud;
  std::int64_t gaps;
  Tail tail;
};

struct Conditions {
  signal::Interval plateau_size, height, threshold, prominence, width;
  double rel_height;
  double time_shift;
  std::int64_t distance;
  std::int64_t half_window;
  signal::Method method;
  std::int32_t has_width;
};

struct PairRules {
  std::int64_t samples, resolving, baseline;
  std::int32_t has_level, has_bases;
};

struct Rows {
  std::int64_t first_record;
  std::int64_t stride;
  std::int64_t samples;
};

struct TileGrid {
  std::int64_t start;
  std::int32_t length, per_row, count;
  std::uint32_t loud;
};

struct SearchArea {
  std::int64_t row_start, first, last;
  std::int32_t row_length, room, levels;
  std::int32_t skyline_room, skyline_levels, skyline_size, skyline_first, skyline_last;
};

struct Inspection {
  signal::Interval rails;
  double decay_rate;
  std::int32_t sign, guesses_rails, own_start, row_length, clip_reach;
  std::array<std::int32_t, 2> gap_reach;
  std::int32_t rise_reach, running_baseline;
  std::array<std::int32_t, 2> edge_reach, blank_reach;
  std::int32_t filtered_start, filtered_length;
};

}  // namespace fieldwalk::peaks
