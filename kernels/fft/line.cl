// Where the lines of one axis are. THREADS work-items share a line and a work-group holds BATCH lines. On a
// FUSED axis they lie in local memory; on any other they lie in global memory, where VkFFT transforms them
// between our kernels.

#define GROUP_SIZE (THREADS * BATCH)
#define PAIRS ((LENGTH + 1) / 2)

#if FUSED
#define LINE_SPACE __local
#define POSITION_STRIDE (STRIDED ? BATCH : 1)
#define CHANNEL_STRIDE (BATCH * POSITIONS)
#else
#define LINE_SPACE __global
#define POSITION_STRIDE 1
#define CHANNEL_STRIDE ((size_t)LINES * LENGTH)
#endif

#if GROUP_SIZE == 1
#define SYNCHRONIZE()
#else
#define SYNCHRONIZE() barrier(CLK_LOCAL_MEM_FENCE)
#endif

// Runs i over this work-item's share of 0, ..., count - 1.
#define SHARE(i, count, thread)                                                                   \
  _Pragma("unroll 1") for (uint turn = 0, i = (thread); turn < ((count) + THREADS - 1) / THREADS; \
                           ++turn, i += THREADS) if ((count) % THREADS == 0 || i < (count))

typedef struct {
  uint line;    // which of the LINES
  uint thread;  // which of its THREADS
} Place;

// Neighbouring work-items touch neighbouring addresses: along a row, or across the lines of a strided axis.
INLINE Place find_place(void) {
#if FUSED
  const uint id = get_local_id(0), first = get_group_id(0) * BATCH;
  const Place place = {first + (STRIDED ? id % BATCH : id / THREADS), STRIDED ? id / BATCH : id % THREADS};
#else
  const uint id = get_global_id(0);
  const Place place = {STRIDED ? id / GROUP_SIZE * BATCH + id % BATCH : id / THREADS,
                       (STRIDED ? id / BATCH : id) % THREADS};
#endif
  return place;
}

INLINE size_t line_start(Place place) {
  return FUSED ? place.line % BATCH * (STRIDED ? 1 : POSITIONS) : (size_t)place.line * LENGTH;
}

// Positions are padded so that every stage's stride is odd, which avoids bank and cache-set conflicts.
INLINE uint cell_position(uint n) { return (CELL_POSITION)*POSITION_STRIDE; }
INLINE uint mode_position(uint k) { return (MODE_POSITION)*POSITION_STRIDE; }

// The work array [channel, z, y, x], in tiles of TILE_Y rows by TILE_X values, indexed in lanes.
INLINE size_t work_index(uint x_lane, uint y, uint z) {
  const uint tile = y / TILE_Y * (PADDED_X / TILE_X) + x_lane / (TILE_X / LANES);
  return (size_t)z * PLANE_LANES +
         ((tile * TILE_Y + y % TILE_Y) * (TILE_X / LANES) + x_lane % (TILE_X / LANES));
}

// Value n of a line that runs along y or z.
INLINE size_t strided_index(uint line, uint n) {
  const uint x_lane = line % (PADDED_X / LANES), other = line / (PADDED_X / LANES);
  return AXIS == 1 ? work_index(x_lane, n, other) : work_index(x_lane, other, n);
}

// Value j + offset, for a constant offset. Where that is whole tiles, it costs no register.
INLINE size_t offset_index(uint line, uint j, uint offset) {
  const bool is_additive = AXIS == 2 || offset % TILE_Y == 0;
  return is_additive ? strided_index(line, j) + strided_index(0, offset) : strided_index(line, j + offset);
}
