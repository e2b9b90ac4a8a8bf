// Prominence and width, as SciPy defines them, except that a NaN is skipped rather than ending the search.
//
// Searches run on a pyramid of (least, greatest) over blocks of 16, 256, ... samples, so their cost grows
// with the logarithm of their reach. One that leaves the chunk goes on in the record's skyline: the samples
// that are higher or lower than all between them and an end of their own chunk, among which it must end.
#include "peaks/records.cl"

typedef struct {
  __global const TRACE* restrict trace;  // one of these two is null
  __global const double* restrict skyline;
  __global const double2* restrict nodes;
  int room;  // in `nodes`: each level gets half of what is left
  int levels;
} Series;

INLINE double value_at(const Series series, int place) {
  return HAS_SKYLINE && series.skyline ? series.skyline[place] : TRACE_SIGN * (double)series.trace[place];
}

INLINE int level_start(int room, int level) { return room - (room >> (level - 1)); }

INLINE double2 node_at(const Series series, int level, int place) {
  if (level == 0) return (double2)(value_at(series, place));
  return series.nodes[level_start(series.room, level) + (place >> 4 * level)];
}

// `count` is the length of the level below.
__kernel void build_level(const int count, const int level, __global const TRACE* trace,
                          __global const double* skyline, const int is_skyline, __global double2* nodes,
                          const int room) {
  const int first = 16 * get_global_id(0);
  if (first >= count) return;
  const Series series = {trace, is_skyline ? skyline : 0, nodes, room, 0};
  double2 range = (double2)(INFINITY, -INFINITY);
  if (level == 1 && !is_skyline && first + 16 <= count) {
    const double16 x = TRACE_SIGN * convert_double16(vload16(0, trace + first));
    const double8 low8 = fmin(x.lo, x.hi), high8 = fmax(x.lo, x.hi);
    const double4 low4 = fmin(low8.lo, low8.hi), high4 = fmax(high8.lo, high8.hi);
    const double2 low = fmin(low4.lo, low4.hi), high = fmax(high4.lo, high4.hi);
    range = (double2)(fmin(range.x, fmin(low.x, low.y)), fmax(range.y, fmax(high.x, high.y)));
  } else {
    for (int child = first; child < min(first + 16, count); ++child) {
      const double2 part = node_at(series, level - 1, child << 4 * (level - 1));
      range = (double2)(part.x < range.x ? part.x : range.x, part.y > range.y ? part.y : range.y);
    }
  }
  nodes[level_start(room, level) + get_global_id(0)] = range;
}

// Goes from `place` in `direction`, at most as far as `limit`, to the first value above `ceiling` or at most
// `floor`. Returns its place, or the one beyond the limit, and lowers `lowest` to the least value passed.
INLINE int walk(const Series series, int place, int limit, int direction, double floor, double ceiling,
                double* lowest) {
  int level = 0;
  int top = series.levels;
  while ((limit - place) * direction >= 0) {
    const int border = place + (direction < 0);
    while (level < top && (border & ((16 << 4 * level) - 1)) == 0) ++level;
    const int size = 1 << 4 * level;
    const double2 node = node_at(series, level, place);
    if (node.x <= floor || node.y > ceiling || (limit - place) * direction < size - 1) {
      if (level == 0) break;
      top = --level;
    } else {
      if (node.x < *lowest) *lowest = node.x;
      place += direction * size;
    }
  }
  return place;
}

// One side of a peak: a stretch of the chunk, then one of the skyline.
typedef struct {
  Series near;
  Series far;
  __global const long* far_indices;
  long origin;  // index in the record of place 0 in the chunk
  int direction;
  int from;
  int limit;
  int far_from;
  int far_limit;
} Side;

INLINE double lowest_before_higher(const Side side, double height) {
  double lowest = height;
  const int stop = walk(side.near, side.from, side.limit, side.direction, NAN, height, &lowest);
  if (HAS_SKYLINE && (side.limit - stop) * side.direction < 0) {
    walk(side.far, side.far_from, side.far_limit, side.direction, NAN, height, &lowest);
  }
  return lowest;
}

