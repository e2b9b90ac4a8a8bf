// Filters made of three adjoining boxes, B0, B1 and B2, between the pass's four edges. From one output to the
// next each box gains a sample and loses one, so the cost does not depend on their lengths. Integer samples
// give exact sums.

#define HAS_BOXES (CORE >= CORE_RUNNING_BASELINE)

#if HAS_BOXES

INLINE sum_pair combine(const Pass pass, sum_t b0, sum_t b1, sum_t b2) {
#if CORE == CORE_RUNNING_BASELINE
  return (sum_pair)((pass.edges[1] - pass.edges[0]) * b1 - b0, 0);
#elif CORE == CORE_SECOND_DERIVATIVE
  return (sum_pair)((b1 - b0) + (b1 - b2), 0);
#else
  return (sum_pair)(b2 - b0, (b0 - b1) + (b2 - b1));
#endif
}

// Writes the change from each output to the next.
INLINE void write_changes(const Pass pass, const Row row, const Tile tile, Gaps gaps, bool may_mirror) {
  FOR_STRIPE(j, tile) {
    sum_t x[4];
    sum_t odd[4];
#pragma unroll
    for (int edge = 0; edge < 4; ++edge) {
      const int place = tile.first - 1 + pass.edges[edge] + j;
      x[edge] = may_mirror ? mirrored_input(row, place, gaps) : input(row, place, gaps);
      odd[edge] = may_mirror && is_reflected(row, place) ? -x[edge] : x[edge];
    }
    const sum_pair change = combine(pass, x[1] - x[0], x[2] - x[1], x[3] - x[2]);
    tile.values[j] = change.x;
    if (CORE == CORE_STEPS) tile.second[j] = change.y;
    if (CORE == CORE_DECAY_TRAPEZOID) tile.second[j] = (odd[3] - odd[2]) - (odd[1] - odd[0]);
  }
}

#if CORE == CORE_DECAY_TRAPEZOID

// The pole-zero filter gives (1 - c/2) x + c M, with M(n) = x(n)/2 + the sum of x before n. A trapezoid T
// ignores M's constant part, so nothing is carried between tiles and nothing grows:
//   T[M](i) - T[M](i - 1) = (T[x](i) + T[x](i - 1)) / 2.
// To mirror M at the record's ends, x changes sign there in that equation.
INLINE void sum_changes(const Pass pass, const Row row, const Tile tile, Gaps gaps) {
  const int first = tile.first - 1 + pass.edges[0];
  const int rise = pass.edges[1] - pass.edges[0];
  const int span = pass.edges[3] - pass.edges[0];
  const bool may_mirror = !is_inside(row, first, first + span);
  const double half_decay = pass.decay / 2;
  double start = 0;
  double odd_start = 0;
  for (int k = ITEM; k < span; k += GROUP) {
    const double x = may_mirror ? mirrored_input(row, first + k, gaps) : input(row, first + k, gaps);
    const double odd = may_mirror && is_reflected(row, first + k) ? -x : x;
    const double weight = (k >= span - rise) - (k < rise);
    start += (1 - half_decay) * weight * x + half_decay * min(2 * rise, 2 * min(k, span - 1 - k) + 1) * odd;
    odd_start += weight * odd;
  }
  odd_start = accumulate(tile, tile.second, odd_start);
  if (ITEM == 0) start += half_decay * odd_start;
  FOR_STRIPE(j, tile) {
    const double both = tile.second[j] + (j > 0 ? tile.second[j - 1] : 0);
    tile.values[j] = (1 - half_decay) * tile.values[j] + half_decay * both;
  }
  accumulate(tile, tile.values, start);
}

#else

INLINE void sum_changes(const Pass pass, const Row row, const Tile tile, Gaps gaps) {
  sum_t box[3];
#pragma unroll
  for (int k = 0; k < 3; ++k) {
    box[k] = share_of_window(row, tile.first - 1 + pass.edges[k], tile.first - 1 + pass.edges[k + 1], gaps);
  }
  sum_pair start = combine(pass, box[0], box[1], box[2]);
  if (MAY_HAVE_GAPS) start.x += 0 * box[1];  // A gap there counts, though a trapezoid gives it no weight.
  accumulate(tile, tile.values, start.x);
  if (CORE == CORE_STEPS) accumulate(tile, tile.second, start.y);
}

#endif

#if MAY_HAVE_GAPS
// A NaN spoils a running sum to the tile's end. An over-range value rounds the sum away and then leaves it
// again, but shows for as long as it is in the first box, so one look in each such length finds it.
INLINE bool is_spoilt(const Pass pass, const Tile tile) {
  const int length = pass.edges[1] - pass.edges[0];
  const int looks = (tile.count - 1) / length + 1;
  int suspects = IS_SUSPECT(tile.values[tile.count - 1]);
  ROLLED for (int look = ITEM; look < looks; look += GROUP) suspects |=
      IS_SUSPECT(tile.values[look * length]);
  sum_pair all;
  scan_pairs((sum_pair)((sum_t)suspects), &all, tile.scratch);
  return all.x > 0;
}
#endif

INLINE void fill(const Pass pass, const Row row, const Tile tile, __global const double* table, int index) {
  if (is_inside(row, tile.first - 1 + pass.edges[0], tile.first + tile.count + pass.edges[3])) {
    write_changes(pass, row, tile, KeepGaps, false);
  } else {
    write_changes(pass, row, tile, KeepGaps, true);
  }
  sum_changes(pass, row, tile, KeepGaps);
#if MAY_HAVE_GAPS
  if (is_spoilt(pass, tile)) {
    uint marks[RUNS];
    find_gaps(pass, row, tile, marks);
    write_changes(pass, row, tile, ZeroGaps, true);
    sum_changes(pass, row, tile, ZeroGaps);
    blank_gaps(tile, marks);
  }
#endif
}

#endif
