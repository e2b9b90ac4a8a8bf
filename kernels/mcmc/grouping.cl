#pragma once
// A work-group takes many steps on a few walkers of one ensemble, moving them only by each other. That
// leaves the target unchanged whichever walkers they are, so between launches they are dealt out afresh,
// by a permutation that depends on the seed and the step alone.

INLINE uint scramble(uint x) {
  x = (x ^ (x >> 16)) * 0x21F0AAADu;
  x = (x ^ (x >> 15)) * 0x735A2D97u;
  return x ^ (x >> 15);
}

// A permutation of 0 ... count - 1: one of the next power of two, applied until it lands in range.
INLINE uint permuted(uint index, uint count, uint key) {
  const uint bits = 32 - clz(count - 1), mask = (1u << bits) - 1;
  do {
#pragma unroll
    for (uint round = 0; round < 4; ++round) {
      const uint round_key = scramble(key + round);
      index = (index * (round_key | 1) + (scramble(round_key) >> 1)) & mask;
      index ^= index >> (bits + 1) / 2;
    }
  } while (index >= count);
  return index;
}

// The walkers of this work-group: positions first ... first + size - 1 of its shuffled ensemble.
typedef struct {
  uint ensemble_first, ensemble_size, key;
  uint first, size;
  uint population;
} Group;

INLINE uint share_start(uint count, uint part, uint parts) { return (ulong)count * part / parts; }

// Each population has `walkers` walkers in `ensembles` ensembles, and each of those `groups` work-groups.
INLINE void find_group(uint walkers, uint ensembles, uint groups, uint key, Group* group) {
  const uint among_all = get_group_id(0) / groups, part = get_group_id(0) % groups;
  const uint ensemble = among_all % ensembles, first = share_start(walkers, ensemble, ensembles);
  group->population = among_all / ensembles;
  group->ensemble_first = group->population * walkers + first;
  group->ensemble_size = share_start(walkers, ensemble + 1, ensembles) - first;
  group->key = scramble(key + scramble(among_all));
  group->first = share_start(group->ensemble_size, part, groups);
  group->size = share_start(group->ensemble_size, part + 1, groups) - group->first;
}

// Members alternate between the colours 0 (red) and 1 (black).
INLINE int colour_size(Group group, int colour) { return (group.size + 1 - colour) / 2; }

INLINE uint walker_of(Group group, uint member) {
  return group.ensemble_first + permuted(group.first + member, group.ensemble_size, group.key);
}