// The first sample that is at most `level`, which must exist. Unless the sample is above `crossed`,
// `crossing` is where the trace passes that value on its way there.
INLINE long first_at_most(const Side side, double level, double crossed, double* crossing) {
  double ignored = 0;
  Series series = side.near;
  int place = walk(series, side.from, side.limit, side.direction, level, INFINITY, &ignored);
  long index = side.origin + place;
  if (HAS_SKYLINE && (side.limit - place) * side.direction < 0) {
    series = side.far;
    place = walk(series, side.far_from, side.far_limit, side.direction, level, INFINITY, &ignored);
    index = side.far_indices[place];
  }
  const double value = value_at(series, place);
  const double share = (crossed - value) / (value_at(series, place - side.direction) - value);
  *crossing = value < crossed && isfinite(share) ? index - side.direction * share : index;
  return index;
}

// peaks::SearchArea
typedef struct {
  long row_start;  // index in the record of a row's first value
  long first;      // searches stay between these indices in the chunk
  long last;
  int row_length;
  int room;
  int levels;
  int skyline_room;
  int skyline_levels;
  int skyline_size;
  int skyline_first;  // the chunk's own part of the skyline
  int skyline_last;
} Area;

__kernel void measure_shapes(const int count, const Rows rows, const Area area, const Conditions conditions,
                             __global const TRACE* restrict trace, __global const double2* restrict nodes,
                             __global const double* restrict skyline,
                             __global const double2* restrict skyline_nodes,
                             __global const long* restrict skyline_indices,
                             __global const Peak* restrict peaks, __global Shape* restrict shapes,
                             __global uchar* restrict fates) {
  const int own = get_global_id(0);
  if (own >= count || fates[own] != Kept) return;
  const double height = peaks[own].height;
  const long row = row_of(peaks[own].position, rows);
  const long index = peaks[own].position - (rows.first_record + row) * rows.stride;
  const long origin = area.row_start - row * area.row_length;
  __global Shape* shape = shapes + own;

  Side sides[2];
  double lowest[2];
#pragma unroll
  for (int s = 0; s < 2; ++s) {
    const int direction = 2 * s - 1;
    const Side side = {{trace, 0, nodes, area.room, area.levels},
                       {0, skyline, skyline_nodes, area.skyline_room, area.skyline_levels},
                       skyline_indices,
                       origin,
                       direction,
                       max(shape->edges[s] + direction, area.first - 1) - origin,
                       clamp(index + direction * conditions.half_window, area.first, area.last - 1) - origin,
                       s == 0 ? area.skyline_first - 1 : area.skyline_last,
                       s == 0 ? 0 : area.skyline_size - 1};
    sides[s] = side;
    lowest[s] = lowest_before_higher(side, height);
    if (!(height - lowest[s] >= conditions.prominence[0])) {
      fates[own] = ByProminence;
      return;
    }
  }
  const double prominence = height - fmax(lowest[0], lowest[1]);
  const double width_height = height - prominence * conditions.rel_height;
  double crossings[2];
#pragma unroll
  for (int s = 0; s < 2; ++s) {
    double unused;
    const double level = fmax(width_height, lowest[s]);
    crossings[s] = index;
    if (conditions.has_width && level < height) first_at_most(sides[s], level, width_height, &crossings[s]);
    shape->bases[s] = lowest[s] < height ? first_at_most(sides[s], lowest[s], lowest[s], &unused) : index;
    shape->lowest[s] = lowest[s];
    shape->crossings[s] = crossings[s];
  }
  shape->prominence = prominence;
  shape->width_height = width_height;
  if (!is_within(crossings[1] - crossings[0], conditions.width)) fates[own] = ByWidth;
  if (!is_within(prominence, conditions.prominence)) fates[own] = ByProminence;
}
