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
#include "mcmc/update.cl"

INLINE int slot_of(uint member) { return member % 2 * COLOUR_SLOTS + member / 2; }

// `shares` holds the moves' running totals, out of 2^24. The prior alone has no width to scale moves by.
INLINE int choose_move(uint8 shares, uint draw, wide beta) {
  if (popcount(COMPILED_MOVES) == 1) return 31 - clz(COMPILED_MOVES);
  const int move = (draw >= shares.s0) + (draw >= shares.s1) + (draw >= shares.s2) + (draw >= shares.s3) +
                   (draw >= shares.s4);
  return move >= JUMP && beta == 0 ? DIFFERENTIAL : move;
}

// Takes `steps` steps from step number `first_step`; with no steps it only evaluates the densities. After
// `until_record` steps, and then every `record_every`, it adds the first `recorded_walkers` walkers to the
// records, from row `first_record`. A population with a negative beta rests.
kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void step_walkers(
    Constants all_constants, uint constants_stride, global const real* restrict wraps, uint walkers,
    uint ensembles, uint groups, uint stream_count, global const wide* betas, uint8 move_shares,
    real root_least, real root_range, global const real* restrict gaussians, int gaussian_count,
    real step_size, int leaps, global real* positions, global wide* log_priors, global wide* log_likelihoods,
    global uint* accepted, global ulong* streams, global real* scratch_positions,
    global wide* scratch_densities, global uint* scratch_counts, global ulong* nan_counts,
    global ulong* nan_steps, global real* nan_positions, global real* recorded_positions,
    global wide* recorded_densities, uint recorded_walkers, uint grouping_key, ulong first_step, uint steps,
    uint until_record, uint record_every, uint first_record) {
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
  find_group(walkers, ensembles, groups, grouping_key, &group);
  const wide beta = betas[group.population];
  if (beta < 0) return;
  global const ulong* constants = all_constants + (size_t)group.population * constants_stride;
  const Tuning tuning = {root_least, root_range, gaussians, gaussian_count, step_size, leaps};

  for (uint member = item; member < 2 * COLOUR_SLOTS; member += GROUP_SIZE) {
    const size_t walker = walker_of(group, member < group.size ? member : 0);
    const int slot = slot_of(member);
    EACH_COORDINATE(k) stage.positions[k * STRIDE + slot] = positions[walker * DIMENSION + k];
    stage.log_priors[slot] = log_priors[walker];
    stage.log_likelihoods[slot] = log_likelihoods[walker];
    stage.accepted[slot] = accepted[walker];
    stage.walkers[slot] = walker;
  }
  const size_t stream = (get_group_id(0) * OWNERS + item) * LANES;
  Ranlux random;
  if (is_owner) ranlux_load(&random, streams + stream, stream_count);
  SYNCHRONIZE(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  size_t record = first_record;
  for (uint half_step = 0; half_step < 2 * max(steps, 1u); ++half_step) {
    const int colour = half_step % 2, own_count = colour_size(group, colour);
    const ulong step = first_step + half_step / 2;
    // The whole group makes the same move, so that its work-items do not diverge.
    const uint move_draw = scramble(scramble(group.key + group.first) + 2 * (uint)step + colour);
    const int move = steps == 0 ? STAY : choose_move(move_shares, move_draw >> 8, beta);
    for (int first = 0; first < COLOUR_SLOTS; first += OWNERS * LANES) {
      const int place = first + item * LANES, slot = colour * COLOUR_SLOTS + place;
      Neighbours around = {stage.positions + slot, stage.positions + (1 - colour) * COLOUR_SLOTS,
                           colour_size(group, 1 - colour), wraps};
      Proposal proposal;
      if (is_owner) propose(move, &around, &tuning, beta, &random, &proposal);
#if USES(HAMILTONIAN)
      if (move == HAMILTONIAN) {
        finish_hamiltonian(constants, team, handover, &around, &tuning, beta, move_draw % 256 / 256.0f,
                           &random, &proposal);
      }
#endif
      evaluate(constants, team, handover, &proposal);
      if (is_owner) {
        const wide_mask is_valid = proposal.log_prior + proposal.log_likelihood < INFINITY;
        // A trajectory that overflowed is not the model's fault.
        const wide_mask is_nan =
            !is_valid & (proposal.log_prior != -INFINITY) & (to_wide_lane(proposal.threshold) < INFINITY);
        if (ANY_LANE(is_nan) && move != STAY)
          log_nans(&proposal, is_nan, own_count - place, stream, step, nan_log);
        accept(&proposal, is_valid, move == STAY, beta, stage, slot);
      }
    }
    SYNCHRONIZE(STAGE_FENCE);

    if (colour == 1 && --until_record == 0 && group.ensemble_first < recorded_walkers) {
      for (uint member = item; member < group.size; member += GROUP_SIZE) {
        const int slot = slot_of(member);
        const size_t row = record * recorded_walkers + stage.walkers[slot];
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
