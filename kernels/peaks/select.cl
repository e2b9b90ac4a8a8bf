// From the tiles' events to a list of candidates in order, thinned by SciPy's conditions.
#include "peaks/records.cl"
// These need the records.
#include "peaks/pairs.cl"

// peaks::TileGrid: the tiles that a chunk owns.
typedef struct {
  long start;  // index in the record of the first one
  int length;
  int per_row;
  int count;
  uint loud;  // outputs in earlier chunks that reached the trigger level
} Tiles;

// The tail that leads into a tile, found by going back over flat ones.
INLINE Tail tail_before(int tile, int row_start, __global const Tail* tails, const Tail carried) {
  while (--tile >= row_start) {
    if (tails[tile].kind != TailFlat) return tails[tile];
  }
  return carried;
}

// peaks::Tally
typedef struct {
  ulong events;
  ulong loud;
  ulong gaps;
  Tail tail;
} Tally;

// Gathers what the host needs to know after the trigger, and clears the counters for the next chunk.
__kernel void tally_tiles(const Tiles tiles, const Conditions conditions, const Tail carried,
                          __global const ulong* earlier, __global const Tail* tails, __global uint* used,
                          __global uint* gap_count, __global Tally* tally) {
  tally->events = earlier[tiles.count];
  tally->loud = earlier[2 * tiles.count] - earlier[tiles.count];
  tally->gaps = *gap_count;
  tally->tail = conditions.method == METHOD_MAXIMA
                    ? tail_before(tiles.count, tiles.count - tiles.per_row, tails, carried)
                    : carried;
  *used = *gap_count = 0;
}

// `earlier` is the running sum of the trigger's counts. A peak's anchor is where `inspect` looks at the raw
// samples: its index or, on a long flat top, a place that is sure to be in this chunk.
__kernel void order_events(const int count, const int first_tile, const Rows rows, const Tiles tiles,
                           const Conditions conditions, const Tail carried,
                           __global const Event* restrict events, __global const ulong* restrict earlier,
                           __global const Tail* restrict tails, __global Peak* restrict peaks,
                           __global Shape* restrict shapes, __global uchar* restrict fates,
                           __global int* restrict anchors) {
  if (get_global_id(0) >= count) return;
  const Event event = events[get_global_id(0)];
  const int row = event.tile / tiles.per_row;
  const long start = tiles.start + (long)(event.tile % tiles.per_row) * tiles.length;
  const long right = start + event.right;
  long left = start + event.left;
  double before = event.before;
  bool is_peak = conditions.method != METHOD_MAXIMA || before < event.height;
  if (conditions.method == METHOD_MAXIMA && event.left < 0) {
    const Tail tail = tail_before(event.tile, row * tiles.per_row, tails, carried);
    is_peak = tail.kind == TailRise;
    left = is_peak ? tail.index : right;
    before = tail.before;
  }

  long index = (left + right) / 2;
  // SciPy's thresholds look at the neighbours of the middle sample.
  const double drop_left = index > left ? 0 : event.height - before;
  const double drop_right = index < right ? 0 : event.height - event.after;
  double offset = conditions.time_shift;
  if (conditions.method == METHOD_STEPS) {
    // Where the second derivative crosses zero. The index is that of the first sample past the step's middle.
    is_peak = right >= 0;
    offset += before / (before - event.after);
    index = clamp(right + (long)ceil(offset), 0L, rows.samples - 1);
    offset -= index - right;
  } else if (left < right) {
    offset += (right - left) % 2 / 2.0;
  } else if (index > 0 && index < rows.samples - 1) {
    const double top = (drop_left - drop_right) / (2 * (drop_left + drop_right));  // of a parabola
    if (isfinite(top)) offset += clamp(top, -0.5, 0.5);
  }

  uchar fate = Kept;
  if (conditions.method == METHOD_MAXIMA &&
      !(is_within(drop_left, conditions.threshold) && is_within(drop_right, conditions.threshold))) {
    fate = ByThreshold;
  }
  if (!is_within(event.height, conditions.height))
    fate = conditions.method == METHOD_LARGEST ? ByLargestHeight : ByHeight;
  if (!is_within(right - left + 1, conditions.plateau_size)) fate = ByPlateau;
  if (!is_peak) fate = NotAPeak;

  const uint slot = earlier[event.tile] - earlier[first_tile] + event.rank;
  const uint loud = tiles.loud + (earlier[tiles.count + event.tile] - earlier[tiles.count]) + event.loud;
  const long origin = (rows.first_record + row) * rows.stride;
  const Peak peak = {origin + index, event.height, offset, origin + right - loud, 0, 0};
  peaks[slot] = peak;
  fates[slot] = fate;
  anchors[slot] = max(index, right - LONGEST_ANCHOR) - tiles.start;
  if (!shapes) return;
  shapes[slot].edges[0] = left;
  shapes[slot].edges[1] = right;
  shapes[slot].thresholds[0] = drop_left;
  shapes[slot].thresholds[1] = drop_right;
}

