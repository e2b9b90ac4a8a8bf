// Steps an ensemble. Each work-group stages its walkers, in local memory where they fit, and moves the red
// ones by the black and the black by the red. The first OWNERS work-items propose and accept, each for LANES
// walkers at a time; the whole group evaluates.

#if IS_RESIDENT
#define STAGED local
#define STAGE_FENCE CLK_LOCAL_MEM_FENCE
#else
#define STAGED global
#define STAGE_FENCE CLK_GLOBAL_MEM_FENCE
#endif

#if GROUP_SIZE > 1
#define SYNCHRONIZE(fence) barrier(fence)
#else
#define SYNCHRONIZE(fence)
#endif

#include "mcmc/grouping.cl"
#include "mcmc/moves.cl"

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
  lane position[DIMENSION];
  wide_lane log_prior, log_likelihood;
  lane threshold;  // Accept if the log density rises by more.
} Proposal;

// The first proposal of each random stream whose density was NaN, and how many there were.
typedef struct {
  global ulong* counts;
  global ulong* first_steps;
  global real* first_positions;
} NanLog;

enum { STAY, STRETCH, DIFFERENTIAL };

INLINE int slot_of(uint member) { return member % 2 * COLOUR_SLOTS + member / 2; }

INLINE void propose(int move, Neighbours* around, real root_least, real root_range, Ranlux* random,
                    Proposal* proposal) {
  if (move == STAY) {
    EACH_COORDINATE(k) proposal->position[k] = own_coordinate(around, k);
    return;
  }
  const word_lane* words = ranlux_pair(random);
  const word_lane first = words[0], second = words[1];
  around->numbers[0] = low_number(first);
  around->numbers[1] = high_number(first);
  around->numbers[2] = low_number(second);
  proposal->threshold = lane_log_of_normal(uniform_of_number(high_number(second)));
  if (USES_STRETCH && (move == STRETCH || !USES_DIFFERENTIAL)) {
    proposal->threshold -= propose_stretch(around, root_least, root_range, proposal->position);
  } else {
    proposal->threshold -= propose_differential(around, proposal->position);
  }
}

