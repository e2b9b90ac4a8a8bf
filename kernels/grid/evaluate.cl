// Evaluates one of a deck's formulas in the cells of a grid or on a face, stores it and takes its statistics.
// The program defines formula_N for each FORMULA(N) in EACH_FORMULA; they read x, y, z, t and up to INPUTS
// arrays.
#include "compute/group.cl"

// Data is stored densely. A field is STORED, in rows of `pitch`.
enum { BYTES, FLOATS, WIDES, FIELD, UNUSED };

// Mirrors `Patch` in frameworks/grid/evaluator.cpp.
typedef struct {
  int first[3], count[3];
  int cells[2];
  int pitch, out_pitch, lowest_label, highest_label;
  int layouts[16];
} Patch;

typedef struct {
  wide count, sum, squares, least, greatest, least_positive;
  wide fault_values[2];  // Not finite; negative.
  int fault_cells[2];
} Statistics;

INLINE Statistics note_fault(Statistics statistics, int kind, int cell, wide value) {
  if (cell < statistics.fault_cells[kind]) {
    statistics.fault_cells[kind] = cell;
    statistics.fault_values[kind] = value;
  }
  return statistics;
}

INLINE Statistics merge(Statistics a, Statistics b) {
  a.count += b.count;
  a.sum += b.sum;
  a.squares += b.squares;
  a.least = b.least < a.least ? b.least : a.least;
  a.greatest = b.greatest > a.greatest ? b.greatest : a.greatest;
  a.least_positive = b.least_positive < a.least_positive ? b.least_positive : a.least_positive;
  return note_fault(note_fault(a, 0, b.fault_cells[0], b.fault_values[0]), 1, b.fault_cells[1],
                    b.fault_values[1]);
}

DEFINE_GROUP_REDUCTION(group_statistics, Statistics, merge)

INLINE lane load_input(global const void* array, int layout, int dense, int padded, int count) {
  real values[LANES] = {0};
  for (int k = 0; k < count && layout != UNUSED; ++k) {
    values[k] = layout == BYTES    ? ((global const uchar*)array)[dense + k]
                : layout == FLOATS ? ((global const float*)array)[dense + k]
                : layout == WIDES  ? ((global const wide*)array)[dense + k]
                                   : ((global const STORED*)array)[padded + k];
  }
  return LOAD_LANES(values);
}

#define INPUT_PARAMETER(slot) global const void* input_##slot
#define INPUT_NAME(slot) input_##slot
#define FORMULA(number)                       \
  case number:                                \
    formula_##number(constants, in, &result); \
    break;

// Each work-group takes one run of vectors, so the groups' faults come in the order of the cells.
kernel void evaluate(Patch patch, Constants constants, int formula, wide constant_value, wide x0, wide y0,
                     wide z0, wide dx, wide dy, wide dz, wide time, global const ushort* labels,
                     global const STORED* minus, ulong minus_offset, global STORED* out, ulong out_offset,
                     EACH_LANE_16(INPUT_PARAMETER), global wide* partials, global int* faults) {
  local Statistics scratch[GROUP_SIZE];
  global const void* const inputs[16] = {EACH_LANE_16(INPUT_NAME)};
  const uint per_row = (patch.count[0] + LANES - 1) / LANES,
             vectors = per_row * patch.count[1] * patch.count[2];
  const uint end = part_start(vectors, get_group_id(0) + 1);
  Statistics total = {0, 0, 0, INFINITY, -INFINITY, INFINITY, {0, 0}, {INT_MAX, INT_MAX}};
  for (uint vector = part_start(vectors, get_group_id(0)) + get_local_id(0); vector < end;
       vector += GROUP_SIZE) {
    const uint row = vector / per_row, x = (vector - row * per_row) * LANES, y = row % patch.count[1],
               z = row / patch.count[1];
    const int grid_row = patch.first[1] + y + patch.cells[1] * (patch.first[2] + z);
    const int cell = grid_row * patch.pitch + patch.first[0] + x, count = min(LANES, patch.count[0] - (int)x);

    lane in[4 + INPUTS] = {x0 + dx * to_lane((int)x + LANE_INDICES), y0 + dy * y, z0 + dz * z, time};
#pragma unroll
    for (int slot = 0; slot < INPUTS; ++slot)
      in[4 + slot] = load_input(inputs[slot], patch.layouts[slot],
                                grid_row * patch.cells[0] + patch.first[0] + x, cell, count);
    lane result = constant_value;
    switch (formula) { EACH_FORMULA }

    real values[LANES];
    STORE_LANES(result, values);
    for (int k = 0; k < count; ++k) {
      if (labels && (labels[cell + k] < patch.lowest_label || labels[cell + k] > patch.highest_label))
        continue;
      const wide value = minus ? values[k] - minus[minus_offset + cell + k] : values[k];
      if (out) out[out_offset + row * patch.out_pitch + x + k] = value;
      const Statistics own = {1,
                              value,
                              value * value,
                              value,
                              value,
                              value > 0 ? value : INFINITY,
                              {value, value},
                              {isfinite(value) ? INT_MAX : cell + k, value < 0 ? cell + k : INT_MAX}};
      total = merge(total, own);
    }
  }
  total = group_statistics(total, scratch);
  if (get_local_id(0) > 0) return;
  const wide results[8] = {total.count,           total.sum,
                           total.squares,         total.least,
                           total.greatest,        total.least_positive,
                           total.fault_values[0], total.fault_values[1]};
  for (int k = 0; k < 8; ++k) partials[8 * get_group_id(0) + k] = results[k];
  vstore2((int2)(total.fault_cells[0], total.fault_cells[1]), get_group_id(0), faults);
}
