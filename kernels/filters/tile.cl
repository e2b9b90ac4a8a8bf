// A work-group's tile of filtered values in local memory: its OWN outputs and a neighbour on each side.
// Tiles lie on a grid that is fixed in the record, so rounding does not depend on how it is cut into chunks.
// Memory is read in stripes (work-item t takes t, t + GROUP, ...) and sums run over ITEMS values in a row.
// On a CPU a group is one work-item, and these are plain loops.

#define TILE_ROOM (TILE + MOST_DIRECT_TAPS + 16)
#define RUN (ITEMS < 32 ? ITEMS : 32)
#define RUNS (ITEMS / RUN)

typedef struct {
  __local sum_t* restrict values;
  __local sum_t* restrict second;  // a second channel, for the cores that have one
  __local sum_pair* scratch;
  int first;  // place in the input row of values[0]
  int count;  // values that are needed
} Tile;

#if GROUP == 1
#define FOR_STRIPE(j, tile) for (int j = 0; j < (tile).count; ++j)
#define FOR_OWN_ITEMS(j, tile) FOR_STRIPE(j, tile)
#define ROLLED
#else
// For loops that usually run once.
#define ROLLED _Pragma("unroll 1")
#define FOR_STRIPE(j, tile) _Pragma("unroll") for (int k_ = 0, j = ITEM; k_ < ITEMS; ++k_, j += GROUP)
#define FOR_OWN_ITEMS(j, tile) _Pragma("unroll") for (int k_ = 0, j = ITEM * ITEMS; k_ < ITEMS; ++k_, ++j)
#endif

INLINE bool is_inside(const Row row, int first, int last) { return first >= 0 && last <= row.length; }

typedef JOIN(SUM, 8) sum8;

// Replaces differences by their running sum. That starts from the sum of all work-items' `start`, which is
// returned.
INLINE sum_t accumulate(const Tile tile, __local sum_t* values, sum_t start) {
#if GROUP == 1
  sum8 earlier = start;
  for (int j = 0; j < tile.count; j += 8) {
    sum8 sums = vload8(0, values + j);
    sums += (sum8)((sum_t)0, sums.s0123, sums.s45, sums.s6);
    sums += (sum8)((sum_pair)0, sums.s0123, sums.s45);
    sums += (sum8)((sum_pair)0, (sum_pair)0, sums.s0123);
    vstore8(earlier + sums, 0, values + j);
    earlier += sums.s7;
  }
  return start;
#else
  sum_t sum = 0;
  WAIT_FOR_GROUP();
  FOR_OWN_ITEMS(j, tile) sum += values[j];
  sum_pair all;
  sum = scan_pairs((sum_pair)(sum, start), &all, tile.scratch).x;
  sum += all.y;
  FOR_OWN_ITEMS(j, tile) values[j] = sum += values[j];
  WAIT_FOR_GROUP();
  return all.y;
#endif
}

// This work-item's share of the sum of the inputs from `first` up to `last`, within the row.
INLINE sum_t share_inside(const Row row, int first, int last, Gaps gaps) {
  sum_t sum = 0;
#if USES_TOTALS
  const int first_block = total_blocks(first);
  const int last_block = last / TOTAL_BLOCK;
  if (first_block < last_block) {
    for (int block = first_block + ITEM; block < last_block; block += GROUP) {
      const double2 total = row.totals[block];
      sum += (sum_t)(gaps == CountGaps                                  ? total.y
                     : MAY_HAVE_GAPS && gaps == KeepGaps && total.y > 0 ? NAN
                                                                        : total.x);
    }
    for (int place = last_block * TOTAL_BLOCK + ITEM; place < last; place += GROUP)
      sum += input(row, place, gaps);
    last = first_block * TOTAL_BLOCK;
  }
#endif
  ROLLED for (int place = first + ITEM; place < last; place += GROUP) sum += input(row, place, gaps);
  return sum;
}

