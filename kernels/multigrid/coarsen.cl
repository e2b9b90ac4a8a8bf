// Builds one graph level from the cells or from the graph below.
//
// Space is cut into blocks that double from level to level. Within a block, members that are joined by strong
// links form one node, so a node never bridges an insulator or a jump in conductivity. A member with no such
// link follows its strongest neighbour, in any block.

// Mirrors `Coarsening` in solvers/multigrid/hierarchy.cpp. A key holds the bits of a cell's x, y and z.
typedef struct {
  ulong block_bits;  // Those that tell the new blocks apart.
  ulong kept_bits;   // Those of the axes that this level does not coarsen.
  int key_shift[3];
  int of_cells;
  int first, end;         // The members.
  float cap, ground_cap;  // Bound the resistance within a node, relative to that of a link and of an anchor.
  float stretch;          // Multiplies it: a node's length in members, less one.
} Coarsening;

// A member this much better tied to fixed values than to its neighbours needs no coarse correction.
#define DOMINANT_ANCHOR 4
// A link is strong if it has this share of the strongest at either end.
#define STRONG 0.2f
// Axes that are coarsened together differ in strength by up to this factor.
#define LINK_GAIN 2

// Work arrays are indexed by member - level.first.
#define MEMBERS \
  Coarsening level, CELLS, global const int *link_starts, global const Link *links, global const ulong *keys
#define MEMBERS_NAMES level, CELLS_NAMES, link_starts, links, keys

INLINE ulong key_of_site(Coarsening level, Site site) {
  return (ulong)site.at[0] | (ulong)site.at[1] << level.key_shift[1] |
         (ulong)site.at[2] << level.key_shift[2];
}

INLINE ulong key_of(MEMBERS, int member) {
  return level.of_cells ? key_of_site(level, site_of(box, member)) : keys[member];
}

// A link as seen while coarsening: `to` is -1 for a fixed value, and `apart` has the key bits that differ.
typedef struct {
  int to;
  real weight;
  ulong apart;
} Tie;

INLINE Tie cell_tie(MEMBERS, Site site, int axis, int side) {
  Tie tie = {-1, 0, 0};
  if (axis >= box.dimensions || (is_periodic(box, axis) && box.cells[axis] == 1)) return tie;
  global const real* rho = resistivity + (size_t)axis * medium.resistivity_stride;
  const bool outermost = is_outermost(box, site, axis, side), at_wall = outermost && !is_periodic(box, axis);
  const int next = next_index(box, site, axis, side);
  const real beyond = at_wall ? wall_resistivity[wall_index(box, site, axis, side)] : rho[next];
  const int there = !outermost ? site.at[axis] + 2 * side - 1 : side ? 0 : box.cells[axis] - 1;
  tie.to = at_wall || beyond == 0 ? -1 : next;
  tie.weight = (real)medium.weight[axis] / (rho[site.index] + beyond);
  tie.apart = (ulong)(site.at[axis] ^ there) << level.key_shift[axis];
  return tie;
}

// Runs the statements for each `tie` of a member that conducts.
#define FOR_EACH_TIE(member, statements)                                                         \
  if (level.of_cells) {                                                                          \
    const Site site = site_of(box, member);                                                      \
    _Pragma("unroll") for (int face = 0; face < 6; ++face) {                                     \
      const Tie tie = cell_tie(MEMBERS_NAMES, site, face / 2, face % 2);                         \
      if (tie.weight > 0) {                                                                      \
        statements                                                                               \
      }                                                                                          \
    }                                                                                            \
  } else {                                                                                       \
    for (int slot = link_starts[member]; slot < link_starts[member + 1]; ++slot) {               \
      const Tie tie = {links[slot].to, links[slot].weight, keys[member] ^ keys[links[slot].to]}; \
      if (tie.weight > 0) {                                                                      \
        statements                                                                               \
      }                                                                                          \
    }                                                                                            \
  }

INLINE bool is_free_cell(CELLS, int cell) {
  bool conducts = false;
  for (int axis = 0; axis < box.dimensions; ++axis) {
    const real rho = resistivity[(size_t)axis * medium.resistivity_stride + cell];
    conducts |= rho > 0 && rho < INFINITY;
  }
  return conducts;
}

INLINE real cell_absorption(CELLS, int cell) {
  return medium.absorption_varies ? absorption[cell] : (real)medium.absorption;
}

