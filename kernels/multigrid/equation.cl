// The discrete equation in float64. Per unit volume, cell i balances
//
//   sum over faces of w (u_i - u_j) + c u_i = b_i,   w = 2 / (h^2 (rho_i + rho_j)),   rho = 1 / k,
//
// so w is the harmonic mean of the conductivities. Everything else is a choice of rho: infinity removes a
// cell, 0 holds it at the value in u, and behind each wall lies a ghost cell with rho = 0 (value),
// 2 / (transfer h) (transfer) or infinity (flux, which is part of b).

#define EQUATION                                                                            \
  Box box, Coefficients medium, global const wide *restrict resistivity,                    \
      global const wide *restrict wall_resistivity, global const wide *restrict absorption, \
      global const wide *restrict wall_values, global const wide *restrict u, global const wide *restrict b
#define EQUATION_NAMES box, medium, resistivity, wall_resistivity, absorption, wall_values, u, b

typedef struct {
  wide_lane residual, diagonal;
  wide_lane size;        // |A| |u| + |b|
  wide_lane exchange;    // What enters from sources, walls and held cells,
  wide_lane throughput;  // the sum of the sizes of those terms,
  wide_lane rounding;    // and of what was subtracted to get them.
  wide_lane energy;      // This cell's share of the sum of w (u_i - u_j)^2.
} Balance;

// 1 / value to rounding, and 0 for infinity. A GPU's own division branches, which would keep a stencil's
// loads apart; two Newton steps from its rough reciprocal do not.
#if IS_NVIDIA
INLINE wide scalar_reciprocal(wide value) {
  wide rough;
  __asm__("rcp.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(value));
  const wide error = 1 - value * rough, better = rough + rough * (error + error * error);
  return rough == 0 ? 0 : better + better * (1 - value * better);
}
#define RECIPROCAL_OF_LANE(number) scalar_reciprocal(value.s##number)
INLINE wide_lane wide_reciprocal(wide_lane value) { return (wide_lane)(EACH_LANE(RECIPROCAL_OF_LANE)); }
#else
INLINE wide_lane wide_reciprocal(wide_lane value) { return 1 / value; }
#endif

// Inlining drops the members that a kernel does not use.
INLINE Balance balance_at(EQUATION, Site site) {
  FETCH_AHEAD(u, box, site, 1);
  FETCH_AHEAD(b, box, site, 0);
  const wide_lane centre = WIDE_LANE_AT(u, site.index), source = WIDE_LANE_AT(b, site.index);
#if UNIFORM
  const wide_lane c = medium.absorption;
  const wide_mask is_free = to_wide_mask(columns(site) < box.cells[0]);
#else
  FETCH_AHEAD(resistivity, box, site, 1);
  const wide_lane c = ABSORPTION(WIDE_LANE_AT, wide, site);
  wide_mask is_free = 0;
#endif
  const wide_lane size = fabs(source) + fabs(c * centre);
  Balance sum = {source - c * centre, c, size, source - c * centre, size, size, 0};
  FOR_EACH_AXIS(axis) {
#if !UNIFORM
    global const wide* rho = RESISTIVITY_ALONG(axis);
    const wide_lane own = WIDE_LANE_AT(rho, site.index);
    is_free |= own > 0 && own < INFINITY;
#endif
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      const wide_mask outermost = to_wide_mask(is_at(site, axis, side ? box.cells[axis] - 1 : 0));
      wide_mask fixed = outermost & (long)(is_periodic(box, axis) ? 0 : -1);
      const wide_lane other = wide_neighbours(u, wall_values, box, site, axis, side, centre);
#if UNIFORM
      const wide_lane w = wide_pick(outermost, medium.outer[2 * axis + side], medium.inner[axis]);
      const wide_lane rise = other - centre;
      const wide_mask driven = fixed;
#else
      const wide_lane beyond = wide_neighbours(rho, wall_resistivity, box, site, axis, side, own);
      const wide_lane w = medium.weight[axis] * wide_reciprocal(own + beyond);
      const wide drop = side ? -medium.drop[axis] : medium.drop[axis];
      const wide_lane rise = other - centre + wide_pick(outermost, drop, 0);
      fixed |= beyond == 0;
      const wide_mask driven = fixed | (outermost & (long)(drop != 0 ? -1 : 0));
#endif
      const wide_lane flux = w * rise, terms = w * (fabs(other) + fabs(centre));
      const wide_lane outside = wide_pick(driven, 1, 0);
      sum.residual += flux;
      sum.diagonal += (is_periodic(box, axis) && box.cells[axis] == 1 ? 0 : 1) * w;
      sum.size += terms;
      sum.exchange += outside * flux;
      sum.throughput += outside * fabs(flux);
      sum.rounding += outside * terms;
      sum.energy += wide_pick(fixed, 1, 0.5) * flux * rise;
    }
  }
#define IF_FREE(member) wide_pick(is_free, sum.member, 0)
  const Balance balance = {IF_FREE(residual),   IF_FREE(diagonal), IF_FREE(size),  IF_FREE(exchange),
                           IF_FREE(throughput), IF_FREE(rounding), IF_FREE(energy)};
  return balance;
}

