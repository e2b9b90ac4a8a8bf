// Sums over floating parts: connected sets of cells with no path to a fixed value. Coarsening goes on until
// no links are left, so each such part ends as one node without an anchor, and the hierarchy is its
// labelling.

// (sum of the field, sum of |scale|, or of ones if that is null) over the cells below each node.
kernel void gather_parts(GRAPH, int first, int end, global const wide* field, global const wide* scale,
                         global double2* sums) {
  FOR_EACH_NODE(node, first, end) {
    double2 sum = 0;
    for (int slot = child_starts[node]; slot < child_starts[node + 1]; ++slot) {
      const int child = children[slot];
      sum += first == 0 ? (double2)(field[child], scale ? fabs(scale[child]) : 1) : sums[child];
    }
    sums[node] = sum;
  }
}

// From the top down, gives each node the ratio of its part's two sums, or 0 if the part does not float.
kernel void spread_parts(GRAPH, int first, int end, global double2* sums) {
  FOR_EACH_NODE(node, first, end) {
    const double2 own = sums[node];
    const double ratio = diagonals[node] == 0 && own.y > 0 ? own.x / own.y : 0;
    sums[node] = (double2)(parents[node] >= 0 ? sums[parents[node]].x : ratio, 0);
  }
}

kernel void subtract_parts(int cells, global const int* cell_parents, global const double2* sums,
                           global wide* field) {
  FOR_EACH_NODE(cell, 0, cells) {
    if (cell_parents[cell] >= 0) field[cell] -= sums[cell_parents[cell]].x;
  }
}

// Lowers `found` to the first cell whose part has a ratio beyond `limit`.
kernel void find_part(int cells, global const int* cell_parents, global const double2* sums, wide limit,
                      global int* found) {
  FOR_EACH_NODE(cell, 0, cells) {
    if (cell_parents[cell] >= 0 && fabs(sums[cell_parents[cell]].x) > limit) {
      atomic_min(found, cell);
      return;
    }
  }
}
