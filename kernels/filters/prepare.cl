// What a pass needs to know of its input before its tiles can work on their own.

#if HAS_BASELINE
// The mean of each record's first samples, and whether they look like more than noise. The noise is judged
// from neighbours' differences, which a pulse or a slope hardly changes: their mean size is 1.13 sigma.
__kernel void measure_baselines(ROW_PARAMETERS, const int count) {
  __local double2 scratch[SCAN_SCRATCH];
  __global const INPUT* x = samples + get_group_id(0) * pass.in_length;
  double2 values = 0;
  double2 differences = 0;
  for (int i = ITEM; i < count; i += GROUP) {
    const double difference = fabs((double)x[i] - (double)x[max(i - 1, 0)]);
    if (!is_gap(x[i])) values += (double2)(x[i], 1);
    if (isfinite(difference)) differences += (double2)(difference, 1);
  }
  scan_doubles(values, &values, scratch);
  scan_doubles(differences, &differences, scratch);
  const double mean = values.x / values.y;
  const double noise =
      fmax(differences.x / differences.y / 1.13, INPUT_IS_INTEGER ? 0.3 : 1e-12 * fabs(mean));
  double2 squares_and_outliers = 0;
  for (int i = ITEM; i < count; i += GROUP) {
    const double deviation = x[i] - mean;
    squares_and_outliers += (double2)(deviation * deviation, fabs(deviation) > 12 * noise);
  }
  scan_doubles(squares_and_outliers, &squares_and_outliers, scratch);
  const bool is_quiet = squares_and_outliers.x <= 16 * noise * noise * count && squares_and_outliers.y == 0;
  if (ITEM == 0) baselines[get_group_id(0)] = (double2)(SIGN * mean, !is_quiet);
}
#endif

#if USES_TOTALS
// The sum and the number of gaps in each block, from which a long window is summed in few steps.
// A group takes 32 blocks, each shared among SHARERS work-items so that they read neighbouring samples.
#define SHARERS (GROUP == 1 ? 1 : 32)
__kernel void sum_blocks(ROW_PARAMETERS, const int count) {
  __local sum_pair shares[32][SHARERS + 1];
  const int first_block = get_group_id(0) * 32;
  const int blocks = min(32, count - first_block);
  for (int block = ITEM / SHARERS; block < blocks; block += GROUP / SHARERS) {
    const Row row = ROW((first_block + block) / total_blocks(pass.in_length));
    const int first = (first_block + block) % total_blocks(row.length) * TOTAL_BLOCK + ITEM % SHARERS;
    // No window takes the total of a row's last block unless that is whole.
    if (first - ITEM % SHARERS + TOTAL_BLOCK > row.length) continue;
    sum_t sum = 0;
    sum_t gaps = 0;
    for (int k = 0; k < TOTAL_BLOCK; k += SHARERS) {
      sum += input(row, first + k, ZeroGaps);
      if (MAY_HAVE_GAPS) gaps += input(row, first + k, CountGaps);
    }
    shares[block][ITEM % SHARERS] = (sum_pair)(sum, gaps);
  }
  WAIT_FOR_GROUP();
  for (int block = ITEM; block < blocks; block += GROUP) {
    sum_pair total = 0;
    for (int k = 0; k < SHARERS; ++k) total += shares[block][k];
    totals[first_block + block] = convert_double2(total);
  }
}
#endif

#if CORE == CORE_POLE_ZERO
// The sum of the inputs from one tile's start to the next one's.
__kernel void sum_tiles(ROW_PARAMETERS, __global double* restrict sums) {
  __local double2 scratch[SCAN_SCRATCH];
  const Row row = ROW(get_group_id(0) / pass.tiles);
  const int first = pass.in_offset + get_group_id(0) % pass.tiles * OWN - 1;
  double2 sum = 0;
  for (int place = max(first, 0) + ITEM; place < min(first + OWN, row.length); place += GROUP) {
    sum.x += input(row, place, ZeroGaps);
  }
  scan_doubles(sum, &sum, scratch);
  if (ITEM == 0) sums[get_group_id(0)] = sum.x;
}

// Turns those into the sums of all earlier inputs, in order, so that the chunk size changes no bit.
// `carry` passes on the sum before the next chunk's first tile.
__kernel void accumulate_tiles(const Pass pass, __global double* sums, __global double* carry, const int rows,
                               const int next_first_tile) {
  if (get_global_id(0) >= rows) return;
  sums += get_global_id(0) * pass.tiles;
  double earlier = pass.tile_start > 0 ? *carry : 0;
  for (int tile = 0; tile <= pass.tiles; ++tile) {
    if (tile == next_first_tile) *carry = earlier;
    if (tile == pass.tiles) break;
    const double own = sums[tile];
    sums[tile] = earlier;
    earlier += own;
  }
}
#endif

#if CORE == CORE_FFT
// Overlap-save: segments of the input that overlap by the kernel's length. The kernel is real, so one complex
// transform serves two stretches, half a hop apart.
__kernel void cut_segments(ROW_PARAMETERS, __global double2* restrict segments) {
  const Row row = ROW(get_group_id(0) / pass.segments);
  const int first = pass.in_offset - pass.segment_offset +
                    get_group_id(0) % pass.segments * pass.segment_hop + pass.edges[0];
  segments += get_group_id(0) * pass.segment_length;
  for (int k = ITEM; k < pass.segment_length; k += GROUP) {
    segments[k] = (double2)(mirrored_input(row, first + k, ZeroGaps),
                            mirrored_input(row, first + k + pass.segment_hop / 2, ZeroGaps));
  }
}

// Correlates: multiplies by the conjugate of the weights' spectrum.
__kernel void apply_response(__global double2* restrict spectra, __global const double2* restrict response,
                             const int length) {
  spectra += get_group_id(0) * length;
  for (int k = ITEM; k < length; k += GROUP) {
    const double2 a = spectra[k];
    const double2 b = response[k] / length;
    spectra[k] = (double2)(a.x * b.x + a.y * b.y, a.y * b.x - a.x * b.y);
  }
}
#endif
