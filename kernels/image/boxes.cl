// Kernels over a box of a volume, one work-item for each value. `size` is the whole volume's.

INLINE size_t index_of(int4 at, int4 size) { return ((size_t)at.z * size.y + at.y) * size.x + at.x; }

// A row takes whole work-groups. The work-item is idle if x is not below the box's.
INLINE int4 place_in(int4 box) {
  const uint across = (box.x + GROUP_SIZE - 1) / GROUP_SIZE, row = (uint)get_group_id(0) / across;
  return (int4)((int)((uint)get_group_id(0) % across * GROUP_SIZE + get_local_id(0)), (int)(row % box.y),
                (int)(row / box.y), 0);
}

#define PLACE_IN(box)            \
  const int4 at = place_in(box); \
  if (at.x >= box.x) return

__kernel void copy_box(__global const real* in, __global real* out, int4 size, int4 box) {
  PLACE_IN(box);
  out[index_of(at, size)] = in[index_of(at, size)];
}

// The mean of each block of `factor` values, or its middle one. Blocks at the far edges may be smaller.
__kernel void downsample(__global const real* in, __global real* out, int4 size, int4 box, int4 factor,
                         int picks) {
  PLACE_IN(box);
  const int4 first = at * factor, count = min(factor, size - first);
  if (picks) {
    out[index_of(at, box)] = in[index_of(first + count / 2, size)];
    return;
  }
  wide sum = 0;
  for (int z = 0; z < count.z; ++z) {
    for (int y = 0; y < count.y; ++y) {
      for (int x = 0; x < count.x; ++x) sum += in[index_of(first + (int4)(x, y, z, 0), size)];
    }
  }
  out[index_of(at, box)] = sum / ((wide)count.x * count.y * count.z);
}

// Moves each value of the box at `corner` towards zero by `threshold`.
__kernel void shrink(__global real* values, int4 size, int4 corner, int4 box, real threshold) {
  PLACE_IN(box);
  __global real* value = values + index_of(corner + at, size);
  *value -= clamp(*value, -threshold, threshold);
}

// The sum of squares of each row of the box at `corner`.
__kernel void row_squares(__global const real* values, int4 size, int4 corner, int4 box,
                          __global wide* sums) {
  const int row = get_global_id(0);
  if (row >= box.y * box.z) return;
  values += index_of(corner + (int4)(0, row % box.y, row / box.y, 0), size);
  wide sum = 0;
  for (int x = 0; x < box.x; ++x) sum += (wide)values[x] * values[x];
  sums[row] = sum;
}
