// Exclusive prefix sums in two passes: the total of each part, then each part from the totals before it.
#include "compute/group.cl"

DEFINE_GROUP_REDUCTION(group_count, ulong, ADD)
DEFINE_GROUP_SCAN(group_offset, ulong)

kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void total_parts(global const uint* counts,
                                                                                ulong count,
                                                                                global ulong* totals) {
  local ulong scratch[GROUP_SIZE];
  const uint part = get_group_id(0);
  const ulong end = part_start(count, part + 1);
  ulong total = 0;
  for (ulong i = part_start(count, part) + get_local_id(0); i < end; i += GROUP_SIZE) total += counts[i];
  total = group_count(total, scratch);
  if (get_local_id(0) == 0) totals[part] = total;
}

kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void scan_parts(global const uint* counts,
                                                                               ulong count,
                                                                               global const ulong* totals,
                                                                               global ulong* offsets) {
  local ulong scratch[GROUP_SIZE];
  const uint part = get_group_id(0), item = get_local_id(0);
  ulong before = 0;
  for (uint earlier = item; earlier < part; earlier += GROUP_SIZE) before += totals[earlier];
  before = group_count(before, scratch);

  const ulong end = part_start(count, part + 1);
  for (ulong first = part_start(count, part); first < end; first += GROUP_SIZE) {
    const ulong i = first + item;
    ulong total;
    const ulong offset = group_offset(i < end ? counts[i] : 0, &total, scratch);
    if (i < end) offsets[i] = before + offset;
    before += total;
  }
  if (item == 0 && part == get_num_groups(0) - 1) offsets[count] = before;
}
