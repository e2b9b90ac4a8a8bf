// Reductions that ride along with other kernels, in a fixed order. A tally is three sums, and two maxima of
// non-negative values. Each work-group leaves one in a slot of `partials`, and `finish_tallies` combines
// them.
#include "compute/group.cl"

typedef struct {
  wide sums[3], maxima[2];
} Tally;

INLINE Tally tally_of(wide first, wide second, wide third) {
  const Tally tally = {{first, second, third}, {0, 0}};
  return tally;
}

INLINE wide larger(wide a, wide b) { return b > a ? b : a; }

INLINE Tally combine(Tally a, Tally b) {
  const Tally both = {{a.sums[0] + b.sums[0], a.sums[1] + b.sums[1], a.sums[2] + b.sums[2]},
                      {larger(a.maxima[0], b.maxima[0]), larger(a.maxima[1], b.maxima[1])}};
  return both;
}

DEFINE_GROUP_REDUCTION(group_tally, Tally, combine)

INLINE void leave_tally(Tally own, local Tally* scratch, global Tally* partials, int slot) {
  const int group =
      get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2));
  const int groups = get_num_groups(0) * get_num_groups(1) * get_num_groups(2);
  const Tally total = group_tally(own, scratch);
  if (index_in_group() == 0) partials[slot * groups + group] = total;
}

// One work-group per slot, from `first_slot` on.
kernel void finish_tallies(global const Tally* partials, int groups, int first_slot, global Tally* totals) {
  local Tally scratch[GROUP_SIZE];
  const int slot = first_slot + get_group_id(0), rank = get_local_id(0);
  Tally own = tally_of(0, 0, 0);
#pragma unroll 4
  for (int group = rank; group < groups; group += GROUP_SIZE)
    own = combine(own, partials[slot * groups + group]);
  own = group_tally(own, scratch);
  if (rank == 0) totals[slot] = own;
}
