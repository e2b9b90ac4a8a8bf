// The cycle for a uniform medium. A coarse cell joins two cells along each coarsened axis, or takes an odd
// last one alone, so only the last cell of an axis differs in width, and a level is a few numbers per axis.

// Mirrors `UniformAxis` in solvers/multigrid/uniform_cycle.cpp. Couplings are per unit volume.
typedef struct {
  float inner;
  float first_lower, second_last_upper, last_lower, last_upper;
  int joined;           // 2 if the next level coarsens this axis, else 1.
  float last_share[2];  // Of the last coarse cell's volume, for each of its children.
  float reach;          // A child's offset from its parent's centre, divided by the coarse `inner`.
  float last_reach[2];
} Axis;

typedef struct {
  Box box;
  Axis axes[3];
  float absorption;
} Level;

// `regular`, except at the position `place`.
INLINE lane unless_at(lane regular, Site site, int axis, int place, real special) {
  if (axis != 0) return site.at[axis] == place ? (lane)special : regular;
  return pick(to_lane_mask(columns(site) == place), special, regular);
}

INLINE lane coupling(Level level, Site site, int axis, int side) {
  const Axis line = level.axes[axis];
  const int last = level.box.cells[axis] - 1;
  const lane most = unless_at(line.inner, site, axis, side ? last - 1 : 0,
                              side ? line.second_last_upper : line.first_lower);
  return unless_at(most, site, axis, last, side ? line.last_upper : line.last_lower);
}

INLINE lane without_padding(Box box, Site site, lane values) {
  return pick(to_lane_mask(columns(site) < box.cells[0]), values, 0);
}

INLINE lane diagonal_at(Level level, Site site) {
  lane diagonal = level.absorption;
  FOR_EACH_AXIS(axis) diagonal += coupling(level, site, axis, 0) + coupling(level, site, axis, 1);
  return diagonal;
}

// Differences come first, so a large constant in e costs no accuracy.
INLINE lane product_at(Level level, global const real* e, Site site, lane centre) {
  FETCH_AHEAD(e, level.box, site, 1);
  lane product = (real)level.absorption * centre;
  FOR_EACH_AXIS(axis) {
    product += coupling(level, site, axis, 0) * (centre - neighbours(e, 0, level.box, site, axis, 0, centre));
    product += coupling(level, site, axis, 1) * (centre - neighbours(e, 0, level.box, site, axis, 1, centre));
  }
  return product;
}

INLINE lane relaxed_at(Level level, Step step, global const real* in, Site site) {
  FETCH_AHEAD(in + step.source, level.box, site, 0);
  const lane centre = LANE_AT(in + step.in, site.index), source = LANE_AT(in + step.source, site.index);
  const lane scaled =
      product_at(level, in + step.in, site, centre) * inverse_or_zero(diagonal_at(level, site));
  return without_padding(level.box, site, RELAXED(step, centre, source, scaled));
}

INLINE lane take_defect(Level level, Step step, global const real* in, global real* out, Site site) {
  FETCH_AHEAD(in + step.source, level.box, site, 0);
  const lane centre = LANE_AT(in + step.in, site.index), diagonal = diagonal_at(level, site);
  const lane defect = diagonal * LANE_AT(in + step.source, site.index) -
                      (real)step.pull * product_at(level, in + step.in, site, centre);
  if (step.push != 0)
    LANE_AT(out + step.out, site.index) =
        without_padding(level.box, site, centre + (real)step.push * defect * inverse_or_zero(diagonal));
  return defect;
}

INLINE int child_count(Level fine, Site parent, int axis) {
  if (axis >= DIMENSIONS) return 1;
  const int joined = fine.axes[axis].joined;
  return min(joined, fine.box.cells[axis] - joined * parent.at[axis]);
}

INLINE Site child_of(Level fine, Site parent, int x, int y, int z) {
  return site_at(fine.box, fine.axes[0].joined * parent.at[0] + x, fine.axes[1].joined * parent.at[1] + y,
                 fine.axes[2].joined * parent.at[2] + z);
}

INLINE lane share_of(Level fine, Level coarse, Site parent, int axis, int child) {
  const Axis line = fine.axes[axis];
  if (axis >= DIMENSIONS || line.joined == 1) return 1;
  return unless_at(0.5f, parent, axis, coarse.box.cells[axis] - 1,
                   child ? line.last_share[1] : line.last_share[0]);
}

// The mean defect of coarse cells' children: those in the fine vector at x, below the coarse row (y, z).
INLINE void restrict_at(Level fine, Level coarse, Step step, global const real* in, global real* out, int x,
                        int y, int z) {
  const bool halves = fine.axes[0].joined == 2;
  const Site parent = site_at(coarse.box, halves ? x / 2 : x, y, z);
  lane mean = 0;
#pragma unroll 1
  for (int plane = 0; plane < child_count(fine, parent, 2); ++plane) {
#pragma unroll 1
    for (int row = 0; row < child_count(fine, parent, 1); ++row) {
      mean += share_of(fine, coarse, parent, 1, row) * share_of(fine, coarse, parent, 2, plane) *
              take_defect(fine, step, in, out, child_of(fine, parent, 0, row, plane));
    }
  }
  if (halves)
    mean.lo = share_of(fine, coarse, parent, 0, 0).lo * mean.even +
              share_of(fine, coarse, parent, 0, 1).lo * mean.odd;
  const lane source =
      without_padding(coarse.box, parent, mean * inverse_or_zero(diagonal_at(coarse, parent)));
  if (halves) {
    *(global half_lane*)(out + step.coarse + parent.index) = source.lo;
  } else {
    LANE_AT(out + step.coarse, parent.index) = source;
  }
}

