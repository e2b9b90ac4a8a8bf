// The steps of a cycle on the graph levels.

INLINE real node_product(GRAPH, global const real* e, int node) {
  const real centre = e[node];
  real product = anchors[node] * centre;
  for (int slot = link_starts[node], end = link_starts[node + 1]; slot < end; ++slot)
    product += links[slot].weight * (centre - e[links[slot].to]);
  return product;
}

// `in` holds the vectors that the step reads: those of the cells when it restricts from them.
INLINE void step_node(GRAPH, Step step, global const real* in, global real* out, int node) {
  if (step.kind == RESTRICT) {
    real sum = 0;
    for (int slot = child_starts[node], end = child_starts[node + 1]; slot < end; ++slot)
      sum += in[step.in + children[slot]];
    out[step.coarse + node] = diagonals[node] > 0 ? sum / diagonals[node] : 0;
  } else if (step.kind == PROLONG) {
    if (parents[node] >= 0) out[step.out + node] += in[step.coarse + parents[node]];
  } else {
    const real product = node_product(GRAPH_NAMES, in + step.in, node), source = in[step.source + node];
    if (step.kind == DEFECT) {
      out[step.out + node] = diagonals[node] * source - product;
    } else {
      const bool alone = link_starts[node] == link_starts[node + 1];
      out[step.out + node] =
          alone ? source : RELAXED(step, in[step.in + node], source, product / diagonals[node]);
    }
  }
}

kernel void step_nodes(GRAPH, Step step, int first, int end, global const real* in, global real* out) {
  FOR_EACH_NODE(node, first, end) step_node(GRAPH_NAMES, step, in, out, node);
}

// Steps on the small levels, by one work-group. Level l has the nodes from level_starts[l - 1] on.
kernel void run_node_steps(GRAPH, global const int* restrict level_starts, global const Step* restrict steps,
                           int first, int count, global real* vectors) {
  for (int number = first; number < first + count; ++number) {
    const Step step = steps[number];
    const int level = step.level + (step.kind == RESTRICT);
    for (int node = level_starts[level - 1] + get_local_id(0); node < level_starts[level];
         node += get_local_size(0))
      step_node(GRAPH_NAMES, step, vectors, vectors, node);
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
}
