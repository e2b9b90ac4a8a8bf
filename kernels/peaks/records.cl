#pragma once
// What the peak kernels hand to each other and to the host; solvers/peaks/records.hpp has the same layouts.

#pragma OPENCL FP_CONTRACT OFF

#define METHOD_MAXIMA 0
#define METHOD_LARGEST 1
#define METHOD_STEPS 2

// A candidate as its tile sees it. `left` and `right` are the edges of its flat top, counted from the
// tile's first own output; `left` is -1 if the top may begin in an earlier tile.
typedef struct {
  double before;
  double height;
  double after;
  int tile;
  int rank;  // among the tile's events
  int loud;  // the tile's outputs before it that reach the trigger level
  short left;
  short right;
} Event;

// How a tile ends: with a rise to a level that lasts to its end, with no change at all, or otherwise.
enum { TailNone, TailRise, TailFlat };
typedef struct {
  long index;  // of the first sample after the rise
  double before;
  long kind;
} Tail;

typedef struct {
  long position;  // record * stride + index
  double height;
  double offset;  // of the sub-sample time from the index
  uint quiet;     // samples so far below the trigger level, modulo 2^32
  ushort flags;
  ushort fate;
} Peak;

// Sides are left, then right.
typedef struct {
  long edges[2];
  long bases[2];
  double thresholds[2];
  double lowest[2];
  double crossings[2];
  double prominence;
  double width_height;
} Shape;

enum { FlagPileup = 1, FlagClipped = 2, FlagBaseline = 4, FlagGap = 8, FlagEdge = 16 };

// The condition that removed a candidate, in the order in which they apply.
enum {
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

typedef struct {
  double plateau_size[2];
  double height[2];
  double threshold[2];
  double prominence[2];
  double width[2];
  double rel_height;
  double time_shift;  // what is left of the filters' delays, in samples
  long distance;
  long half_window;
  int method;
  int has_width;
} Conditions;

typedef struct {
  long samples;    // in a record
  long resolving;  // peaks closer than this change each other's heights
  long baseline;   // a peak closer than this is in the next one's running baseline
  int has_level;
  int has_bases;
} PairRules;

// The rows that a chunk holds.
typedef struct {
  long first_record;
  long stride;
  long samples;  // in a record
} Rows;

// `distance` comes before the later conditions, so candidates that fail those still suppress their
// neighbours.
INLINE bool competes(uchar fate) { return fate == Kept || fate > ByDistance; }

INLINE bool goes_to_host(uchar fate, long distance) { return distance > 1 ? competes(fate) : fate == Kept; }

// The row of the chunk in which a position lies.
INLINE long row_of(long position, const Rows rows) {
  const long within = position - rows.first_record * rows.stride;
  return within < rows.stride ? 0 : within / rows.stride;
}

INLINE bool is_within(double value, const double* range) { return range[0] <= value && value <= range[1]; }
