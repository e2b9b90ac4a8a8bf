// The end of the last filter pass: finds candidates while the tile is still in local memory.
//
// Each comparison of two neighbours belongs to one tile, and a maximum to the tile in which it falls. So no
// peak is lost or doubled at a border, even if two tiles round a value differently.
#include "peaks/records.cl"

// Values that are in the same order as the outputs.
#if HAS_AFTER
#define LEVEL(j) output(pass, row, tile, j)
#else
#define LEVEL(j) tile.values[j]
#endif

// A bound below which LEVEL cannot reach the trigger level.
#if HAS_AFTER
#define FLOOR_TYPE double
#define FLOOR(level) (level)
#else
#define FLOOR_TYPE sum_t
#define SCALED(level) ((level) * (HAS_BOXES ? pass.divisor : 1) * ((level) > 0 ? 1 - 1e-15 : 1 + 1e-15))
#if SUM_IS_INTEGER
#define FLOOR(level) JOIN(JOIN(convert_, SUM), _sat)(floor(SCALED(level)))
#else
#define FLOOR(level) (sum_t) SCALED(level)
#endif
#endif

INLINE bool is_event(const Pass pass, const Row row, const Tile tile, int j) {
#if METHOD == METHOD_STEPS
  // Rounded sums may hide a crossing between two tiles, so the later one reports it too; `distance` drops
  // one.
  const bool is_late = !SUM_IS_INTEGER && j == 1 && tile.second[0] > 0 && tile.second[1] <= 0;
  return is_late | ((tile.second[j] > 0) & (tile.second[j + 1] <= 0));
#else
  return (LEVEL(j + 1) < LEVEL(j)) & ((LEVEL(j - 1) <= LEVEL(j)) | (j == 1));
#endif
}

INLINE Event event_at(const Pass pass, const Row row, const Tile tile, int j) {
  Event event;
  event.height = output(pass, row, tile, j);
  int left = j;
#if METHOD == METHOD_STEPS
  if (tile.second[j] <= 0) left = --j;
  event.before = tile.second[j];
  event.after = tile.second[j + 1];
  // The mean of the two heights around the crossing, weighted as the crossing divides them.
  const double share = event.before / (event.before - event.after);
  const double height = output(pass, row, tile, j);
  const double between = height + share * (output(pass, row, tile, j + 1) - height);
  if (isfinite(between)) event.height = between;
#else
  if (METHOD == METHOD_MAXIMA) {
    while (left > 1 && LEVEL(left - 1) == LEVEL(j)) --left;
  }
  event.before = output(pass, row, tile, left - 1);
  event.after = output(pass, row, tile, j + 1);
  if (METHOD == METHOD_MAXIMA && left == 1) left = 0;
#endif
  event.left = left - 1;
  event.right = j - 1;
  return event;
}

INLINE Tail tail_of(const Pass pass, const Row row, const Tile tile, int own, long start, double level) {
  Tail tail = {0, 0, TailNone};
  if (!(output(pass, row, tile, own + 1) >= level)) return tail;
  int j = own;
  while (j >= 1 && LEVEL(j + 1) == LEVEL(j)) --j;
  tail.kind = j == 0 ? TailFlat : LEVEL(j + 1) > LEVEL(j) ? TailRise : TailNone;
  tail.index = start + j;
  tail.before = output(pass, row, tile, j);
  return tail;
}

// The least and the greatest of this work-item's own outputs.
#define OUTPUT_IN_LANE(k) output(pass, row, tile, j + k)
INLINE double2 range_of_items(const Pass pass, const Row row, const Tile tile, int own) {
  const int end = min(own, (ITEM + 1) * ITEMS) + 1;
  wide_lane least = INFINITY;
  wide_lane greatest = -INFINITY;
  for (int j = 1 + ITEM * ITEMS; j < end; j += LANES) {
    const wide_lane values = (wide_lane)(EACH_LANE(OUTPUT_IN_LANE));
    const wide_mask is_own = to_wide_mask(j + LANE_INDICES < end);
    least = is_own && values < least ? values : least;
    greatest = is_own && values > greatest ? values : greatest;
  }
  double lanes[2][LANES];
  STORE_LANES(least, lanes[0]);
  STORE_LANES(greatest, lanes[1]);
  double2 range = (double2)(INFINITY, -INFINITY);
  for (int k = 0; k < LANES; ++k) range = (double2)(fmin(range.x, lanes[0][k]), fmax(range.y, lanes[1][k]));
  return range;
}

