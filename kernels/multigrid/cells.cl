// The finest level of a varying medium in the cycle's precision, and conjugate gradients around the cycle.
// Conductances follow from one resistivity per cell: a reciprocal is cheaper than reading three weights.
// The vectors are zero in held and removed cells.

INLINE Row row_at(CELLS, global const real* e, Site site, lane centre) {
  FETCH_AHEAD(e, box, site, 1);
  FETCH_AHEAD(resistivity, box, site, 1);
  const lane c = ABSORPTION(LANE_AT, real, site);
  Row row = {c * centre, c};
  lane_mask is_free = 0;
  FOR_EACH_AXIS(axis) {
    global const real* rho = RESISTIVITY_ALONG(axis);
    const lane own = LANE_AT(rho, site.index);
    const real weight = is_periodic(box, axis) && box.cells[axis] == 1 ? 0 : medium.weight[axis];
    is_free |= own > 0 && own < (real)INFINITY;
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      const lane w = weight * reciprocal(own + neighbours(rho, wall_resistivity, box, site, axis, side, own));
      row.product += w * (centre - neighbours(e, 0, box, site, axis, side, centre));
      row.diagonal += w;
    }
  }
  const Row masked = {pick(is_free, row.product, 0), pick(is_free, row.diagonal, 0)};
  return masked;
}

INLINE wide wide_dot(lane a, lane b) { return sum_of_lanes(to_wide_lane(a) * to_wide_lane(b)); }

// Returns the site's part of out . r.
INLINE wide relax_site(CELLS, Step step, global const real* s, global const real* in, global real* out,
                       Site site) {
  FETCH_AHEAD(s, box, site, 0);
  const lane centre = LANE_AT(in, site.index), source = LANE_AT(s, site.index);
  const Row row = row_at(CELLS_NAMES, in, site, centre);
  const lane relaxed = RELAXED(step, centre, source, row.product * inverse_or_zero(row.diagonal));
  LANE_AT(out, site.index) = relaxed;
  return wide_dot(relaxed, row.diagonal * source);
}

kernel void relax_cells(CELLS, Step step, global const real* restrict s, global const real* restrict in,
                        global real* restrict out) {
  FOR_EACH_XYZ(box) relax_site(CELLS_NAMES, step, s, in, out, site_at(box, x, y, z));
}

// The cycle's last step, which gives z. Tallies z . r.
kernel void relax_cells_last(CELLS, Step step, global const real* restrict s, global const real* restrict in,
                             global real* restrict out, global Tally* partials, int slot) {
  local Tally scratch[GROUP_SIZE];
  wide alignment = 0;
  FOR_EACH_XYZ(box) alignment += relax_site(CELLS_NAMES, step, s, in, out, site_at(box, x, y, z));
  leave_tally(tally_of(alignment, 0, 0), scratch, partials, slot);
}

kernel void cell_defects(CELLS, Step step, global const real* restrict s, global const real* restrict in,
                         global real* restrict out) {
  FOR_EACH_XYZ(box) {
    const Site site = site_at(box, x, y, z);
    FETCH_AHEAD(s, box, site, 0);
    const Row row = row_at(CELLS_NAMES, in, site, LANE_AT(in, site.index));
    LANE_AT(out, site.index) = row.diagonal * LANE_AT(s, site.index) - row.product;
  }
}

kernel void prolong_to_cells(Box box, Step step, global const int* restrict parents,
                             global const real* restrict node_vectors, global real* restrict e) {
  FOR_EACH_XYZ(box) {
    const int index = site_at(box, x, y, z).index;
    const int_lane parent = *(global const int_lane*)(parents + index);
#define PARENT_VALUE(number) node_vectors[step.coarse + max(parent.s##number, 0)]
    LANE_AT(e, index) += to_lane_mask(parent >= 0) ? (lane)(EACH_LANE(PARENT_VALUE)) : (lane)0;
  }
}

// p = z + beta p, with beta = z . r / (its last value). The first direction is z.
kernel void turn_direction(Box box, global const real* restrict preconditioned,
                           global real* restrict direction, global const Tally* totals, int slot,
                           wide last_alignment) {
  const real beta = last_alignment > 0 ? totals[slot].sums[0] / last_alignment : 0;
  FOR_EACH_XYZ(box) {
    const int index = site_at(box, x, y, z).index;
    const lane fresh = LANE_AT(preconditioned, index);
    LANE_AT(direction, index) = beta > 0 ? fresh + beta * LANE_AT(direction, index) : fresh;
  }
}

// Tallies p . r and p . A p.
kernel void measure_direction(CELLS, global const real* restrict s, global const real* restrict direction,
                              global Tally* partials, int slot) {
  local Tally scratch[GROUP_SIZE];
  wide slope = 0, curvature = 0;
  FOR_EACH_XYZ(box) {
    const Site site = site_at(box, x, y, z);
    FETCH_AHEAD(s, box, site, 0);
    const lane p = LANE_AT(direction, site.index);
    const Row row = row_at(CELLS_NAMES, direction, site, p);
    slope += wide_dot(p, row.diagonal * LANE_AT(s, site.index));
    curvature += wide_dot(p, row.product);
  }
  leave_tally(tally_of(slope, curvature, 0), scratch, partials, slot);
}

// Goes to the least energy along p. With the true residual in the slope, rounding cannot build up.
kernel void follow_direction(Box box, global const real* restrict direction, global const Tally* totals,
                             int line_slot, wide unscale, global wide* restrict u, global Tally* partials,
                             int slot) {
  local Tally scratch[GROUP_SIZE];
  const Tally line = totals[line_slot];
  const wide length = line.sums[1] > 0 ? unscale * line.sums[0] / line.sums[1] : 0;
  Tally largest = tally_of(0, 0, 0);
  FOR_EACH_XYZ(box) {
    const Site site = site_at(box, x, y, z);
    largest = correct(u, site, solution_at(box, u, site),
                      length * to_wide_lane(LANE_AT(direction, site.index)), largest);
  }
  leave_tally(largest, scratch, partials, slot);
}
