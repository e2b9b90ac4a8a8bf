// The y axis of a 3-D grid: plain transforms between the rows and the columns.

AXIS_KERNEL middle_forward(AXIS_PARAMETERS, int pass) {
  DECLARE_STORAGE(1);
  if (control[gate] == 0) return;
  const Place place = find_place();
  const uint c = get_global_id(1);
  LINE_SPACE lane* line = LINES_IN + line_start(place) + (FUSED ? 0 : c * CHANNEL_STRIDE);
  work += c * WORK_LANES;
  if (HAS_PART(READ_PART)) read_cells(line, work, roots, place, 1);
  if (HAS_PART(WRITE_PART)) write_series(line, work, roots, place, 1, passes[pass].turned_outputs[AXIS] >> c);
}

AXIS_KERNEL middle_inverse(AXIS_PARAMETERS, int pass) {
  DECLARE_STORAGE(1);
  if (control[gate] == 0) return;
  const Place place = find_place();
  const uint c = get_global_id(1);
  LINE_SPACE lane* line = LINES_IN + line_start(place) + (FUSED ? 0 : c * CHANNEL_STRIDE);
  work += c * WORK_LANES;
  if (HAS_PART(READ_PART)) read_series(line, work, roots, place, 1, passes[pass].turned_inputs[AXIS] >> c);
  if (HAS_PART(WRITE_PART)) write_cells(line, work, roots, place, 1);
}