// The same for a window that may reach into the mirror images.
INLINE sum_t share_of_window(const Row row, int first, int last, Gaps gaps) {
  if (is_inside(row, first, last)) return share_inside(row, first, last, gaps);
  sum_t sum = 0;
  while (first < last) {
    const int place = folded(first, row.length);
    const int length = min(last - first, (place < row.length ? 1 : 2) * row.length - place);
    const int start = place < row.length ? place : 2 * row.length - place - length;
    sum += share_inside(row, start, start + length, gaps);
    first += length;
  }
  return sum;
}

// Marks, in one bit for each of this work-item's values, the windows that hold a gap.
INLINE void find_gaps(const Pass pass, const Row row, const Tile tile, uint* marks) {
  const int behind = tile.first - 1 + pass.edges[0];
  const int ahead = tile.first - 1 + pass.edges[3];
  WAIT_FOR_GROUP();
  FOR_STRIPE(j, tile) {
    tile.values[j] = mirrored_input(row, ahead + j, CountGaps) - mirrored_input(row, behind + j, CountGaps);
  }
  accumulate(tile, tile.values, share_of_window(row, behind, ahead, CountGaps));
  for (int run = 0; run < RUNS; ++run) marks[run] = 0;
  FOR_OWN_ITEMS(j, tile) marks[j % ITEMS / RUN] |= (uint)(tile.values[j] > 0) << j % ITEMS % RUN;
  WAIT_FOR_GROUP();
}

INLINE void blank_gaps(const Tile tile, const uint* marks) {
#if MAY_HAVE_GAPS
  WAIT_FOR_GROUP();
  FOR_OWN_ITEMS(j, tile) {
    if (marks[j % ITEMS / RUN] >> j % ITEMS % RUN & 1) tile.values[j] = NAN;
  }
#endif
}

#include "filters/boxes.cl"

#if CORE == CORE_NONE

INLINE void fill(const Pass pass, const Row row, const Tile tile, __global const double* table, int index) {
  if (is_inside(row, tile.first, tile.first + tile.count)) {
    FOR_STRIPE(j, tile) tile.values[j] = input(row, tile.first + j, KeepGaps);
  } else {
    FOR_STRIPE(j, tile) tile.values[j] = input(row, clamp(tile.first + j, 0, row.length - 1), KeepGaps);
  }
}

#elif CORE == CORE_TAPS

// y(i) = sum of table(k) x(i + edges[0] + k)
INLINE void fill(const Pass pass, const Row row, const Tile tile, __global const double* table, int index) {
  const int taps = pass.edges[3] - pass.edges[0];
  const int first = tile.first + pass.edges[0];
  const int staged = tile.count + taps + LANES;
  if (is_inside(row, first, first + staged)) {
    for (int j = ITEM; j < staged; j += GROUP) tile.second[j] = input(row, first + j, KeepGaps);
  } else {
    for (int j = ITEM; j < staged; j += GROUP) tile.second[j] = mirrored_input(row, first + j, KeepGaps);
  }
  WAIT_FOR_GROUP();
  for (int j = ITEM * LANES; j < tile.count; j += GROUP * LANES) {
    wide_lane sum = 0;
    for (int k = 0; k < taps; ++k) sum += table[k] * LOAD_LANES(tile.second + j + k);
    STORE_LANES(sum, tile.values + j);
  }
}

#elif CORE == CORE_FFT

// `table` holds the convolved segments.
INLINE void fill(const Pass pass, const Row row, const Tile tile, __global const double* table, int index) {
  uint marks[RUNS];
  if (MAY_HAVE_GAPS) find_gaps(pass, row, tile, marks);
  table += (size_t)(index / pass.tiles) * pass.segments * pass.segment_length * 2;
  const int first = tile.first - pass.in_offset + pass.segment_offset;
  FOR_STRIPE(j, tile) {
    const int output = clamp(first + j, 0, pass.segments * pass.segment_hop - 1);
    const int stretch = output / (pass.segment_hop / 2);
    const int place = output - stretch * (pass.segment_hop / 2);
    tile.values[j] = table[2 * ((size_t)(stretch / 2) * pass.segment_length + place) + stretch % 2];
  }
  blank_gaps(tile, marks);
}

#elif CORE == CORE_POLE_ZERO

