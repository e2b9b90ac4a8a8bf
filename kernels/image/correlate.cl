// Correlation of a volume [z, y, x] with TAPS_Z x TAPS_Y x TAPS_X weights. A work-item makes ROWS values of
// a column, so each value that it loads serves up to ROWS of them.
//
// Coordinates are padded: output (x, y, z) reads from (x, y, z) on, and the tables `from_x`, `from_y` and
// `from_z` turn those into the volume's own, or -1 for a zero. Away from the edges they only subtract BEFORE.

#define UNROLL _Pragma("unroll")
#define PRAGMA(words) _Pragma(#words)
#define UNROLL_BY(count) PRAGMA(unroll count)

typedef struct {
  __global const real* values;
  __global const int *from_x, *from_y;
  int width;
} Plane;

#if LANES == 1
INLINE
#else
__attribute__((noinline))
#endif
lane load_near_edge(__global const real* values, __global const int* from_x, int row, int width, int x) {
  if (row < 0) return 0;
  values += (size_t)row * width;
  if (LANES > 1 && x >= BEFORE_X && x - BEFORE_X + LANES <= width) return LOAD_LANES(values + x - BEFORE_X);
#define GATHER(i) (from_x[x + i] < 0 ? 0 : values[from_x[x + i]])
  return (lane)(EACH_LANE(GATHER));
}

// sums[r] += the sum over j of weights[j] plane(x, y + r + j), through a window that slides down the column.
INLINE void add_column(lane* sums, Plane plane, int x, int y, WEIGHT_SPACE const real* weights, bool inside) {
  __global const real* first = plane.values + ((long)(y - BEFORE_Y) * plane.width + (x - BEFORE_X));
#define LOAD_ROW(j)                                   \
  (inside ? LOAD_LANES(first + (long)(j)*plane.width) \
          : load_near_edge(plane.values, plane.from_x, plane.from_y[y + (j)], plane.width, x))
  lane window[ROWS];
  UNROLL for (int r = 1; r < ROWS; ++r) window[r] = LOAD_ROW(r - 1);
  UNROLL_BY(UNROLL_Y) for (int j = 0; j < TAPS_Y; ++j) {
    UNROLL for (int r = 1; r < ROWS; ++r) window[r - 1] = window[r];
    window[ROWS - 1] = LOAD_ROW(j + ROWS - 1);
    UNROLL for (int r = 0; r < ROWS; ++r) sums[r] += weights[j] * window[r];
  }
}

INLINE bool is_inside(int x, int columns, int y, int width, int height) {
  return x >= BEFORE_X && x - BEFORE_X + columns <= width && y >= BEFORE_Y &&
         y - BEFORE_Y + ROWS + TAPS_Y - 1 <= height;
}

INLINE void store_some(lane value, __global real* out, int room) {
  if (room >= LANES) {
    STORE_LANES(value, out);
  } else {
    real values[LANES];
    STORE_LANES(value, values);
    _Pragma("unroll 1") for (int i = 0; i < room; ++i) out[i] = values[i];
  }
}

// A work-group makes a tile of TILE_WIDTH x ROWS values. Returns its corner.
INLINE int3 find_tile(int width, int height) {
  const uint across = (width + TILE_WIDTH - 1) / TILE_WIDTH, down = (height + ROWS - 1) / ROWS;
  const uint tile = get_group_id(0);
  return (int3)((int)(tile % across * TILE_WIDTH), (int)(tile / across % down * ROWS),
                (int)(tile / across / down));
}

#define CORRELATE_ARGUMENTS                                                                                 \
  __global const real *restrict in, __global real *restrict out, WEIGHT_SPACE const real *restrict weights, \
      __global const int *restrict from_x, __global const int *restrict from_y,                             \
      __global const int *restrict from_z, int width, int height
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))

