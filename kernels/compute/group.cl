#pragma once
// Reductions and scans over a work-group of GROUP_SIZE work-items, a power of two, in a fixed order.
// Every work-item must call them. `scratch` holds GROUP_SIZE values and is free again on return.

INLINE uint index_in_group(void) {
  return get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
}

#define ADD(a, b) ((a) + (b))

// Defines `type name(type value, local type* scratch)`, which gives every work-item the combined value.
#define DEFINE_GROUP_REDUCTION(name, type, combine)                                  \
  INLINE type name(type value, local type* scratch) {                                \
    if (GROUP_SIZE == 1) return value;                                               \
    const uint item = index_in_group();                                              \
    scratch[item] = value;                                                           \
    for (uint span = GROUP_SIZE / 2; span > 0; span /= 2) {                          \
      barrier(CLK_LOCAL_MEM_FENCE);                                                  \
      if (item < span) scratch[item] = combine(scratch[item], scratch[item + span]); \
    }                                                                                \
    barrier(CLK_LOCAL_MEM_FENCE);                                                    \
    value = scratch[0];                                                              \
    barrier(CLK_LOCAL_MEM_FENCE);                                                    \
    return value;                                                                    \
  }

// Defines `type name(type value, type* total, local type* scratch)`: the sum over the earlier work-items.
#define DEFINE_GROUP_SCAN(name, type)                              \
  INLINE type name(type value, type* total, local type* scratch) { \
    *total = value;                                                \
    if (GROUP_SIZE == 1) return 0;                                 \
    const uint item = index_in_group();                            \
    scratch[item] = value;                                         \
    for (uint span = 1; span < GROUP_SIZE; span *= 2) {            \
      barrier(CLK_LOCAL_MEM_FENCE);                                \
      if (item >= span) value += scratch[item - span];             \
      barrier(CLK_LOCAL_MEM_FENCE);                                \
      scratch[item] = value;                                       \
    }                                                              \
    barrier(CLK_LOCAL_MEM_FENCE);                                  \
    *total = scratch[GROUP_SIZE - 1];                              \
    value = item > 0 ? scratch[item - 1] : 0;                      \
    barrier(CLK_LOCAL_MEM_FENCE);                                  \
    return value;                                                  \
  }

DEFINE_GROUP_REDUCTION(group_sum, wide, ADD)
DEFINE_GROUP_REDUCTION(group_min, wide, fmin)
DEFINE_GROUP_REDUCTION(group_max, wide, fmax)

// Where part `part` starts when `count` values are cut into one contiguous part per work-group.
INLINE ulong part_start(ulong count, ulong part) { return count * part / get_num_groups(0); }
