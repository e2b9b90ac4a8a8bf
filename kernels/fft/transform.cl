// Whole lines between the work array and `line`. Each function takes the first `count` channels; bit c of
// `turns` says that channel c is turned along this axis.

#define EACH_CHANNEL(c, count) _Pragma("unroll 1") for (int c = 0; c < (count); ++c)

#if FUSED
#define RUN_STAGE(s, forward)                                                                      \
  EACH_CHANNEL(c, count) JOIN(stage_, s)(line + c * CHANNEL_STRIDE, roots, place.thread, forward); \
  SYNCHRONIZE();
#define FORWARD_STAGE(s) RUN_STAGE(s, true)
#define INVERSE_STAGE(s) RUN_STAGE(s, false)

// All stages but stage 0, which callers fuse with whatever makes or takes the cells.
INLINE void finish_forward(__local lane* line, __global const root* restrict roots, Place place, int count) {
  SYNCHRONIZE();
  LATER_STAGES(FORWARD_STAGE)
}

INLINE void start_inverse(__local lane* line, __global const root* restrict roots, Place place, int count) {
  SYNCHRONIZE();
  LATER_STAGES_BACKWARDS(INVERSE_STAGE)
}
#endif

#if STRIDED
// Reads cells; on a fused axis, transforms them too.
INLINE void read_cells(LINE_SPACE lane* line, __global const lane* work, __global const root* restrict roots,
                       Place place, int count) {
  EACH_CHANNEL(c, count) SHARE(j, SPAN_0, place.thread) {
    lane v[RADIX_0];
    UNROLL for (int r = 0; r < RADIX_0; ++r) {
      v[r] = work[c * WORK_LANES + offset_index(place.line, j, r * SPAN_0)];
    }
#if FUSED
    forward_butterfly_0(v, roots, j);
#endif
    LINE_SPACE lane* first = line + c * CHANNEL_STRIDE + cell_position(j);
    UNROLL for (int r = 0; r < RADIX_0; ++r) first[r * STRIDE_0 * POSITION_STRIDE] = v[r];
  }
#if FUSED
  finish_forward(line, roots, place, count);
#endif
}

INLINE void write_cells(LINE_SPACE lane* line, __global lane* work, __global const root* restrict roots,
                        Place place, int count) {
#if FUSED
  start_inverse(line, roots, place, count);
#endif
  EACH_CHANNEL(c, count) SHARE(j, SPAN_0, place.thread) {
    LINE_SPACE const lane* first = line + c * CHANNEL_STRIDE + cell_position(j);
    lane v[RADIX_0];
    UNROLL for (int r = 0; r < RADIX_0; ++r) v[r] = first[r * STRIDE_0 * POSITION_STRIDE];
#if FUSED
    inverse_butterfly_0(v, roots, j);
#endif
    UNROLL for (int r = 0; r < RADIX_0; ++r) {
      work[c * WORK_LANES + offset_index(place.line, j, r * SPAN_0)] = v[r];
    }
  }
}

// A block is one pair of slots.
#define BLOCK_SLOTS 2
#define BLOCKS PAIRS
INLINE size_t block_index(Place place, uint block, uint i) {
  return strided_index(place.line, 2 * block + i);
}
INLINE void orient_block(lane* block, Place place) {}
#else
// Along x the lanes of a line are LANES rows, so a block is a square of the work array, transposed.
#define BLOCK_SLOTS LANES
#define BLOCKS (PADDED_X / LANES)
INLINE uint first_row(Place place) { return place.line % (PADDED_Y / LANES) * LANES; }
INLINE uint plane_of(Place place) { return place.line / (PADDED_Y / LANES); }
INLINE size_t block_index(Place place, uint block, uint i) {
  return work_index(block, first_row(place) + i, plane_of(place));
}
INLINE void orient_block(lane* block, Place place) {
  // Rows past the grid may hold anything, and would leak into the row that they are paired with.
  UNROLL for (int i = 0; i < LANES; ++i) {
    if (PADDED_Y != CELLS_Y && first_row(place) + i >= CELLS_Y) block[i] = 0;
  }
  transpose(block);
}
#endif

INLINE void read_series(LINE_SPACE lane* line, __global const lane* work, __global const root* restrict roots,
                        Place place, int count, uint turns) {
  // A work-item asks for READ_AHEAD blocks before it uses the first.
  EACH_CHANNEL(c, count)
  _Pragma("unroll 1") for (uint start = 0; start < BLOCKS; start += READ_AHEAD * THREADS) {
    lane blocks[READ_AHEAD][BLOCK_SLOTS];
    UNROLL for (int a = 0; a < READ_AHEAD; ++a) {
      const uint block = min(start + a * THREADS + place.thread, BLOCKS - 1u);
      UNROLL for (int i = 0; i < BLOCK_SLOTS; ++i) {
        blocks[a][i] = work[c * WORK_LANES + block_index(place, block, i)];
      }
    }
    UNROLL for (int a = 0; a < READ_AHEAD; ++a) {
      orient_block(blocks[a], place);
      UNROLL for (int i = 0; i < BLOCK_SLOTS; i += 2) {
        const uint m = ((start + a * THREADS + place.thread) * BLOCK_SLOTS + i) / 2;
        const Pair pair = {blocks[a][i], blocks[a][i + 1]};
        if (m < PAIRS) write_pair(line + c * CHANNEL_STRIDE, roots, m, turns >> c & 1, pair);
      }
    }
  }
}

INLINE void write_series(LINE_SPACE const lane* line, __global lane* work,
                         __global const root* restrict roots, Place place, int count, uint turns) {
  EACH_CHANNEL(c, count) SHARE(block, BLOCKS, place.thread) {
    lane slots[BLOCK_SLOTS];
    UNROLL for (int i = 0; i < BLOCK_SLOTS; i += 2) {
      const uint m = (block * BLOCK_SLOTS + i) / 2;
      Pair pair = {(lane)0, (lane)0};
      if (BLOCKS * BLOCK_SLOTS == 2 * PAIRS || m < PAIRS) {
        pair = read_pair(line + c * CHANNEL_STRIDE, roots, m, turns >> c & 1);
      }
      slots[i] = pair.first;
      slots[i + 1] = pair.second;
    }
    if (!STRIDED) transpose(slots);
    UNROLL for (int i = 0; i < BLOCK_SLOTS; ++i) work[c * WORK_LANES + block_index(place, block, i)] =
        slots[i];
  }
}