// The true residual r, as scale r / D for the cycle. Tallies r^2, |r|, |b| and a bound on |r / D|.
kernel void residual(EQUATION, wide scale, global real* restrict s, global Tally* partials, int slot) {
  local Tally scratch[GROUP_SIZE];
  wide squares = 0, sizes = 0, sources = 0, largest = 0;
  FOR_EACH_XYZ(box) {
    const Site site = site_at(box, x, y, z);
    const Balance balance = balance_at(EQUATION_NAMES, site);
#if UNIFORM
    // In a uniform medium D spans a few powers of two, so its reciprocal can be taken in the cycle's
    // precision.

    const wide_lane ratio = balance.residual * medium.unit;
    LANE_AT(s, site.index) =
        to_lane(scale * ratio) * inverse_or_zero(to_lane(balance.diagonal * medium.unit));
#else
    const wide_lane ratio =
        wide_pick(balance.diagonal > 0, balance.residual * wide_reciprocal(balance.diagonal), 0);
    LANE_AT(s, site.index) = to_lane(scale * ratio);
#endif
    squares += sum_of_lanes(balance.residual * balance.residual);
    sizes += sum_of_lanes(fabs(balance.residual));
    sources += sum_of_lanes(fabs(WIDE_LANE_AT(b, site.index)));
    largest += sum_of_lanes(fabs(ratio));
  }
  const Tally tally = {{squares, sizes, sources}, {largest, 0}};
  leave_tally(tally, scratch, partials, slot);
}

kernel void wide_residual(EQUATION, global wide* restrict r) {
  FOR_EACH_XYZ(box) {
    const Site site = site_at(box, x, y, z);
    WIDE_LANE_AT(r, site.index) = balance_at(EQUATION_NAMES, site).residual;
  }
}

// What the stopping rule needs besides the residual, in two slots.
kernel void audit(EQUATION, global Tally* partials, int slot) {
  local Tally scratch[GROUP_SIZE];
  wide squares = 0, energy = 0, exchange = 0, throughput = 0, rounding = 0;
  FOR_EACH_XYZ(box) {
    const Balance balance = balance_at(EQUATION_NAMES, site_at(box, x, y, z));
    squares += sum_of_lanes(balance.size * balance.size);
    energy += sum_of_lanes(balance.energy);
    exchange += sum_of_lanes(balance.exchange);
    throughput += sum_of_lanes(balance.throughput);
    rounding += sum_of_lanes(balance.rounding);
  }
  leave_tally(tally_of(squares, energy, 0), scratch, partials, slot);
  leave_tally(tally_of(exchange, throughput, rounding), scratch, partials, slot + 1);
}

INLINE wide_lane solution_at(Box box, global const wide* u, Site site) {
  FETCH_AHEAD(u, box, site, 0);
  return WIDE_LANE_AT(u, site.index);
}

// u = old + change, keeping the largest |change| and |u| in a tally.
INLINE Tally correct(global wide* u, Site site, wide_lane old, wide_lane change, Tally largest) {
  const wide_lane change_size = fabs(change), size = fabs(old + change);
  WIDE_LANE_AT(u, site.index) = old + change;
  largest.maxima[0] = larger(largest.maxima[0], FOLD_LANES(larger, change_size));
  largest.maxima[1] = larger(largest.maxima[1], FOLD_LANES(larger, size));
  return largest;
}