// Each member's strongest link, or -1 if the next level leaves it out.
kernel void find_strengths(MEMBERS, global const real* anchors, global real* strengths) {
  FOR_EACH_NODE(member, level.first, level.end) {
    real strength = -1;
    if (!level.of_cells || is_free_cell(CELLS_NAMES, member)) {
      real strongest = 0, total = 0,
           anchor = level.of_cells ? cell_absorption(CELLS_NAMES, member) : anchors[member];
      FOR_EACH_TIE(
          member, if (tie.to < 0) { anchor += tie.weight; } else {
            total += tie.weight;
            strongest = max(strongest, tie.weight);
          })
      // A lone floating cell goes up one level, to become a part.
      if (anchor <= DOMINANT_ANCHOR * total && (total > 0 || level.of_cells)) strength = strongest;
    }
    strengths[member - level.first] = strength;
  }
}

// A label is a lower member of the same cluster, the member itself for a root, LEFT_OUT, or FOLLOWS(other).
#define LEFT_OUT (-1)
#define FOLLOWS(label) (-2 - (label))

INLINE int root_of(global const int* labels, int member) {
  while (labels[member] >= 0 && labels[member] != member) member = labels[member];
  return member;
}

// The same from both ends of a link, so that two members can agree between equal links.
INLINE uint tie_breaker(uint a, uint b) { return (a * 0x9E3779B1u ^ b * 0x9E3779B1u) * 0x85EBCA6Bu + a + b; }

// One round of taking the lowest root over strong links within the block. The first has no `labels`.
kernel void label_clusters(MEMBERS, global const real* strengths, global const int* labels,
                           global int* next_labels) {
  const bool is_first_round = !labels;
  FOR_EACH_NODE(member, level.first, level.end) {
    const int own = member - level.first;
    const real strength = strengths[own];
    if (strength < 0 || (!is_first_round && labels[own] < 0)) {
      next_labels[own] = strength < 0 ? LEFT_OUT : labels[own];
      continue;
    }
    int lowest = is_first_round ? own : root_of(labels, own), favourite = own;
    bool joined = !is_first_round;
    real best = 0;
    FOR_EACH_TIE(
        member, const int other = tie.to - level.first; if (tie.to >= 0 && strengths[other] >= 0) {
          if (!(tie.apart & level.block_bits) && tie.weight >= STRONG * max(strength, strengths[other])) {
            joined = true;
            lowest = min(lowest, is_first_round ? other : root_of(labels, other));
          }
          if (tie.weight > best ||
              (tie.weight == best && tie_breaker(own, other) > tie_breaker(own, favourite))) {
            best = tie.weight;
            favourite = other;
          }
        })
    next_labels[own] = joined || favourite == own ? lowest : FOLLOWS(favourite);
  }
}

// The root of each member's cluster. A follower joins what it reaches in two hops: a cluster,
// or a pair that follow each other.
kernel void find_roots(int count, global const int* labels, global int* roots) {
  FOR_EACH_NODE(member, 0, count) {
    int root = labels[member] == LEFT_OUT ? LEFT_OUT : member;
    for (int hop = 0, at = member; hop < 3 && root != LEFT_OUT; ++hop) {
      at = root_of(labels, at);
      const int next = labels[at] >= 0 ? at : FOLLOWS(labels[at]);
      if (next == at || labels[next] == FOLLOWS(at)) {
        root = min(at, next);
        break;
      }
      at = next;
    }
    roots[member] = root;
  }
}

// One bit per member, set for roots, and the bits in each word.
kernel void count_roots(int count, global const int* roots, global uint* root_bits,
                        global uint* root_counts) {
  FOR_EACH_NODE(word, 0, (count + 31) / 32) {
    uint bits = 0;
    for (int bit = 0; bit < min(32, count - 32 * word); ++bit)
      bits |= (uint)(roots[32 * word + bit] == 32 * word + bit) << bit;
    root_bits[word] = bits;
    root_counts[word] = popcount(bits);
  }
}

// `roots_before` has one count per word; the new level's nodes start at `coarse_first`.
kernel void assign_parents(MEMBERS, global const int* roots, global const uint* root_bits,
                           global const ulong* roots_before, int coarse_first, global int* member_parents,
                           global ulong* new_keys, global uint* child_counts) {
  FOR_EACH_NODE(member, level.first, level.end) {
    const int root = roots[member - level.first];
    if (root < 0) {
      member_parents[member] = -1;
      continue;
    }
    const int number = roots_before[root / 32] + popcount(root_bits[root / 32] & ((1u << root % 32) - 1));
    member_parents[member] = coarse_first + number;
    atomic_inc(child_counts + number);
    if (root == member - level.first) new_keys[coarse_first + number] = key_of(MEMBERS_NAMES, member);
  }
}

// Moves a level's scanned counts to their place in the list of all levels.
kernel void place_starts(int count, global const ulong* scanned, int offset, int first, global int* starts) {
  FOR_EACH_NODE(node, 0, count + 1) starts[first + node] = offset + scanned[node];
}

