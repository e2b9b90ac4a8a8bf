// The coarse levels of a varying medium are graphs: a node is a cluster of well-connected cells, with links
// to other nodes and an anchor, its conductance to fixed values. Nodes are numbered through all levels.

typedef struct __attribute__((packed, aligned(REAL_BYTES == 4 ? 8 : 4))) {
  int to;
  real weight;
} Link;

// `parents` holds -1 for a node that the next level leaves out.
#define GRAPH                                                                      \
  global const int *restrict link_starts, global const Link *restrict links,       \
      global const real *restrict anchors, global const real *restrict diagonals,  \
      global const int *restrict parents, global const int *restrict child_starts, \
      global const int *restrict children
#define GRAPH_NAMES link_starts, links, anchors, diagonals, parents, child_starts, children