#if !SEPARABLE
// `weights` is [z, x, y].
KERNEL void correlate(CORRELATE_ARGUMENTS) {
  const int3 tile = find_tile(width, height);
  const int end = min(tile.x + TILE_WIDTH, width);
  for (int x = tile.x + get_local_id(0) * LANES; x < end; x += GROUP_SIZE * LANES) {
    const bool inside = is_inside(x, LANES + TAPS_X - 1, tile.y, width, height);
    lane sums[ROWS];
    UNROLL for (int r = 0; r < ROWS; ++r) sums[r] = 0;
    _Pragma("unroll 1") for (int k = 0; k < TAPS_Z; ++k) {
      const int z = TAPS_Z == 1 ? tile.z : from_z[tile.z + k];
      if (z < 0) continue;
      const Plane plane = {in + (size_t)z * height * width, from_x, from_y, width};
      WEIGHT_SPACE const real* own = weights + k * TAPS_X * TAPS_Y;
      if (inside) {
        UNROLL_BY(UNROLL_X)
        for (int i = 0; i < TAPS_X; ++i) add_column(sums, plane, x + i, tile.y, own + i * TAPS_Y, true);
      } else {
        _Pragma("unroll 1") for (int i = 0; i < TAPS_X; ++i)
            add_column(sums, plane, x + i, tile.y, own + i * TAPS_Y, false);
      }
    }
    __global real* first = out + ((size_t)tile.z * height + tile.y) * width + x;
    UNROLL for (int r = 0; r < ROWS; ++r) {
      if (tile.y + r < height) store_some(sums[r], first + (size_t)r * width, width - x);
    }
  }
}
#else
// Weights that are a product: TAPS_Y along y, then TAPS_X along x. The pass along y fills SPAN columns of
// local memory and the pass along x empties them, so the volume is read once and written once.
KERNEL void correlate(CORRELATE_ARGUMENTS) {
  __local real columns[ROWS * SPAN] __attribute__((aligned(64)));
  const int3 tile = find_tile(width, height);
  const Plane plane = {in + (size_t)tile.z * height * width, from_x, from_y, width};
  const int own_width = min(TILE_WIDTH, width - tile.x);
  for (int i = get_local_id(0) * LANES; i < own_width + TAPS_X - 1; i += GROUP_SIZE * LANES) {
    lane sums[ROWS];
    UNROLL for (int r = 0; r < ROWS; ++r) sums[r] = 0;
    if (is_inside(tile.x + i, LANES, tile.y, width, height)) {
      add_column(sums, plane, tile.x + i, tile.y, weights, true);
    } else {
      add_column(sums, plane, tile.x + i, tile.y, weights, false);
    }
    UNROLL for (int r = 0; r < ROWS; ++r) STORE_LANES(sums[r], columns + r * SPAN + i);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  // Four neighbouring lanes share their loads.
  const uint runs = SPAN / (4 * LANES);
  for (uint task = get_local_id(0); task < ROWS * runs; task += GROUP_SIZE) {
    const int r = task / runs, i = task % runs * 4 * LANES;
    if (i >= own_width || tile.y + r >= height) continue;
    lane sums[4] = {0, 0, 0, 0};
#if LANES == 1
    real window[(TAPS_X + 6) / 4 * 4];
    UNROLL for (int j = 0; j < (TAPS_X + 6) / 4; ++j) {
      const JOIN(REAL, 4) four = ((__local const JOIN(REAL, 4)*)columns)[task + j];
      window[4 * j] = four.x, window[4 * j + 1] = four.y, window[4 * j + 2] = four.z,
                 window[4 * j + 3] = four.w;
    }
    UNROLL
#else
    __local const real* window = columns + r * SPAN + i;
#endif
    for (int j = 0; j < TAPS_X; ++j) {
      UNROLL for (int a = 0; a < 4; ++a) sums[a] += weights[TAPS_Y + j] * LOAD_LANES(window + a * LANES + j);
    }
    __global real* first = out + ((size_t)tile.z * height + tile.y + r) * width + tile.x + i;
#if LANES == 1
    if (width % 4 == 0) {
      *(__global JOIN(REAL, 4)*)first = (JOIN(REAL, 4))(sums[0], sums[1], sums[2], sums[3]);
      continue;
    }
#endif
    UNROLL for (int a = 0; a < 4; ++a) store_some(sums[a], first + a * LANES, own_width - i - a * LANES);
  }
}
#endif
