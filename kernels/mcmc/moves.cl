#pragma once
// A move proposes a new position for a walker from the walkers of the other colour, and returns the log
// of the factor that detailed balance needs besides the ratio of densities.

#include "random/ranlux.cl"

#if DIMENSION <= 48
#define EACH_COORDINATE(k) _Pragma("unroll") for (int k = 0; k < DIMENSION; ++k)
#else
#define EACH_COORDINATE(k) for (int k = 0; k < DIMENSION; ++k)
#endif

// Coordinate k of the walker in slot s is at [k * STRIDE + s].
typedef struct {
  STAGED const real* own;
  STAGED const real* others;
  int other_count;
  global const real* wraps;  // Per coordinate: the lower bound and the period.
  int_lane numbers[3];       // Random, of 24 bits.
} Neighbours;

typedef union {
  int_lane all;
  int slots[LANES];
} Partner;

INLINE int_lane below(int count, int_lane number) { return number * count >> 24; }

INLINE lane own_coordinate(const Neighbours* around, int k) { return LOAD_LANES(around->own + k * STRIDE); }

INLINE lane partner_coordinate(const Neighbours* around, const Partner* partner, int k) {
#define PARTNER_IN_LANE(l) around->others[k * STRIDE + partner->slots[l]]
  return (lane)(EACH_LANE(PARTNER_IN_LANE));
}

// On a circle, differences take the shorter way round and positions wrap.
INLINE lane separation(const Neighbours* around, int k, lane difference) {
  if (!(IS_PERIODIC(k))) return difference;
  const real period = around->wraps[2 * k + 1];
  return difference - period * rint(difference / period);
}

INLINE lane wrapped(const Neighbours* around, int k, lane x) {
  if (!(IS_PERIODIC(k))) return x;
  const real lower = around->wraps[2 * k], period = around->wraps[2 * k + 1];
  return x - period * floor((x - lower) / period);
}

// Goodman and Weare (2010): y = c + z (x - c), where z has density 1 / sqrt(z) on [1 / a, a], and the
// factor is z^(DIMENSION - 1). A circle is cut open opposite c; no stretch that crosses the cut has a
// reverse.
INLINE lane propose_stretch(const Neighbours* around, real root_least, real root_range, lane* y) {
  const Partner partner = {below(around->other_count, around->numbers[0])};
  const lane root = root_least + root_range * uniform_of_number(around->numbers[1]), z = root * root;
  lane log_factor = (DIMENSION - 1) * lane_log_of_normal(z);
  EACH_COORDINATE(k) {
    const lane centre = partner_coordinate(around, &partner, k);
    const lane arm = z * separation(around, k, own_coordinate(around, k) - centre);
    y[k] = wrapped(around, k, centre + arm);
    if (IS_PERIODIC(k))
      log_factor = 2 * fabs(arm) < around->wraps[2 * k + 1] ? log_factor : (lane)(-INFINITY);
  }
  return log_factor;
}

// Ter Braak (2006): y = x + g (a - b), which is symmetric. g = 2.38 / sqrt(2 DIMENSION) suits a Gaussian.
// Its scatter keeps walkers off a lattice, and one time in 32 it is nearly 1, to jump between modes.
INLINE lane propose_differential(const Neighbours* around, lane* y) {
  const int_lane first = below(around->other_count, around->numbers[0]);
  const int_lane second = below(around->other_count - 1, around->numbers[1]);
  const Partner a = {first}, b = {second < first ? second : second + 1};
  const lane u = uniform_of_number(around->numbers[2]);
  const lane g =
      u < 0.03125f ? 1 + (u - 0.015625f) * 0.001f : (0.6f + 0.6f * u) * (2.38f / sqrt(2.0f * DIMENSION));
  EACH_COORDINATE(k) {
    const lane difference = partner_coordinate(around, &a, k) - partner_coordinate(around, &b, k);
    y[k] = wrapped(around, k, own_coordinate(around, k) + g * separation(around, k, difference));
  }
  return 0;
}
