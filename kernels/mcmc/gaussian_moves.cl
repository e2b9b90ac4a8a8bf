#pragma once
// Moves that use the Gaussians fitted to the walkers during burn-in. Each has the covariance L L^T and is
// laid out as: the weight of it and those before, log(weight / det L), its mean, then L by rows, each
// followed by the inverse of its diagonal entry.

#include "mcmc/moves.cl"

#define GAUSSIAN_SIZE (2 + 2 * DIMENSION + DIMENSION * (DIMENSION + 1) / 2)
#define MEAN_OF(gaussian) ((gaussian) + 2)
#define ROW_OF(gaussian, k) ((gaussian) + 2 + DIMENSION + (k) * ((k) + 3) / 2)

#if DIMENSION <= 16
#define EACH_BELOW(j, end) _Pragma("unroll") for (int j = 0; j < (end); ++j)
#else
#define EACH_BELOW(j, end) for (int j = 0; j < (end); ++j)
#endif

// Fills DIMENSION values, rounded up to a multiple of 4.
#define NORMAL_COUNT ((DIMENSION + 3) / 4 * 4)
INLINE void draw_normals(Ranlux* random, lane* normals) {
#pragma unroll 1
  for (int k = 0; k < NORMAL_COUNT; k += 4) {
    const word_lane* words = ranlux_pair(random);
    normals_of_word(words[0], normals + k);
    normals_of_word(words[1], normals + k + 2);
  }
}

// Element k of L v.
INLINE lane coloured(global const real* gaussian, const lane* v, int k) {
  lane sum = 0;
  EACH_BELOW(j, k + 1) sum += ROW_OF(gaussian, k)[j] * v[j];
  return sum;
}

// The jump draws from Student's t around the Gaussians, whose tails outlast those of nearly any posterior.
#define FREEDOM (8 + DIMENSION / 16 * 8)

INLINE lane jump_log_density(global const real* gaussians, int count, real beta, const lane* x) {
  lane total = 0;
  for (int part = 0; part < count; ++part) {
    global const real* gaussian = gaussians + part * GAUSSIAN_SIZE;
    lane white[DIMENSION], squares = 0;
    EACH_BELOW(k, DIMENSION) {
      lane rest = x[k] - MEAN_OF(gaussian)[k];
      EACH_BELOW(j, k) rest -= ROW_OF(gaussian, k)[j] * white[j];
      white[k] = rest * ROW_OF(gaussian, k)[k + 1];
      squares += white[k] * white[k];
    }
    const lane term = gaussian[1] - 0.5f * (FREEDOM + DIMENSION) * lane_log(1 + squares * (beta / FREEDOM));
    total = part == 0 ? term : fmax(total, term) + lane_log_of_normal(1 + lane_exp(-fabs(total - term)));
  }
  return total;
}

// An independence proposal q from the mixture, widened for the temperature; the factor is q(x) / q(y).
// It crosses between modes in one step, and where the posterior is nearly Gaussian each draw is nearly new.
INLINE lane propose_jump(const Neighbours* around, global const real* gaussians, int count, real beta,
                         Ranlux* random, lane* y) {
  lane normals[NORMAL_COUNT], chi_square = 0;
  draw_normals(random, normals);
#pragma unroll 1
  for (int k = 0; k < FREEDOM; k += 8) {
    const word_lane* words = ranlux_pair(random);
    chi_square -= 2 * lane_log_of_normal(
                          uniform_of_number(low_number(words[0])) * uniform_of_number(high_number(words[0])) *
                          uniform_of_number(low_number(words[1])) * uniform_of_number(high_number(words[1])));
  }
  const lane width = rsqrt(chi_square * (beta / FREEDOM)), choice = uniform_of_number(around->numbers[0]);
  for (int part = count - 1; part >= 0; --part) {
    global const real* gaussian = gaussians + part * GAUSSIAN_SIZE;
    EACH_BELOW(k, DIMENSION) {
      const lane drawn = MEAN_OF(gaussian)[k] + width * coloured(gaussian, normals, k);
      y[k] = part == count - 1 ? drawn : choice < gaussian[0] ? drawn : y[k];
    }
  }
  lane x[DIMENSION], log_factor = 0;
  EACH_COORDINATE(k) {
    x[k] = own_coordinate(around, k);
    if (IS_PERIODIC(k)) log_factor = wrapped(around, k, y[k]) == y[k] ? log_factor : (lane)(-INFINITY);
  }
  return log_factor + jump_log_density(gaussians, count, beta, x) -
         jump_log_density(gaussians, count, beta, y);
}

#if USES(HAMILTONIAN)
// Leapfrog steps along x' = L p, p' = L^T grad log density: Chen's (2025) Hamiltonian walk move, with the
// ensemble's covariance held fixed so that a few walkers can take it alone. An affine map of the parameters
// maps L too and leaves the motion of p as it was. The factor is the loss of kinetic energy.
// All work-items of a team follow the same path. x[DIMENSION] holds beta for model_gradient.
INLINE lane follow_trajectory(Constants constants, RowTeam team, const Neighbours* around,
                              global const real* gaussian, real step_size, int leaps, lane* x,
                              lane* momentum) {
  lane log_factor = 0;
  EACH_BELOW(k, DIMENSION) log_factor += 0.5f * momentum[k] * momentum[k];
  for (int leap = 0; leap <= leaps; ++leap) {
    wide_lane slope[DIMENSION];
    model_gradient(constants, x, slope, team);
    const real kick = leap == 0 || leap == leaps ? step_size / 2 : step_size;
    EACH_BELOW(k, DIMENSION) {
      const lane force = kick * to_lane(slope[k]);
      EACH_BELOW(j, k + 1) momentum[j] += ROW_OF(gaussian, k)[j] * force;
    }
    if (leap < leaps)
      EACH_BELOW(k, DIMENSION) x[k] = wrapped(around, k, x[k] + step_size * coloured(gaussian, momentum, k));
  }
  EACH_BELOW(k, DIMENSION) log_factor -= 0.5f * momentum[k] * momentum[k];
  return log_factor;
}
#endif
