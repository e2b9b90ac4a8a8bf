// Sums over the modes of the trial solution, with no transform.

// Probe p is the series of its field at a point: `bases` holds each axis's basis functions there.
AXIS_KERNEL probe(__global const wide* restrict control, int gate, __global const lane* restrict trial,
                  __global const real* restrict bases, __global const int* restrict probe_fields,
                  __global wide* restrict partials) {
  DECLARE_STORAGE(0);
  if (control[gate] == 0) return;
  const Place place = find_place();
  const uint p = get_global_id(1);
  tally sum = 0;
  SHARE(m, PAIRS, place.thread) for (uint s = 0; s < 2; ++s) {
    const PerAxis basis = look_up(bases, p, place.line, 2 * m + s);
    sum += sum_of(basis.x * basis.y * basis.z *
                  trial[register_index(place.line, m, s) + probe_fields[p] * REGISTER_LANES]);
  }
  const wide totals[MOST_TALLIES] = {collapse(sum, false)};
  store_tallies(totals, 1, false, storage, partials + (size_t)p * get_num_groups(0));
}

AXIS_KERNEL spectrum(__global const wide* restrict control, __global const lane* restrict trial,
                     __global const real* restrict axes, Constants constants,
                     __global wide* restrict partials) {
  DECLARE_STORAGE(0);
  const Place place = find_place();
  const uint field = get_global_id(1) / 3, axis = get_global_id(1) % 3;
  tally sums[SPECTRUM_TALLIES] = {(tally)0};
  SHARE(m, PAIRS, place.thread) for (uint s = 0; s < 2; ++s) {
    const Modes modes = {wave_at(axes, place.line, 2 * m + s), 0, constants, control};
    const PerAxis bands = look_up(axes, BAND_TABLE, place.line, 2 * m + s);
    const lane band = axis == 0 ? bands.x : axis == 1 ? bands.y : bands.z, zero = 0;
    const lane value = trial[register_index(place.line, m, s) + field * REGISTER_LANES];
    Symbols symbols = symbols_of(modes, 0);
    UNROLL for (int f = 1; f < FIELDS; ++f) {
      if (f == field) symbols = symbols_of(modes, f);
    }
    const lane power = value * value;
    const lane thermal =
        NOISY ? (modes.wave.live ? symbols.thermal / (2 * fabs(symbols.linear)) : zero) : zero;
    const lane_mask top = 3 * band > 2, middle = 3 * band > 1 && !top;
    sums[TOP_POWER] += sum_of(top ? power : zero);
    sums[TOP_THERMAL] += sum_of(top ? thermal : zero);
    sums[MIDDLE_POWER] += sum_of(middle ? power : zero);
    sums[MIDDLE_THERMAL] += sum_of(middle ? thermal : zero);
    sums[VARYING_POWER] += sum_of(bands.x + bands.y + bands.z > 0 ? power : zero);
    sums[TOP_DAMPING] -= sum_of(top ? symbols.linear * power : zero);
  }
  wide totals[MOST_TALLIES];
  UNROLL for (int t = 0; t < SPECTRUM_TALLIES; ++t) totals[t] = collapse(sums[t], false);
  store_tallies(totals, SPECTRUM_TALLIES, false, storage,
                partials + get_global_id(1) * SPECTRUM_TALLIES * get_num_groups(0));
}

// Copies between a register and its slots in the order [field, z, y, x], which no device's layout changes.
AXIS_KERNEL reorder(__global real* restrict values, ulong first_value, __global real* restrict slots,
                    int to_slots) {
  enum { SLOTS_X = 2 * ((CELLS_X + 1) / 2), OTHERS = LINES / (PADDED_X / LANES) };
  const Place place = find_place();
  const uint field = get_global_id(1), x = place.line % (PADDED_X / LANES) * LANES;
  SHARE(m, PAIRS, place.thread) for (uint s = 0; s < 2; ++s) {
    __global real* value =
        values + first_value + (register_index(place.line, m, s) + field * REGISTER_LANES) * LANES;
    __global real* slot =
        slots +
        (((size_t)field * 2 * PAIRS + 2 * m + s) * OTHERS + place.line / (PADDED_X / LANES)) * SLOTS_X + x;
    for (uint i = 0; i < LANES; ++i) {
      if (!to_slots) value[i] = x + i < SLOTS_X ? slot[i] : 0;
      if (to_slots && x + i < SLOTS_X) slot[i] = value[i];
    }
  }
}
