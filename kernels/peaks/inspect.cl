// Flags from the raw samples around each surviving peak, on its way to the host.
#include "filters/gaps.cl"
#include "peaks/records.cl"

#define MARK_BLOCK 256
// Beside the flags: a sample has the value of a converter's rail.
#define MarkPowerOfTwo 128

// peaks::Inspection
typedef struct {
  double rails[2];
  double decay_rate;  // 1 / tau, or 0
  int sign;
  int guesses_rails;
  int own_start;  // place in a raw row of the chunk's own first sample
  int row_length;
  int clip_reach;
  int gap_reach[2];
  int rise_reach;
  int running_baseline;
  int edge_reach[2];
  int blank_reach[2];
  int filtered_start;  // as `own_start`, in a filtered row
  int filtered_length;
} Inspection;

// 2^k - 1 for positive pulses or -2^k for negative ones, with k from 10 to 31.
INLINE bool is_power_of_two(const Inspection inspection, RAW value) {
#if RAW_IS_INTEGER
  const uint size = inspection.sign > 0 ? (uint)value + 1 : -(uint)value;
  return (size >= 1024) & ((size ^ (size - 1)) >= size);
#else
  return false;
#endif
}

INLINE uint marks_between(const Inspection inspection, __global const RAW* x, int first, int last) {
  uint marks = 0;
#if IS_GPU
#pragma unroll 8
#endif
  for (int place = first; place < last; ++place) {
    const double value = x[place];
    marks |= !RAW_IS_INTEGER && is_gap(value)                                  ? FlagGap
             : (value <= inspection.rails[0]) | (value >= inspection.rails[1]) ? FlagClipped
                                                                               : 0;
    marks |= is_power_of_two(inspection, x[place]) ? MarkPowerOfTwo : 0;
  }
  return marks;
}

INLINE int mark_blocks(const Inspection inspection) {
  return (inspection.row_length + MARK_BLOCK - 1) / MARK_BLOCK;
}

// With long filters, each block's marks are found once, not once for each peak.
__kernel void mark_samples(const int count, const Inspection inspection, __global const RAW* restrict raw,
                           __global uchar* restrict marks) {
  const int block = get_global_id(0);
  if (block >= count) return;
  __global const RAW* x = raw + (size_t)(block / mark_blocks(inspection)) * inspection.row_length;
  const int first = block % mark_blocks(inspection) * MARK_BLOCK;
  marks[block] = marks_between(inspection, x, first, min(first + MARK_BLOCK, inspection.row_length));
}

// `marks` is null if windows are short.
uint marks_near(const Inspection inspection, __global const RAW* x, __global const uchar* marks, int first,
                int last) {
  if (!marks) return marks_between(inspection, x, first, last);
  uint found = 0;
  for (int block = first / MARK_BLOCK; block * MARK_BLOCK < last; ++block) {
    if ((marks[block] & ~found) == 0) continue;
    const int from = max(first, block * MARK_BLOCK);
    const int to = min(last, (block + 1) * MARK_BLOCK);
    found |= to - from == MARK_BLOCK ? marks[block] : marks_between(inspection, x, from, to);
  }
  return found;
}

INLINE bool has_blank(__global const double* filtered, int first, int last) {
  int found = 0;
  for (int place = first; place < last; ++place) found |= !isfinite(filtered[place]);
  return found;
}

// The gaps that a formula makes show only in the filtered trace. Its blocks run through all rows.
__kernel void mark_blanks(const int count, __global const double* restrict filtered,
                          __global uchar* restrict blanks) {
  if (get_global_id(0) >= (count + MARK_BLOCK - 1) / MARK_BLOCK) return;
  const int first = get_global_id(0) * MARK_BLOCK;
  blanks[get_global_id(0)] = has_blank(filtered, first, min(first + MARK_BLOCK, count));
}

INLINE bool is_near_blank(const Inspection inspection, __global const double* filtered,
                          __global const uchar* blanks, int row, int place) {
  const int start = row * inspection.filtered_length;
  const int first = start + max(place - inspection.blank_reach[0], 0);
  const int last = start + min(place + inspection.blank_reach[1] + 1, inspection.filtered_length);
  for (int block = first / MARK_BLOCK; block * MARK_BLOCK < last; ++block) {
    if (blanks[block] &&
        has_blank(filtered, max(first, block * MARK_BLOCK), min(last, (block + 1) * MARK_BLOCK)))
      return true;
  }
  return false;
}

// A converter with fewer bits than its type has a rail of its own. It shows as a top of three or more equal
// samples at a power of two, where a baseline that happens to lie there is not the top.
INLINE bool has_own_rail(const Inspection inspection, __global const RAW* x, int first, int last) {
  double top = -INFINITY;
  double bottom = INFINITY;
  bool is_rail = false;
  for (int place = first; place < last; ++place) {
    const double value = inspection.sign * (double)x[place];
    if (value > top) is_rail = false;
    top = fmax(top, value);
    bottom = fmin(bottom, value);
    is_rail |= value == top && place >= first + 2 && x[place - 1] == x[place] && x[place - 2] == x[place] &&
               is_power_of_two(inspection, x[place]);
  }
  return is_rail && (top == bottom || top - bottom >= 16);
}

