// The x axis: inverse transform, the pass's point function, and forward transform, in one kernel.

#define ROWS_PARAMETERS                                                                                    \
  AXIS_PARAMETERS, Constants constants, __global const real *restrict data, __global real *restrict cells, \
      __global wide *restrict partials, float fraction
#define ROWS_ARGUMENTS \
  work, plain_lines, roots, roots_again, control, gate, parts, constants, data, cells, partials, fraction

#define CELLS ((size_t)CELLS_X * CELLS_Y * CELLS_Z)

// The cell at position n of an axis; on a no-flux axis the odd cells come last, backwards.
#define CELL_AT(n, count, cosine) (!(cosine) ? (n) : 2 * (n) < (count) ? 2 * (n) : 2 * ((count)-1 - (n)) + 1)

// The cells that one lane holds: the same x and z in LANES rows.
typedef struct {
  int x, z;
  int_lane y;
  lane_mask inside;
} Site;

INLINE Site first_site(Place place) {
  const int_lane row = (int)first_row(place) + LANE_INDICES, clamped = min(row, CELLS_Y - 1);
  const Site site = {0, CELL_AT((int)plane_of(place), CELLS_Z, COSINE_Z),
                     COSINE_Y ? CELL_AT(clamped, CELLS_Y, (int_lane)1) : clamped,
                     PADDED_Y == CELLS_Y ? (lane_mask)-1 : to_lane_mask(row < CELLS_Y)};
  return site;
}

typedef union {
  int_lane all;
  int each[LANES];
} LaneRows;

INLINE size_t cell_index(Site site, int y) { return ((size_t)site.z * CELLS_Y + y) * CELLS_X + site.x; }

// Reads and writes an array in the user's order, [z, y, x].
INLINE lane gather(__global const real* array, Site site) {
  const LaneRows rows = {site.y};
#define GATHER_LANE(i) array[cell_index(site, rows.each[i])]
  return (lane)(EACH_LANE(GATHER_LANE));
}

INLINE void scatter(lane value, __global real* array, Site site, Place place) {
  const LaneRows rows = {site.y};
  const union {
    lane all;
    real each[LANES];
  } values = {value};
  for (int i = 0; i < LANES && first_row(place) + i < CELLS_Y; ++i) {
    array[cell_index(site, rows.each[i])] = values.each[i];
  }
}

// A sine series is a cosine series times this.
INLINE lane flip_odd_cells(lane value, Site site, __constant const uint* turns, int c) {
  const int x_and_z = (COSINE_X & turns[0] >> c & site.x) ^ (COSINE_Z & turns[2] >> c & site.z);
  if (COSINE_Y & turns[1] >> c) value = to_lane_mask((site.y & 1) != 0) ? -value : value;
  return x_and_z ? -value : value;
}

// `values` holds the pass's inputs before and its outputs after.
INLINE void apply_point(int pass, lane values[CHANNELS], tally tallies[POINT_TALLIES], Site site, Place place,
                        uint n, real time, Constants constants, __global const real* restrict data,
                        __global real* restrict cells) {
  site.x = CELL_AT((int)n, CELLS_X, COSINE_X);
  lane in[IN_DATA + DATA_ARRAYS], out[CHANNELS + POINT_TALLIES];
  in[IN_X] = site.x + (real)0.5;
  in[IN_Y] = to_lane(site.y) + (real)0.5;
  in[IN_Z] = site.z + (real)0.5;
  in[IN_TIME] = time;
  UNROLL for (int c = 0; c < CHANNELS; ++c) {
    in[IN_CHANNELS + c] = flip_odd_cells(values[c], site, passes[pass].turned_inputs, c);
  }
  // The compiler drops the arrays that a point function does not read.
  UNROLL for (int d = 0; d < DATA_ARRAYS; ++d) in[IN_DATA + d] = gather(data + d * CELLS, site);
  UNROLL for (int i = 0; i < CHANNELS + POINT_TALLIES; ++i) out[i] = 0;

  // Newton's method keeps the cells of its iterate, in the order that this kernel meets them.
  __global lane* kept = (__global lane*)cells + (size_t)place.line * LENGTH + n;
  UNROLL for (int f = 0; f < FIELDS; ++f) {
    if (pass == PASS_LOAD) out[f] = gather(cells + f * CELLS, site);
    if (pass == PASS_STORE) scatter(values[f], cells + f * CELLS, site, place);
    if (pass == PASS_RESIDUAL) kept[f * WORK_LANES] = values[f];
    in[IN_FIELDS + f] = pass == PASS_JACOBIAN ? kept[f * WORK_LANES] : (lane)0;
  }
  point_function(pass, constants, in, out);

  UNROLL for (int c = 0; c < CHANNELS; ++c) {
    values[c] = site.inside ? flip_odd_cells(out[c], site, passes[pass].turned_outputs, c) : (lane)0;
  }
  UNROLL for (int t = 0; t < POINT_TALLIES; ++t) {
    if (t >= passes[pass].tallies) break;
    if (passes[pass].maxima) {
      const wide_lane value = to_wide_lane(site.inside ? out[CHANNELS + t] : (lane)-INFINITY);
      tallies[t] = fmax(tallies[t], fmax(value.lo, value.hi));
    } else {
      tallies[t] += sum_of(site.inside ? out[CHANNELS + t] : (lane)0);
    }
  }
}

