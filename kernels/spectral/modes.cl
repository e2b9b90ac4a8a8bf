// The modes that the columns kernel meets, and the registers that hold one value for each.

#define SLOTS_Y (2 * ((CELLS_Y + 1) / 2))
#define REGISTER_LANES ((size_t)LINES * 2 * PAIRS)

// A register is laid out for this kernel alone: each work-group's part is contiguous.
INLINE size_t register_index(uint line, uint m, uint second) {
  return ((size_t)(line / BATCH * 2 + second) * PAIRS + m) * BATCH + line % BATCH;
}

// `axes` holds tables of PADDED_X + SLOTS_Y + SLOTS_Z values, one for each slot of each axis.
#define TABLE_SIZE ((PADDED_X + SLOTS_Y + 2 * ((CELLS_Z + 1) / 2) + LANES - 1) / LANES * LANES)
typedef struct {
  lane x, y, z;
} PerAxis;

INLINE PerAxis look_up(__global const real* restrict tables, uint table, uint line, uint slot) {
  __global const real* values = tables + (size_t)table * TABLE_SIZE;
  const uint y = AXIS == 1 ? slot : line / (PADDED_X / LANES);
  const PerAxis result = {((__global const lane*)values)[line % (PADDED_X / LANES)],
                          (lane)values[PADDED_X + y],
                          (lane)values[PADDED_X + SLOTS_Y + (AXIS == 1 ? 0 : slot)]};
  return result;
}

// A slot's band is its wave number over the highest one kept, or 2 if it holds no mode.
enum { WAVE_TABLE, BAND_TABLE };

typedef struct {
  PerAxis k;
  lane_mask live;     // holds a mode
  lane_mask nyquist;  // has no first derivative along some axis
} Wave;

INLINE Wave wave_at(__global const real* restrict axes, uint line, uint slot) {
  Wave wave = {look_up(axes, WAVE_TABLE, line, slot), (lane_mask)-1, (lane_mask)0};
  const PerAxis band = look_up(axes, BAND_TABLE, line, slot);
  if (HAS_EMPTY_SLOTS) wave.live = band.x <= 1 && band.y <= 1 && band.z <= 1;
  if (NYQUIST_AXES & 1) wave.nyquist |= band.x == 1;
  if (NYQUIST_AXES & 2) wave.nyquist |= band.y == 1;
  if (NYQUIST_AXES & 4) wave.nyquist |= band.z == 1;
  return wave;
}

// Everything that a stage may use at one lane of modes.
typedef struct {
  Wave wave;
  size_t index;  // into a register, for field 0
  __global const ulong* constants;
  __global const wide* control;
  __global lane *state, *trial, *first, *second, *third;
  __global const lane* extra;  // the noise of the exponential method, or the history of the implicit one
} Modes;

// A mode function takes the wave numbers, the fields, the outputs of the pass before, and the stiffness.
INLINE void apply_mode_function(int function, Modes modes, const lane* fields, const lane* outputs,
                                lane* out) {
  lane in[IN_DATA + STIFF_TERMS];
  in[IN_X] = modes.wave.k.x;
  in[IN_Y] = modes.wave.k.y;
  in[IN_Z] = modes.wave.k.z;
  UNROLL for (int c = 0; c < CHANNELS; ++c) in[IN_CHANNELS + c] = outputs ? outputs[c] : (lane)0;
  UNROLL for (int f = 0; f < FIELDS; ++f) in[IN_FIELDS + f] = fields ? fields[f] : (lane)0;
  UNROLL for (int s = 0; s < STIFF_TERMS; ++s) in[IN_DATA + s] = (real)modes.control[STIFFNESS + s];
  mode_function(function, modes.constants, in, out);
}

// The symbols of one field's equation.
typedef struct {
  lane linear;    // L, the part of the rate that is integrated exactly
  lane mobility;  // of a gradient flow
  lane gradient;  // kappa k^2 / 2
  lane thermal;   // the variance that noise adds in unit time
} Symbols;

INLINE Symbols symbols_of(Modes modes, int field) {
  lane out[4 * FIELDS];
  apply_mode_function(MODE_SYMBOLS, modes, 0, 0, out);
  const Symbols symbols = {out[4 * field], out[4 * field + 1], out[4 * field + 2], out[4 * field + 3]};
  return symbols;
}

// The bases are orthonormal, so sums over modes are means over cells.
INLINE void tally_solution(Modes modes, Symbols symbols, lane value, lane error, tally* tallies) {
  const PerAxis k = modes.wave.k;
  tallies[ERROR_SQUARES] += sum_of(error * error);
  tallies[SQUARES] += sum_of(value * value);
  tallies[VARYING_SQUARES] += sum_of(k.x + k.y + k.z > 0 ? value * value : (lane)0);
  tallies[GRADIENT_ENERGY] += sum_of(symbols.gradient * value * value);
}
