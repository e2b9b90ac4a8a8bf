#pragma once
// One update of LANES walkers: propose, evaluate, accept.

#include "mcmc/gaussian_moves.cl"

// Red walkers take the first COLOUR_SLOTS slots and black ones the next. Spare slots hold copies that move
// like the rest but are never partners and never stored.
typedef struct {
  STAGED real* positions;
  STAGED wide* log_priors;
  STAGED wide* log_likelihoods;
  STAGED uint* accepted;
  STAGED uint* walkers;
} Stage;

typedef struct {
  lane position[DIMENSION + 1];
  wide_lane log_prior, log_likelihood;
  lane threshold;  // Accept if the log density rises by more.
} Proposal;

// The settings of the moves.
typedef struct {
  real root_least, root_range;
  global const real* gaussians;
  int gaussian_count;
  real step_size;
  int leaps;
} Tuning;

// The first proposal of each random stream whose density was NaN, and how many there were.
typedef struct {
  global ulong* counts;
  global ulong* first_steps;
  global real* first_positions;
} NanLog;

// Gives all work-items of a team their owner's vector.
INLINE void share(RowTeam team, local lane* handover, lane* vector) {
#if TEAM > 1
  if (team.item < OWNERS) EACH_COORDINATE(k) handover[k * OWNERS + team.item] = vector[k];
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH_COORDINATE(k) vector[k] = handover[k * OWNERS + team.item % OWNERS];
  if (USES(HAMILTONIAN)) barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

// A Hamiltonian move only starts here, at the walker's own position.
INLINE void propose(int move, Neighbours* around, const Tuning* tuning, real beta, Ranlux* random,
                    Proposal* proposal) {
  lane* y = proposal->position;
  proposal->threshold = 0;
  if (move >= HAMILTONIAN) EACH_COORDINATE(k) y[k] = own_coordinate(around, k);
  if (move == STAY) return;
  const word_lane* words = ranlux_pair(random);
  around->numbers[0] = low_number(words[0]);
  around->numbers[1] = high_number(words[0]);
  around->numbers[2] = low_number(words[1]);
  const lane u = uniform_of_number(high_number(words[1]));
#define TRY(name, log_factor) \
  if (USES(name) && move == name) proposal->threshold = lane_log_of_normal(u) - (log_factor)
  TRY(STRETCH, propose_stretch(around, tuning->root_least, tuning->root_range, y));
  TRY(DIFFERENTIAL, propose_differential(around, y));
  TRY(SNOOKER, propose_snooker(around, y));
  TRY(SIDE, propose_side(around, random, y));
  TRY(JUMP, propose_jump(around, tuning->gaussians, tuning->gaussian_count, beta, random, y));
  TRY(HAMILTONIAN, 0);
}

#if USES(HAMILTONIAN)
// `jitter`, between 0 and 1, varies the step so that no trajectory keeps returning to its start.
INLINE void finish_hamiltonian(Constants constants, RowTeam team, local lane* handover,
                               const Neighbours* around, const Tuning* tuning, real beta, real jitter,
                               Ranlux* random, Proposal* proposal) {
  lane momentum[NORMAL_COUNT];
  if (team.item < OWNERS) draw_normals(random, momentum);
  share(team, handover, momentum);
  share(team, handover, proposal->position);
  proposal->position[DIMENSION] = beta;
  const real step_size = tuning->step_size * (0.6f + 0.6f * jitter) * rsqrt(beta);
  proposal->threshold -= follow_trajectory(constants, team, around, tuning->gaussians, step_size,
                                           tuning->leaps, proposal->position, momentum);
}
#endif

INLINE void evaluate(Constants constants, RowTeam team, local lane* handover, Proposal* proposal) {
  if (team.item < OWNERS) model_log_prior(constants, proposal->position, &proposal->log_prior);
  share(team, handover, proposal->position);
  // A user's code may rely on the bounds. A formula cannot go wrong, and its team must stay together.
  proposal->log_likelihood = -INFINITY;
  if (!HAS_USER_CODE || ANY_LANE(proposal->log_prior > -INFINITY)) {
    model_log_likelihood(constants, proposal->position, &proposal->log_likelihood, team);
  }
}

INLINE void log_nans(const Proposal* proposal, wide_mask is_nan, int real_lanes, size_t stream, ulong step,
                     NanLog log) {
  WIDE_MASK flags[LANES];
  STORE_LANES(is_nan, flags);
  for (int l = 0; l < min(LANES, real_lanes); ++l) {
    if (!flags[l] || log.counts[stream + l]++ > 0) continue;
    log.first_steps[stream + l] = step;
    EACH_COORDINATE(k) {
      real each[LANES];
      STORE_LANES(proposal->position[k], each);
      log.first_positions[(stream + l) * DIMENSION + k] = each[l];
    }
  }
}

#define REPLACE_WHERE(mask, value, pointer) STORE_LANES((mask) ? (value) : LOAD_LANES(pointer), pointer)

// The Metropolis rule for prior * likelihood^beta. A NaN fails the comparison and is rejected.
INLINE void accept(const Proposal* proposal, wide_mask is_valid, bool is_forced, wide beta, Stage stage,
                   int slot) {
  wide_lane rise = proposal->log_prior - LOAD_LANES(stage.log_priors + slot);
  if (beta > 0) rise += beta * (proposal->log_likelihood - LOAD_LANES(stage.log_likelihoods + slot));
  const wide_mask is_taken =
      is_forced ? (wide_mask)(-1) : is_valid & (rise > to_wide_lane(proposal->threshold));
  if (LANES == 1 && !ANY_LANE(is_taken)) return;
  REPLACE_WHERE(is_taken, proposal->log_prior, stage.log_priors + slot);
  REPLACE_WHERE(is_taken, proposal->log_likelihood, stage.log_likelihoods + slot);
  if (is_forced) return;
  STORE_LANES(LOAD_LANES(stage.accepted + slot) + LANES_OF(convert_uint)(is_taken & 1),
              stage.accepted + slot);
  EACH_COORDINATE(k)
  REPLACE_WHERE(to_lane_mask(is_taken), proposal->position[k], stage.positions + k * STRIDE + slot);
}