// Lists the children in any order, counting `child_counts` down, and finds each one's strongest link within
// its node.
kernel void list_children(MEMBERS, global const int* member_parents, int coarse_first,
                          global const int* child_starts, global uint* child_counts, global int* children,
                          global real* inner_weights) {
  FOR_EACH_NODE(member, level.first, level.end) {
    const int parent = member_parents[member];
    if (parent < 0) continue;
    children[child_starts[parent] + atomic_dec(child_counts + parent - coarse_first) - 1] = member;
    real inner = 0;
    FOR_EACH_TIE(member, if (tie.to >= 0 && member_parents[tie.to] == parent) inner = max(inner, tie.weight);)
    inner_weights[member - level.first] = inner;
  }
}

#define REMEMBERED_NEIGHBOURS 48

// Sorts each node's children, which fixes the order of all sums, and counts its links. The count is too high
// for a node with very many neighbours.
kernel void count_links(MEMBERS, global const int* member_parents, int coarse_first, int coarse_end,
                        global const int* child_starts, global int* children, global uint* link_counts) {
  FOR_EACH_NODE(node, coarse_first, coarse_end) {
    const int begin = child_starts[node], end = child_starts[node + 1];
    for (int next = begin + 1; next < end; ++next) {
      const int child = children[next];
      int place = next;
      for (; place > begin && children[place - 1] > child; --place) children[place] = children[place - 1];
      children[place] = child;
    }
    int seen[REMEMBERED_NEIGHBOURS], count = 0;
    for (int place = begin; place < end; ++place) {
      const int member = children[place];
      FOR_EACH_TIE(
          member, const int other = tie.to < 0 ? -1 : member_parents[tie.to];
          if (other >= 0 && other != node) {
            bool known = false;
            for (int k = 0; k < min(count, REMEMBERED_NEIGHBOURS); ++k) known |= seen[k] == other;
            if (!known && count < REMEMBERED_NEIGHBOURS) seen[count] = other;
            count += !known;
          })
    }
    link_counts[node - coarse_first] = count;
  }
}

// The resistance from a member to its node's centre, relative to that of one of the member's ties.
INLINE real inner_resistance(real weight, real inner_weight, real gain, real cap) {
  return inner_weight > 0 ? min(cap, gain * weight / inner_weight) / 2 : 0;
}

// Ties between two nodes add in parallel, each in series with the ways to the two centres. That halves the
// plain sum in a uniform medium, as rediscretising does, and keeps it across a thin barrier.
// `grounds` is the part of the anchor that scales like a link; the rest is absorption.
kernel void link_nodes(MEMBERS, global const int* member_parents, global const real* inner_weights,
                       int coarse_first, int coarse_end, global const int* child_starts,
                       global const int* children, global Link* new_links, global real* grounds,
                       global real* masses, global real* anchors, global real* diagonals,
                       global int* any_floating) {
  FOR_EACH_NODE(node, coarse_first, coarse_end) {
    global Link* own = new_links + link_starts[node];
    int count = 0;
    real ground = 0, mass = 0, total = 0;
    for (int place = child_starts[node]; place < child_starts[node + 1]; ++place) {
      const int member = children[place];
      const real inner = inner_weights[member - level.first];
      real fixed = level.of_cells ? 0 : grounds[member];
      mass += level.of_cells ? cell_absorption(CELLS_NAMES, member) : masses[member];
      FOR_EACH_TIE(
          member, const int other = tie.to < 0 ? -1 : member_parents[tie.to];
          if (other < 0) { fixed += tie.weight; } else if (other != node) {
            const real detour =
                inner_resistance(tie.weight, inner, LINK_GAIN, level.cap) +
                inner_resistance(tie.weight, inner_weights[tie.to - level.first], LINK_GAIN, level.cap);
            const real weight =
                tie.apart & level.kept_bits ? tie.weight : tie.weight / (1 + level.stretch * detour);
            int k = 0;
            while (k < count && own[k].to != other) ++k;
            own[k].weight = k < count ? own[k].weight + weight : weight;
            own[k].to = other;
            count += k == count;
            total += weight;
          })
      ground += fixed / (1 + level.stretch * inner_resistance(fixed, inner, 1, level.ground_cap));
    }
    for (int k = count; k < link_starts[node + 1] - link_starts[node]; ++k) {
      own[k].to = node;
      own[k].weight = 0;
    }
    grounds[node] = ground;
    masses[node] = mass;
    anchors[node] = ground + mass;
    diagonals[node] = ground + mass + total;
    if (diagonals[node] == 0) atomic_or(any_floating, 1);
  }
}

// A float64 array in the cycle's precision.
kernel void narrow(ulong first, int count, global const wide* in, wide factor, global real* out) {
  FOR_EACH_NODE(index, 0, count) out[first + index] = factor * in[first + index];
}