// y(i) = x(i) + decay * (the sum of x before i); `table` holds that sum at each tile's start. After a gap
// the sum starts again from its value before the gap.
INLINE void fill(const Pass pass, const Row row, const Tile tile, __global const double* table, int index) {
  FOR_STRIPE(j, tile) {
    const int place = tile.first + j;
    tile.values[j] = is_inside(row, place, place + 1) ? input(row, place, ZeroGaps) : 0;
  }
  accumulate(tile, tile.values, ITEM == 0 ? table[index] : 0);
  FOR_STRIPE(j, tile) {
    const double x = input(row, clamp(tile.first + j, 0, row.length - 1), KeepGaps);
    tile.values[j] = x + pass.decay * (tile.values[j] - x);
  }
}

#endif

INLINE double output(const Pass pass, const Row row, const Tile tile, int j) {
  return after(HAS_BOXES ? tile.values[j] / pass.divisor : tile.values[j], row.numbers);
}

// This work-item's share of the tile's own numbers that a formula turns into gaps.
INLINE uint gaps_made(const Pass pass, const Row row, const Tile tile) {
  const int last = min(tile.first + 1 + OWN, pass.count_to);
  uint gaps = 0;
  for (int place = max(tile.first + 1, pass.count_from) + ITEM; place < last; place += GROUP) {
    const int j = place - tile.first;
    if (HAS_BEFORE) gaps += !is_gap(row.samples[place]) && !isfinite((double)input(row, place, KeepGaps));
    if (HAS_AFTER) gaps += isfinite((double)tile.values[j]) && !isfinite(output(pass, row, tile, j));
  }
  return gaps;
}

// Fills the tile with this index, counts its gaps, and stores its outputs.
INLINE void filter(const Pass pass, const Row row, const Tile tile, __global const double* table, int index,
                   __global double* restrict out, __global uint* gap_count) {
  fill(pass, row, tile, table, index);
  WAIT_FOR_GROUP();
#if COUNTS_GAPS
  // A gap in the input shows in the output at its own place, so a tile with none there need not look.
  int has_gaps = 0;
  FOR_STRIPE(j, tile) has_gaps |= IS_SUSPECT(tile.values[j]);
  if (has_gaps || HAS_BEFORE) {
    uint gaps = 0;
    const int first = max(tile.first + 1, pass.count_from);
    const int last = min(tile.first + 1 + OWN, pass.count_to);
    for (int place = tile.first + ITEM; place < last; place += GROUP) {
      gaps += place >= first && is_gap(row.samples[place]);
    }
    if (gaps > 0) atomic_add(gap_count, gaps);
  }
#endif
#if MAKES_GAPS
  const uint made = gaps_made(pass, row, tile);
  if (made > 0) atomic_add(gap_count, made);
#endif
#if STORES
  const int first = pass.out_offset + index % pass.tiles * OWN - 1;
  const int end = min(OWN + 1, pass.out_length - first);
  out += (size_t)(index / pass.tiles) * pass.out_length;
  for (int j = max(1, -first) + ITEM; j < end; j += GROUP) out[first + j] = output(pass, row, tile, j);
#endif
}

#define TILE_PARAMETERS                                                                 \
  ROW_PARAMETERS, __global const double* restrict table, __global double* restrict out, \
      __global uint* gap_count

// Declares `index`, `row`, `start` (the index in the record of the first own output) and the filled `tile`.
#define FILTER_TILE()                                                                                       \
  __local sum_t tile_values[TILE_ROOM];                                                                     \
  __local sum_t tile_second[CHANNELS > 1 ? TILE_ROOM : 1];                                                  \
  __local sum_pair tile_scratch[SCAN_SCRATCH];                                                              \
  const int index = pass.first_tile + get_group_id(0);                                                      \
  const Row row = ROW(index / pass.tiles);                                                                  \
  const long start = pass.tile_start + index % pass.tiles * OWN;                                            \
  const Tile tile = {tile_values, tile_second, tile_scratch, pass.in_offset + index % pass.tiles * OWN - 1, \
                     GROUP > 1 ? TILE : min((long)OWN, pass.samples - start) + 2};                          \
  filter(pass, row, tile, table, index, out, gap_count)

#if STORES
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void filter_tiles(TILE_PARAMETERS) {
  FILTER_TILE();
}
#endif
