// Turns `count` recorded positions into what the result stores: `count` rows of parameters, then as many of
// derived values, then their log densities, as densities of the user's values.
kernel void present_draws(Constants all_constants, uint constants_stride, uint walkers, uint fits,
                          global const real* positions, global const wide* densities, uint count,
                          global real* parameters) {
  global real* derived = parameters + (size_t)count * PARAMETER_COLUMNS;
  global real* log_probs = derived + (size_t)count * DERIVED_COLUMNS;
  // Lanes stay within one fit, whose data they share.
  const uint items = (walkers + LANES - 1) / LANES, run = get_global_id(0) / items,
             walker = get_global_id(0) % items * LANES;
  const size_t first = (size_t)run * walkers + walker;
  if (first >= count) return;
  const int used = min((uint)LANES, walkers - walker);
  global const ulong* constants = all_constants + (size_t)(run % fits) * constants_stride;

  lane position[DIMENSION];
#define DRAW_IN_LANE(l) positions[(first + min(l, used - 1)) * DIMENSION + k]
  for (int k = 0; k < DIMENSION; ++k) position[k] = (lane)(EACH_LANE(DRAW_IN_LANE));
  union {
    wide_lane lanes[1 + PARAMETER_COLUMNS + DERIVED_COLUMNS];
    wide each[1 + PARAMETER_COLUMNS + DERIVED_COLUMNS][LANES];
  } out;
  model_outputs(constants, position, out.lanes);

  for (int l = 0; l < used; ++l) {
    const size_t draw = first + l;
    log_probs[draw] = densities[draw] - out.each[0][l];
    for (int k = 0; k < PARAMETER_COLUMNS; ++k) parameters[draw * PARAMETER_COLUMNS + k] = out.each[1 + k][l];
    for (int k = 0; k < DERIVED_COLUMNS; ++k)
      derived[draw * DERIVED_COLUMNS + k] = out.each[1 + PARAMETER_COLUMNS + k][l];
  }
}
