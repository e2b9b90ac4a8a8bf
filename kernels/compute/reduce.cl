#include "compute/group.cl"

// Each work-group writes the sum, the sum of squares and the extremes of its part.
kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void reduce(global const real* restrict values,
                                                                           ulong count,
                                                                           global wide* partials) {
  local wide scratch[GROUP_SIZE];
  const uint part = get_group_id(0);
  const ulong end = part_start(count, part + 1);
  wide sum = 0, squares = 0, least = INFINITY, greatest = -INFINITY;
  for (ulong i = part_start(count, part) + get_local_id(0); i < end; i += GROUP_SIZE) {
    const wide value = values[i];
    sum += value;
    squares += value * value;
    least = value < least ? value : least;
    greatest = value > greatest ? value : greatest;
  }
  sum = group_sum(sum, scratch);
  squares = group_sum(squares, scratch);
  least = group_min(least, scratch);
  greatest = group_max(greatest, scratch);
  if (get_local_id(0) == 0) vstore4((JOIN(WIDE, 4))(sum, squares, least, greatest), part, partials);
}