// With `in_registers`, the only channel goes from the last inverse butterfly through the point function to
// the first forward butterfly without touching local memory.
INLINE void run_rows(ROWS_PARAMETERS, __local lane* storage, int pass, bool in_registers) {
  if (control[gate] == 0) return;
  const Place place = find_place();
  const int inputs = passes[pass].inputs, outputs = passes[pass].outputs;
  LINE_SPACE lane* line = LINES_IN + line_start(place);
  if (HAS_PART(READ_PART)) read_series(line, work, roots, place, inputs, passes[pass].turned_inputs[0]);
#if FUSED
  start_inverse(line, roots, place, inputs);
#endif

  const Site site = first_site(place);
  const real time = control[TIME] + fraction * control[STEP];
  tally tallies[POINT_TALLIES];
  UNROLL for (int t = 0; t < POINT_TALLIES; ++t) tallies[t] = passes[pass].maxima ? -INFINITY : 0;
#if FUSED
  if (in_registers) {
    SHARE(j, SPAN_0, place.thread) {
      __local lane* first = line + cell_position(j);
      lane v[RADIX_0];
      UNROLL for (int r = 0; r < RADIX_0; ++r) v[r] = first[r * STRIDE_0];
      inverse_butterfly_0(v, roots, j);
      UNROLL for (int r = 0; r < RADIX_0; ++r) {
        lane values[CHANNELS] = {v[r]};
        apply_point(pass, values, tallies, site, place, j + r * SPAN_0, time, constants, data, cells);
        v[r] = values[0];
      }
      forward_butterfly_0(v, roots_again, j);
      UNROLL for (int r = 0; r < RADIX_0; ++r) first[r * STRIDE_0] = v[r];
    }
  } else {
    const int count = inputs;
    INVERSE_STAGE(0)
  }
#endif
  if (!in_registers && HAS_PART(WORK_PART)) {
    SHARE(n, LENGTH, place.thread) {
      LINE_SPACE lane* cell = line + cell_position(n);
      lane values[CHANNELS];
      UNROLL for (int c = 0; c < CHANNELS; ++c) values[c] = c < inputs ? cell[c * CHANNEL_STRIDE] : (lane)0;
      apply_point(pass, values, tallies, site, place, n, time, constants, data, cells);
      UNROLL for (int c = 0; c < CHANNELS; ++c) {
        if (c < outputs) cell[c * CHANNEL_STRIDE] = values[c];
      }
    }
  }
  wide totals[MOST_TALLIES];
  UNROLL for (int t = 0; t < POINT_TALLIES; ++t) totals[t] = collapse(tallies[t], passes[pass].maxima);

#if FUSED
  if (!in_registers) {
    SYNCHRONIZE();
    EACH_CHANNEL(c, outputs) stage_0(line + c * CHANNEL_STRIDE, roots_again, place.thread, true);
  }
  finish_forward(line, roots_again, place, outputs);
#endif
  if (HAS_PART(WRITE_PART))
    write_series(line, work, roots_again, place, outputs, passes[pass].turned_outputs[0]);
  if (HAS_PART(WORK_PART)) {
    store_tallies(totals, passes[pass].tallies, passes[pass].maxima, storage,
                  partials + (size_t)passes[pass].first_tally * get_num_groups(0));
  }
}

AXIS_KERNEL rows(ROWS_PARAMETERS, int pass) {
  DECLARE_STORAGE(CHANNELS);
  run_rows(ROWS_ARGUMENTS, storage, pass, false);
}

// The passes of the hot loop get kernels of their own.
#define SPECIAL_KERNEL(name, channels, pass)                           \
  AXIS_KERNEL name(ROWS_PARAMETERS, int unused) {                      \
    DECLARE_STORAGE(channels);                                         \
    run_rows(ROWS_ARGUMENTS, storage, pass, FUSED && (channels) == 1); \
  }
SPECIAL_KERNELS