// `counts` gets each own tile's events, then each one's loud outputs. Events go wherever there is room; if
// they do not all fit, the counts tell the host how many tiles to go over again at a time.
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void trigger_tiles(
    TILE_PARAMETERS, const double level, const double least_prominence, __global uint* fates_seen,
    const int first_own_tile, const int own_tiles, __global uint* restrict counts,
    __global Tail* restrict tails, __global Event* restrict events, __global uint* used,
    const uint capacity) {
  __local uint scratch[SCAN_SCRATCH];
  __local uint is_loud;
  __local uint first_slot;
  if (ITEM == 0) is_loud = 0;
  FILTER_TILE();
  const int own_tile = index - first_own_tile;
  if (own_tile < 0 || own_tile >= own_tiles) return;

#if METHOD == METHOD_LARGEST
  const int own = min((long)OWN, pass.samples - start);
  int best = 0;
  for (int j = 1 + ITEM * ITEMS; j <= min(own, (ITEM + 1) * ITEMS); ++j) {
    if (best == 0 ? output(pass, row, tile, j) >= level : LEVEL(j) > LEVEL(best)) best = j;
  }
  scratch[ITEM] = best;
  WAIT_FOR_GROUP();
  if (ITEM > 0) return;
  for (int item = 1; item < GROUP; ++item) {
    const int j = scratch[item];
    if (j > 0 && (best == 0 || LEVEL(j) > LEVEL(best))) best = j;
  }
  counts[own_tile] = best > 0;
  counts[own_tiles + own_tile] = 0;
  const uint slot = best > 0 ? atomic_inc(used) : capacity;
  if (slot >= capacity) return;
  Event event = event_at(pass, row, tile, best);
  event.tile = own_tile;
  event.rank = event.loud = 0;
  events[slot] = event;
#else
  // The record's last sample has no neighbour to be compared with.
  const int own = min((long)OWN, pass.samples - 1 - start);
  const FLOOR_TYPE least = FLOOR(level);
#if BOUNDS_PROMINENCE
  const double2 range = range_of_items(pass, row, tile, own);
#endif
  uint loud[RUNS];
  uint hits[RUNS];
  uint count = 0;
  for (int run = 0; run < RUNS; ++run) {
    const int first = 1 + ITEM * ITEMS + run * RUN;
    loud[run] = hits[run] = 0;
    if (first > own) continue;
    int near = 0;
    for (int k = 0; k < RUN; ++k) near |= LEVEL(first + k) >= least;
    if (!near) continue;
    uint loud_bits = 0;
    uint hit_bits = 0;
    for (int k = 0; k < RUN; ++k) {
      loud_bits |= (uint)((output(pass, row, tile, first + k) >= level) & (first + k <= own)) << k;
      hit_bits |= (uint)is_event(pass, row, tile, first + k) << k;
    }
    loud[run] = loud_bits;
    hits[run] = hit_bits & loud_bits;
#if BOUNDS_PROMINENCE
    // With a higher value among these items, a peak's base on that side is no lower than their least.
    uint hopeless = 0;
    for (int k = 0; k < RUN; ++k) {
      const double height = output(pass, row, tile, first + k);
      hopeless |= (uint)((height < range.y) & (height - range.x < least_prominence)) << k;
    }
    if ((hits[run] & hopeless) != 0) fates_seen[ByProminence] = 1;
    hits[run] &= ~hopeless;
#endif
    count += popcount(hits[run]) | popcount(loud_bits) << 16;
  }
  if (METHOD == METHOD_MAXIMA && ITEM == GROUP - 1)
    tails[own_tile] = tail_of(pass, row, tile, own, start, level);

  if (count > 0) atomic_or(&is_loud, 1);
  WAIT_FOR_GROUP();
  if (!is_loud) {
    if (ITEM == 0) counts[own_tile] = counts[own_tiles + own_tile] = 0;
    return;
  }
  uint total;  // of events in the low half, and of loud outputs in the high half
  uint earlier = scan_counts(count, &total, scratch);
  if (ITEM == 0) {
    counts[own_tile] = total & 0xffff;
    counts[own_tiles + own_tile] = total >> 16;
    if ((total & 0xffff) > 0) first_slot = atomic_add(used, total & 0xffff);
  }
  WAIT_FOR_GROUP();
  if ((count & 0xffff) == 0 || first_slot + (total & 0xffff) > capacity) return;
  for (int run = 0; run < RUNS; ++run) {
    for (uint rest = hits[run]; rest != 0; rest &= rest - 1) {
      const uint lower_bits = (rest & -rest) - 1;
      Event event = event_at(pass, row, tile, 1 + ITEM * ITEMS + run * RUN + popcount(lower_bits));
      event.tile = own_tile;
      event.rank = earlier++ & 0xffff;
      event.loud = (earlier >> 16) + popcount(loud[run] & lower_bits);
      events[first_slot + event.rank] = event;
    }
    earlier += popcount(loud[run]) << 16;
  }
#endif
}