INLINE void add_correction(Level fine, Step step, global real* vectors, Site site, lane correction) {
  FETCH_AHEAD(vectors + step.in, fine.box, site, 0);
  const lane sum = (real)step.keep * LANE_AT(vectors + step.in, site.index) + correction;
  LANE_AT(vectors + step.out, site.index) = without_padding(fine.box, site, sum);
}

// A child takes its parent's value, tilted along each axis by three quarters of the coarse gradient on its
// own side and one quarter of the other. That blend cancels the second-order error of the coarse correction,
// and halves the convergence factor of linear interpolation. A gradient is a coupling times a difference, so
// it also holds the wall conditions.
INLINE void prolong_at(Level fine, Level coarse, Step step, global const real* in, global real* vectors,
                       Site parent) {
  global const real* e = in + step.coarse;
  const lane centre = LANE_AT(e, parent.index);
  lane tilt[3][2] = {{0, 0}, {0, 0}, {0, 0}};
  FOR_EACH_AXIS(axis) {
    const Axis line = fine.axes[axis];
    lane rise[2];
#pragma unroll
    for (int side = 0; side < 2; ++side)
      rise[side] = coupling(coarse, parent, axis, side) *
                   (neighbours(e, 0, coarse.box, parent, axis, side, centre) - centre);
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      tilt[axis][side] =
          unless_at(line.reach, parent, axis, coarse.box.cells[axis] - 1, line.last_reach[side]) *
          (0.75f * rise[side] - 0.25f * rise[1 - side]);
    }
  }
  _Pragma("unroll 1") for (int z = 0; z < child_count(fine, parent, 2); ++z) {
    _Pragma("unroll 1") for (int y = 0; y < child_count(fine, parent, 1); ++y) {
      const lane row = centre + (y ? tilt[1][1] : tilt[1][0]) + (z ? tilt[2][1] : tilt[2][0]);
      const lane even = row + tilt[0][0], odd = row + tilt[0][1];
      const bool joined = fine.axes[0].joined == 2;
      add_correction(fine, step, vectors, child_of(fine, parent, 0, y, z),
                     joined ? INTERLEAVE(even.lo, odd.lo) : row);
      if (joined && 2 * parent.at[0] + LANES < fine.box.cells[0])
        add_correction(fine, step, vectors, child_of(fine, parent, LANES, y, z), INTERLEAVE(even.hi, odd.hi));
    }
  }
}

// `in` and `out` are the same buffer; a step never writes a vector that it reads through `in`.
kernel void relax(Level level, Step step, global const real* restrict in, global real* restrict out) {
  FOR_EACH_XYZ(level.box) {
    const Site site = site_at(level.box, x, y, z);
    LANE_AT(out + step.out, site.index) = relaxed_at(level, step, in, site);
  }
}

// The cycle's last step, added straight to the solution.
kernel void relax_and_correct(Level level, Step step, global const real* restrict in, wide unscale,
                              global wide* restrict u, global Tally* partials, int slot) {
  local Tally scratch[GROUP_SIZE];
  Tally largest = tally_of(0, 0, 0);
  FOR_EACH_XYZ(level.box) {
    const Site site = site_at(level.box, x, y, z);
    const wide_lane old = solution_at(level.box, u, site);
    largest = correct(u, site, old, unscale * to_wide_lane(relaxed_at(level, step, in, site)), largest);
  }
  leave_tally(largest, scratch, partials, slot);
}

kernel void restrict_defect(Box walk, Level fine, Level coarse, Step step, global const real* restrict in,
                            global real* restrict out) {
  FOR_EACH_XYZ(walk) restrict_at(fine, coarse, step, in, out, x, y, z);
}

kernel void prolong(Box walk, Level fine, Level coarse, Step step, global const real* restrict in,
                    global real* restrict vectors) {
  FOR_EACH_XYZ(walk) prolong_at(fine, coarse, step, in, vectors, site_at(coarse.box, x, y, z));
}

// Steps on the small levels, by one work-group.
kernel void run_steps(global const Level* restrict levels, global const Step* restrict steps, int first,
                      int count, global real* vectors) {
  for (int number = first; number < first + count; ++number) {
    const Step step = steps[number];
    const Level fine = levels[step.level], coarse = levels[step.level + (step.kind != RELAX)];
    const Box across = step.kind == RESTRICT ? fine.box : coarse.box;
    const uint per_row = (across.cells[0] + LANES - 1) / LANES, height = coarse.box.cells[1];
    for (uint item = get_local_id(0); item < per_row * height * coarse.box.cells[2];
         item += get_local_size(0)) {
      const int x = item % per_row * LANES, y = item / per_row % height, z = item / per_row / height;
      const Site site = site_at(coarse.box, x, y, z);
      if (step.kind == RELAX) LANE_AT(vectors + step.out, site.index) = relaxed_at(fine, step, vectors, site);
      if (step.kind == RESTRICT) restrict_at(fine, coarse, step, vectors, vectors, x, y, z);
      if (step.kind == PROLONG) prolong_at(fine, coarse, step, vectors, vectors, site);
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
}

// Subtracts `shift` from a field, and tallies the sum of what is left and of its size.
kernel void shift_field(Box box, global wide* field, wide shift, global Tally* partials, int slot) {
  local Tally scratch[GROUP_SIZE];
  Tally sums = tally_of(0, 0, 0);
  FOR_EACH_XYZ(box) {
    const Site site = site_at(box, x, y, z);
    const wide_lane left =
        to_wide_mask(columns(site) < box.cells[0]) ? WIDE_LANE_AT(field, site.index) - shift : (wide_lane)0;
    WIDE_LANE_AT(field, site.index) = left;
    sums = combine(sums, tally_of(sum_of_lanes(left), sum_of_lanes(fabs(left)), 0));
  }
  leave_tally(sums, scratch, partials, slot);
}
