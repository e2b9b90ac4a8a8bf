#pragma once
// A move proposes a new position for a walker from the walkers of the other colour, and returns the log
// of the factor that detailed balance needs besides the ratio of densities.

#include "random/normal.cl"

// In the order of mcmc::Move. The bits of COMPILED_MOVES say which of them a run may make.
#define STRETCH 0
#define DIFFERENTIAL 1
#define SNOOKER 2
#define SIDE 3
#define JUMP 4
#define HAMILTONIAN 5
#define STAY 6
#define USES(move) (COMPILED_MOVES >> (move)&1)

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

// y = c + z (x - c), which scales volumes across the line by |z|^(DIMENSION - 1). A circle is cut open
// opposite c; no stretch that crosses the cut has a reverse.
INLINE lane stretch_about(const Neighbours* around, const Partner* partner, lane z, lane* y) {
  lane log_factor = (DIMENSION - 1) * lane_log_of_normal(fabs(z));
  EACH_COORDINATE(k) {
    const lane centre = partner_coordinate(around, partner, k);
    const lane arm = z * separation(around, k, own_coordinate(around, k) - centre);
    y[k] = wrapped(around, k, centre + arm);
    if (IS_PERIODIC(k))
      log_factor = 2 * fabs(arm) < around->wraps[2 * k + 1] ? log_factor : (lane)(-INFINITY);
  }
  return log_factor;
}

// The stretch move (Goodman and Weare 2010): z has the density 1 / sqrt(z) on [1 / a, a].
INLINE lane propose_stretch(const Neighbours* around, real root_least, real root_range, lane* y) {
  const Partner partner = {below(around->other_count, around->numbers[0])};
  const lane root = root_least + root_range * uniform_of_number(around->numbers[1]);
  return stretch_about(around, &partner, root * root, y);
}

// Two different partners.
INLINE void choose_pair(const Neighbours* around, Partner* a, Partner* b) {
  a->all = below(around->other_count, around->numbers[0]);
  const int_lane second = below(around->other_count - 1, around->numbers[1]);
  b->all = second < a->all ? second : second + 1;
}

INLINE lane pair_difference(const Neighbours* around, const Partner* a, const Partner* b, int k) {
  return separation(around, k, partner_coordinate(around, a, k) - partner_coordinate(around, b, k));
}

// y = x + g (a - b), which is symmetric whatever the distribution of g.
INLINE lane propose_along_pair(const Neighbours* around, lane g, lane* y) {
  Partner a, b;
  choose_pair(around, &a, &b);
  EACH_COORDINATE(k)
  y[k] = wrapped(around, k, own_coordinate(around, k) + g * pair_difference(around, &a, &b, k));
  return 0;
}

// Differential evolution (ter Braak 2006): g = 2.38 / sqrt(2 DIMENSION) suits a Gaussian. Its scatter keeps
// walkers off a lattice, and one time in 32 it is nearly 1, to jump between modes.
INLINE lane propose_differential(const Neighbours* around, lane* y) {
  const lane u = uniform_of_number(around->numbers[2]);
  const lane usual = (0.6f + 0.6f * u) * (2.38f / sqrt(2.0f * DIMENSION));
  return propose_along_pair(around, u < 0.03125f ? 1 + (u - 0.015625f) * 0.001f : usual, y);
}

// The side move (Chen 2025): g is normal with the standard deviation 1.687 / sqrt(DIMENSION).
INLINE lane propose_side(const Neighbours* around, Ranlux* random, lane* y) {
  lane normals[2];
  normals_of_word(ranlux_pair(random)[0], normals);
  return propose_along_pair(around, normals[0] * (1.687f / sqrt((float)DIMENSION)), y);
}

// The snooker move (ter Braak and Vrugt 2008): along the line from c through x, by 1.7 times the projection
// of a - b on it. That makes y = c + z (x - c), with the stretch move's factor.
INLINE lane propose_snooker(const Neighbours* around, lane* y) {
  Partner a, b, centre = {below(around->other_count, around->numbers[2])};
  choose_pair(around, &a, &b);
  lane squared_length = 0, projection = 0;
  EACH_COORDINATE(k) {
    const lane arm =
        separation(around, k, own_coordinate(around, k) - partner_coordinate(around, &centre, k));
    squared_length += arm * arm;
    projection += arm * pair_difference(around, &a, &b, k);
  }
  const lane z = squared_length > 0 ? 1 + 1.7f * projection / squared_length : (lane)1;
  return stretch_about(around, &centre, z, y);
}
