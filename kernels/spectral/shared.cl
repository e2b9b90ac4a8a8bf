// What the kernels of all axes share. One evaluation of the model is a chain of passes, each of which takes
// some series to the cells, applies a point function, and takes its outputs back:
//
//   columns (inverse) -> [middle] -> rows (inverse, point function, forward) -> [middle] -> columns (forward)
//
// The columns kernel ends one pass, updates the modes, and starts the next.

typedef struct {
  int inputs, outputs;
  uint turned_inputs[3], turned_outputs[3];  // for each axis, one bit per channel
  int tallies, first_tally;                  // what the point function adds up, and where that goes
  int maxima;                                // whether it takes maxima instead
} Pass;

__constant Pass passes[] = {PASS_TABLE};

#define HAS_PART(part) (FUSED || parts == (part))

// The roots come twice, or the compiler would keep one transform's twiddle factors in registers for the next.
#define AXIS_PARAMETERS                                                                                   \
  __global lane *restrict work, __global lane *restrict plain_lines, __global const root *restrict roots, \
      __global const root *restrict roots_again, __global const wide *restrict control, int gate, int parts

// Local memory holds the lines, and afterwards the tallies.
#define TALLY_CHUNK 8
#define TALLY_STORAGE \
  (LOCAL_SIZE == 1 ? 1 : (TALLY_CHUNK * (LOCAL_SIZE + 1) * sizeof(wide) / sizeof(lane) + 1))
#define LINE_STORAGE(channels) (FUSED ? (channels)*BATCH * POSITIONS : 0)
#define DECLARE_STORAGE(channels) \
  __local lane storage[LINE_STORAGE(channels) > TALLY_STORAGE ? LINE_STORAGE(channels) : TALLY_STORAGE]
#if FUSED
#define LINES_IN storage
#else
#define LINES_IN plain_lines
#endif

typedef HALF_OF(WIDE) tally;

INLINE tally sum_of(lane v) {
  const wide_lane both = to_wide_lane(v);
  return both.lo + both.hi;
}

INLINE wide combine(wide a, wide b, bool maxima) { return maxima ? fmax(a, b) : a + b; }

INLINE wide collapse(tally value, bool maxima) {
  const union {
    tally all;
    wide each[HALF_LANES];
  } lanes = {value};
  wide result = lanes.each[0];
  UNROLL for (int i = 1; i < HALF_LANES; ++i) result = combine(result, lanes.each[i], maxima);
  return result;
}

// Reduces values[0, count) over the work-group, in a fixed order, into partials[t * groups + group].
INLINE void store_tallies(const wide* values, int count, bool maxima, __local lane* storage,
                          __global wide* restrict partials) {
  const uint group = get_group_id(0), groups = get_num_groups(0);
#if LOCAL_SIZE == 1
  for (int t = 0; t < count; ++t) partials[(size_t)t * groups + group] = values[t];
#else
  enum { ROW = LOCAL_SIZE + 1, WIDTH = LOCAL_SIZE < 16 ? LOCAL_SIZE : 16 };
  __local wide* table = (__local wide*)storage;
  const uint id = get_local_id(0);
  UNROLL for (int first = 0; first < MOST_TALLIES; first += TALLY_CHUNK) {
    if (first >= count) break;
    const uint rows = min(count - first, TALLY_CHUNK);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int t = 0; t < TALLY_CHUNK; ++t) {
      if (first + t < MOST_TALLIES && t < rows) table[t * ROW + id] = values[first + t];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint task = id; task < rows * WIDTH; task += LOCAL_SIZE) {
      __local wide* row = table + task / WIDTH * ROW;
      wide value = row[task % WIDTH];
      for (uint i = task % WIDTH + WIDTH; i < LOCAL_SIZE; i += WIDTH) value = combine(value, row[i], maxima);
      row[task % WIDTH] = value;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint t = id; t < rows; t += LOCAL_SIZE) {
      wide value = table[t * ROW];
      for (uint i = 1; i < WIDTH; ++i) value = combine(value, table[t * ROW + i], maxima);
      partials[(size_t)(first + t) * groups + group] = value;
    }
  }
#endif
}

#define AXIS_KERNEL __kernel __attribute__((reqd_work_group_size(LOCAL_SIZE, 1, 1))) void