// A candidate that outranks all others within the distance is certain to stay, and they are certain to go.
// That settles most; the host settles the rest, and those whose neighbours are in another batch.
__kernel void find_winners(const int count, const long distance, __global const Peak* restrict peaks,
                           __global const uchar* restrict fates, __global uchar* restrict wins) {
  const int own = get_global_id(0);
  if (own >= count) return;
  const long position = peaks[own].position;
  const double height = peaks[own].height;
  bool may_win = competes(fates[own]);
  bool looks_left = true;
  bool looks_right = true;
  // Looking both ways in turn keeps the total work at n log n.
  for (int step = 1; may_win && (looks_left || looks_right); ++step) {
    if ((looks_left && own < step) || (looks_right && own + step >= count)) {
      may_win = false;
      break;
    }
    looks_left = looks_left && position - peaks[own - step].position < distance;
    looks_right = looks_right && peaks[own + step].position - position < distance;
    if (looks_left && competes(fates[own - step]) && peaks[own - step].height >= height) may_win = false;
    if (looks_right && competes(fates[own + step]) && peaks[own + step].height > height) may_win = false;
  }
  wins[own] = may_win;
}

__kernel void drop_losers(const int count, const long distance, __global const Peak* restrict peaks,
                          __global uchar* restrict fates, __global const uchar* restrict wins) {
  const int own = get_global_id(0);
  if (own >= count || !wins[own]) return;
  const long position = peaks[own].position;
  for (int other = own - 1; position - peaks[other].position < distance; --other) fates[other] = ByDistance;
  for (int other = own + 1; peaks[other].position - position < distance; ++other) fates[other] = ByDistance;
}

__kernel void mark_survivors(const int count, const long distance, __global const uchar* restrict fates,
                             __global uint* restrict marks, __global uint* fates_seen) {
  if (get_global_id(0) >= count) return;
  const uchar fate = fates[get_global_id(0)];
  marks[get_global_id(0)] = goes_to_host(fate, distance);
  if (!goes_to_host(fate, distance)) fates_seen[fate] = 1;
}

// Without `distance` the survivors are final, so their neighbours are known. slots[count] is their number.
__kernel void flag_pairs(const PairRules rules, const int count, __global const ulong* restrict slots,
                         __global const Peak* restrict peaks, __global const Shape* restrict shapes,
                         __global Peak* restrict flagged) {
  const int own = get_global_id(0);
  if (own >= slots[count]) return;
  Peak peak = peaks[own];
  if (own + 1 < slots[count] && is_unresolved(rules, peak, peaks[own + 1])) peak.flags |= FlagPileup;
  if (own > 0) {
    const Peak earlier = peaks[own - 1];
    peak.flags |= flags_from_earlier(rules, earlier, peak);
    if (rules.has_bases && share_a_foot(rules, earlier, shapes[own - 1], peak, shapes[own]))
      peak.flags |= FlagPileup;
  }
  flagged[own] = peak;
}