INLINE void evaluate(Constants constants, RowTeam team, local lane* handover, Proposal* proposal) {
  if (team.item < OWNERS) model_log_prior(constants, proposal->position, &proposal->log_prior);
#if TEAM > 1
  if (team.item < OWNERS) EACH_COORDINATE(k) handover[k * OWNERS + team.item] = proposal->position[k];
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH_COORDINATE(k) proposal->position[k] = handover[k * OWNERS + team.item % OWNERS];
#endif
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
  const wide_lane rise = (proposal->log_prior - LOAD_LANES(stage.log_priors + slot)) +
                         beta * (proposal->log_likelihood - LOAD_LANES(stage.log_likelihoods + slot));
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

// Takes `steps` steps from step number `first_step`; with no steps it only evaluates the densities. After
// `until_record` steps, and then every `record_every`, it adds a row to the records, from row `first_record`.
kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void step_walkers(
    Constants constants, global const real* restrict wraps, uint walkers, uint ensembles, real root_least,
    real root_range, uint stretch_below, global real* positions, global wide* log_priors,
    global wide* log_likelihoods, global uint* accepted, global ulong* streams,
    global real* scratch_positions, global wide* scratch_densities, global uint* scratch_counts,
    global ulong* nan_counts, global ulong* nan_steps, global real* nan_positions,
    global real* recorded_positions, global wide* recorded_densities, uint grouping_key, ulong first_step,
    uint steps, wide beta, uint until_record, uint record_every, uint first_record) {
#if IS_RESIDENT
  local real staged_positions[DIMENSION * STRIDE];
  local wide densities[2 * STRIDE];
  local uint counts[2 * STRIDE];
#else
  global real* staged_positions = scratch_positions + get_group_id(0) * (DIMENSION * STRIDE);
  global wide* densities = scratch_densities + get_group_id(0) * (2 * STRIDE);
  global uint* counts = scratch_counts + get_group_id(0) * (2 * STRIDE);
#endif
  local lane handover[TEAM > 1 ? DIMENSION * OWNERS : 1];
  local wide_lane partial_sums[TEAM > 1 ? GROUP_SIZE : 1];
  const Stage stage = {staged_positions, densities, densities + STRIDE, counts, counts + STRIDE};
  const NanLog nan_log = {nan_counts, nan_steps, nan_positions};
  const int item = get_local_id(0);
  const bool is_owner = TEAM == 1 || item < OWNERS;
  const RowTeam team = {item, partial_sums};
  Group group;
  find_group(walkers, ensembles, grouping_key, &group);

  for (uint member = item; member < 2 * COLOUR_SLOTS; member += GROUP_SIZE) {
    const size_t walker = walker_of(group, member < group.size ? member : 0);
    const int slot = slot_of(member);
    EACH_COORDINATE(k) stage.positions[k * STRIDE + slot] = positions[walker * DIMENSION + k];
    stage.log_priors[slot] = log_priors[walker];
    stage.log_likelihoods[slot] = log_likelihoods[walker];
    stage.accepted[slot] = accepted[walker];
    stage.walkers[slot] = walker;
  }
  const size_t stream = (get_group_id(0) * OWNERS + item) * LANES,
               stream_count = get_num_groups(0) * OWNERS * LANES;
  Ranlux random;
  if (is_owner) ranlux_load(&random, streams + stream, stream_count);
  SYNCHRONIZE(STAGE_FENCE);

  size_t record = first_record;
  for (uint half_step = 0; half_step < 2 * max(steps, 1u); ++half_step) {
    const int colour = half_step % 2, own_count = colour_size(group, colour);
    const ulong step = first_step + half_step / 2;
    // The whole group makes the same move, so that its work-items do not diverge.
    const uint move_draw = scramble(scramble(group.key + group.first) + 2 * (uint)step + colour) >> 8;
    const int move = steps == 0 ? STAY : move_draw < stretch_below ? STRETCH : DIFFERENTIAL;
    for (int first = 0; first < COLOUR_SLOTS; first += OWNERS * LANES) {
      const int place = first + item * LANES, slot = colour * COLOUR_SLOTS + place;
      Neighbours around = {stage.positions + slot, stage.positions + (1 - colour) * COLOUR_SLOTS,
                           colour_size(group, 1 - colour), wraps};
      Proposal proposal;
      if (is_owner) propose(move, &around, root_least, root_range, &random, &proposal);
      evaluate(constants, team, handover, &proposal);
      if (is_owner) {
        const wide_mask is_valid = proposal.log_prior + proposal.log_likelihood < INFINITY;
        const wide_mask is_nan = !is_valid & (proposal.log_prior != -INFINITY);
        if (ANY_LANE(is_nan) && move != STAY)
          log_nans(&proposal, is_nan, own_count - place, stream, step, nan_log);
        accept(&proposal, is_valid, move == STAY, beta, stage, slot);
      }
    }
    SYNCHRONIZE(STAGE_FENCE);

    if (colour == 1 && --until_record == 0) {
      for (uint member = item; member < group.size; member += GROUP_SIZE) {
        const int slot = slot_of(member);
        const size_t row = record * walkers + stage.walkers[slot];
        EACH_COORDINATE(k) recorded_positions[row * DIMENSION + k] = stage.positions[k * STRIDE + slot];
        recorded_densities[row] = stage.log_priors[slot] + stage.log_likelihoods[slot];
      }
      SYNCHRONIZE(STAGE_FENCE);
      until_record = record_every;
      record += 1;
    }
  }

  if (is_owner) ranlux_store(&random, streams + stream, stream_count);
  for (uint member = item; member < group.size; member += GROUP_SIZE) {
    const int slot = slot_of(member);
    const size_t walker = stage.walkers[slot];
    EACH_COORDINATE(k) positions[walker * DIMENSION + k] = stage.positions[k * STRIDE + slot];
    log_priors[walker] = stage.log_priors[slot];
    log_likelihoods[walker] = stage.log_likelihoods[slot];
    accepted[walker] = stage.accepted[slot];
  }
}
