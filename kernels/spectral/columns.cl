// The last axis: forward transform of one pass's outputs, a stage of the time stepper, and inverse transform
// of the next pass's inputs, in one kernel.

#define COLUMNS_PARAMETERS                                                                            \
  AXIS_PARAMETERS, Constants constants, __global const real *restrict axes,                           \
      __global wide *restrict partials, __global lane *restrict state, __global lane *restrict trial, \
      __global lane *restrict first, __global lane *restrict second, __global lane *restrict third,   \
      __global const lane *restrict extra
#define COLUMNS_ARGUMENTS                                                                               \
  work, plain_lines, roots, roots_again, control, gate, parts, constants, axes, partials, state, trial, \
      first, second, third, extra

INLINE bool is_exponential(int stage) { return stage >= STAGE_SECOND && stage <= STAGE_ESTIMATE; }

INLINE bool changes_trial(int stage) {
  return stage != STAGE_RELAY && stage != STAGE_ESTIMATE && stage != STAGE_PRODUCT;
}

INLINE bool has_tallies(int stage) {
  return stage == STAGE_ESTIMATE || stage == STAGE_RESIDUAL || stage == STAGE_PRODUCT;
}

// `fields` holds the trial solution, or for a product the direction; `channels` holds the outputs of the pass
// before, and receives the inputs of the pass after.
INLINE void update_modes(int stage, int after, Modes modes, lane fields[FIELDS], lane channels[CHANNELS],
                         tally* tallies) {
  lane rates[FIELDS];
  apply_mode_function(MODE_RATES, modes, fields, channels, rates);
  UNROLL for (int f = 0; f < FIELDS; ++f) {
    const lane linear = symbols_of(modes, f).linear;
    lane rate = modes.wave.nyquist ? linear * fields[f] : rates[f], value = fields[f];
    rate = modes.wave.live ? rate : (lane)0;
    if (stage == STAGE_LOAD) {
      fields[f] = value = modes.wave.live ? channels[f] : (lane)0;
    } else if (stage == STAGE_EULER) {
      const real h = modes.control[STEP];
      fields[f] = value += h * rate / (1 - h * linear);
    } else if (is_exponential(stage)) {
      fields[f] = value = exponential_stage(stage, modes, f, value, rate, tallies + f * FIELD_TALLIES);
    } else if (HAS_IMPLICIT && stage != STAGE_RELAY) {
      fields[f] = implicit_stage(stage, modes, f, &value, rate, tallies + f * FIELD_TALLIES);
    }
    if (changes_trial(stage)) modes.trial[modes.index + f * REGISTER_LANES] = value;
  }
  lane inputs[CHANNELS] = {(lane)0};
  apply_mode_function(after, modes, fields, channels, inputs);
  UNROLL for (int c = 0; c < CHANNELS; ++c) channels[c] = inputs[c];
}

INLINE void read_fields(__global const lane* from, Place place, uint m, lane fields[2][FIELDS]) {
  UNROLL for (int f = 0; f < FIELDS; ++f) UNROLL for (int s = 0; s < 2; ++s) {
    fields[s][f] = from[register_index(place.line, min(m, PAIRS - 1u), s) + f * REGISTER_LANES];
  }
}

INLINE void run_columns(COLUMNS_PARAMETERS, __local lane* storage, int before, int stage, int after) {
  if (control[gate] == 0) return;
  const Place place = find_place();
  const int outputs = passes[before].outputs, inputs = passes[after].inputs;
  const uint turned_outputs = passes[before].turned_outputs[AXIS],
             turned_inputs = passes[after].turned_inputs[AXIS];
  __global const lane* fields_from = stage == STAGE_PRODUCT ? second : trial;
  LINE_SPACE lane* line = LINES_IN + line_start(place);
  // Large butterflies leave few work-items to hide latency, but registers to spare here: each pair of modes
  // is then asked for while the one before is worked on.
  const bool looks_ahead = IS_GPU && RADIX_0 > 8;
  lane coming[2][FIELDS];
  if (looks_ahead) read_fields(fields_from, place, place.thread, coming);
  if (HAS_PART(READ_PART)) read_cells(line, work, roots, place, outputs);

  tally tallies[FIELDS * FIELD_TALLIES];
  UNROLL for (int t = 0; t < FIELDS * FIELD_TALLIES; ++t) tallies[t] = 0;
  if (HAS_PART(WORK_PART)) SHARE(m, PAIRS, place.thread) {
      lane fields[2][FIELDS], channels[2][CHANNELS];
      if (!looks_ahead) read_fields(fields_from, place, m, coming);
      UNROLL for (int f = 0; f < FIELDS; ++f) UNROLL for (int s = 0; s < 2; ++s) fields[s][f] = coming[s][f];
      if (looks_ahead && m + THREADS < PAIRS) read_fields(fields_from, place, m + THREADS, coming);
      UNROLL for (int c = 0; c < CHANNELS; ++c) {
        Pair pair = {(lane)0, (lane)0};
        if (c < outputs) pair = read_pair(line + c * CHANNEL_STRIDE, roots, m, turned_outputs >> c & 1);
        channels[0][c] = pair.first;
        channels[1][c] = pair.second;
      }
      UNROLL_ON_GPU for (int s = 0; s < 2; ++s) {
        const Modes modes = {wave_at(axes, place.line, 2 * m + s),
                             register_index(place.line, m, s),
                             constants,
                             control,
                             state,
                             trial,
                             first,
                             second,
                             third,
                             extra};
        update_modes(stage, after, modes, fields[s], channels[s], tallies);
      }
      UNROLL for (int c = 0; c < CHANNELS; ++c) {
        const Pair pair = {channels[0][c], channels[1][c]};
        if (c < inputs) write_pair(line + c * CHANNEL_STRIDE, roots, m, turned_inputs >> c & 1, pair);
      }
    }
  wide totals[MOST_TALLIES];
  UNROLL for (int t = 0; t < FIELDS * FIELD_TALLIES; ++t) totals[t] = collapse(tallies[t], false);

  if (HAS_PART(WRITE_PART)) write_cells(line, work, roots_again, place, inputs);
  if (HAS_PART(WORK_PART) && has_tallies(stage))
    store_tallies(totals, FIELDS * FIELD_TALLIES, false, storage, partials);
}

AXIS_KERNEL columns(COLUMNS_PARAMETERS, int before, int stage, int after) {
  DECLARE_STORAGE(CHANNELS);
  run_columns(COLUMNS_ARGUMENTS, storage, before, stage, after);
}

// The stages of the hot loop get kernels of their own.
#define SPECIAL_KERNEL(name, channels, before, stage, after)                                    \
  AXIS_KERNEL name(COLUMNS_PARAMETERS, int unused_before, int unused_stage, int unused_after) { \
    DECLARE_STORAGE(channels);                                                                  \
    run_columns(COLUMNS_ARGUMENTS, storage, before, stage, after);                              \
  }
SPECIAL_KERNELS