// The median of changes 1 to `count`.
INLINE float median_change(const float* changes, int count) {
  float median = -INFINITY;
#pragma unroll
  for (int k = 1; k < 32; ++k) {
    int lower = 0;
#pragma unroll
    for (int other = 1; other < 32; ++other) lower += (other <= count) & (changes[other] < changes[k]);
    if (k <= count && 2 * lower < count) median = fmax(median, changes[k]);
  }
  return median;
}

// A shaping filter merges close pulses into one peak. As in a spectrometer's fast channel, the raw trace is
// read at about 32 places around it: pile-up is a second rise, apart from the first and well above the noise.
INLINE bool has_second_rise(const Inspection inspection, __global const RAW* x, int place) {
  const int spacing = max(inspection.rise_reach / 16, 1);
  const int averaged = min(spacing, 8);
  const int first = max(place - inspection.rise_reach, 0);
  const int count =
      min(32, (min(place + inspection.rise_reach, inspection.row_length) - first) / spacing) - 1;
  // A known decay is no change. Undoing it adds a share of the baseline to all changes, which is their
  // median.
  const bool decays = inspection.decay_rate > 0;
  const double remaining = decays ? exp(-spacing * inspection.decay_rate) : 1;
  const double origin = averaged * (double)x[first];
  float changes[32];
  double previous = 0;
#pragma unroll
  for (int k = 0; k < 32; ++k) {
    double sum = -origin;
    for (int i = 0; i < averaged && k <= count; ++i) sum += x[first + k * spacing + i];
    changes[k] = k > 0 && k <= count ? inspection.sign * (sum - remaining * previous) : 0;
    previous = sum;
  }
  const float drift = decays ? median_change(changes, count) : 0;
  float falls = 0;
#pragma unroll
  for (int k = 1; k < 32; ++k) {
    if (k <= count) changes[k] -= drift;
    falls += fmax(-changes[k], 0.0f);
  }
  // For noise alone the mean fall is 0.4 sigma. Integers cannot show less than their rounding.
  const float noise = fmax(falls / max(count, 1), RAW_IS_INTEGER ? 0.1f * averaged : 0.0f);
  float rise = 0;
  float largest = 0;
  float second = 0;
#pragma unroll
  for (int k = 1; k <= 32; ++k) {
    if (k < 32 && changes[k] > 2 * noise) {
      rise += changes[k];
    } else {
      second = fmax(second, fmin(rise, largest));
      largest = fmax(largest, rise);
      rise = 0;
    }
  }
  return count >= 8 && second > fmax(20 * noise, 0.1f * largest);
}

INLINE uint flags_at(const Inspection inspection, __global const RAW* x, __global const uchar* marks,
                     int place) {
  const int first = max(place - inspection.clip_reach, 0);
  const int last = min(place + inspection.clip_reach + 1, inspection.row_length);
  const uint near = marks_near(inspection, x, marks, first, last);
  uint flags = near & FlagClipped;
  if (inspection.guesses_rails && (near & MarkPowerOfTwo) && has_own_rail(inspection, x, first, last))
    flags |= FlagClipped;
  if (!RAW_IS_INTEGER) {
    flags |= FlagGap & marks_near(inspection, x, marks, max(place - inspection.gap_reach[0], 0),
                                  min(place + inspection.gap_reach[1] + 1, inspection.row_length));
  }
  if (inspection.rise_reach > 0 && has_second_rise(inspection, x, place)) flags |= FlagPileup;
  return flags;
}

// `slots` tells where each survivor goes.
__kernel void inspect(const int count, const Rows rows, const Inspection inspection, const long distance,
                      __global const RAW* restrict raw, __global const uchar* restrict marks,
                      __global const double* restrict filtered, __global const uchar* restrict blanks,
                      __global const double2* restrict baselines, __global const Peak* restrict peaks,
                      __global const Shape* restrict shapes, __global const uchar* restrict fates,
                      __global const int* restrict anchors, __global const ulong* restrict slots,
                      __global Peak* restrict out_peaks, __global Shape* restrict out_shapes) {
  const int own = get_global_id(0);
  if (own >= count || !goes_to_host(fates[own], distance)) return;
  Peak peak = peaks[own];
  peak.fate = fates[own];
  const uint slot = slots[own];
  if (peak.fate == Kept) {
    const long row = row_of(peak.position, rows);
    peak.flags =
        flags_at(inspection, raw + row * inspection.row_length,
                 marks ? marks + row * mark_blocks(inspection) : 0, inspection.own_start + anchors[own]);
    if (inspection.blank_reach[0] > 0 &&
        is_near_blank(inspection, filtered, blanks, row, inspection.filtered_start + anchors[own]))
      peak.flags |= FlagGap;
    const long index = peak.position - (rows.first_record + row) * rows.stride;
    if ((baselines && baselines[row].y != 0) || index < inspection.running_baseline)
      peak.flags |= FlagBaseline;
    if (index < inspection.edge_reach[0] || index + inspection.edge_reach[1] >= rows.samples)
      peak.flags |= FlagEdge;
    if (shapes) out_shapes[slot] = shapes[own];
  }
  out_peaks[slot] = peak;
}
