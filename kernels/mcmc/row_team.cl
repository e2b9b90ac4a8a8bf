#pragma once
// TEAM work-items share each walker's sums over rows of data. A work-group serves OWNERS walkers at a time,
// and work-item i is member i / OWNERS of team i % OWNERS, so that neighbours read the same row.

#define GROUP_SIZE (OWNERS * TEAM)
#define ROW_STRIDE TEAM
#define FAN_IN (TEAM > 64 ? 16 : TEAM > 8 ? 8 : TEAM)

typedef struct {
  int item;
  local wide_lane* partial_sums;  // One per work-item.
} RowTeam;

INLINE int first_row(RowTeam team) { return TEAM == 1 ? 0 : team.item / OWNERS; }

// Every member gets the same total, added in a fixed order.
INLINE wide_lane team_sum(RowTeam team, wide_lane value) {
#if TEAM > 1
  local wide_lane* sums = team.partial_sums;
  sums[team.item] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
#if TEAM > FAN_IN
  if (team.item < FAN_IN * OWNERS) {
#pragma unroll
    for (int k = 1; k < TEAM / FAN_IN; ++k) value += sums[team.item + k * FAN_IN * OWNERS];
    sums[team.item] = value;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  value = 0;
#pragma unroll
  for (int k = 0; k < FAN_IN; ++k) value += sums[team.item % OWNERS + k * OWNERS];
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  return value;
}
