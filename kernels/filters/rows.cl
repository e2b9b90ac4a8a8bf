// The input of a pass: rows of samples, each a stretch of one record. Beyond its ends a record continues as
// its mirror image. A row reaches far enough that mirroring at any other end spoils no output that is used.
//
// INPUT is the stored type, SUM the type that the pass computes in, SIGN the polarity.
#include "filters/gaps.cl"

#pragma OPENCL FP_CONTRACT OFF

#define TILE (GROUP * ITEMS)
#define TOTAL_BLOCK 256

#if GROUP == 1
#define WAIT_FOR_GROUP()
#define ITEM 0
#else
#define WAIT_FOR_GROUP() barrier(CLK_LOCAL_MEM_FENCE)
#define ITEM ((int)get_local_id(0))
#endif

typedef SUM sum_t;
typedef JOIN(SUM, 2) sum_pair;

// filters::PassArguments
typedef struct {
  double divisor;   // of the box sums
  double decay;     // 1 - exp(-1 / tau)
  long tile_start;  // index in the record of the first tile's first output
  long samples;     // in the record
  int edges[4];     // output i depends on the inputs from i + edges[0] up to i + edges[3]
  int in_length;    // of a row
  int in_offset;    // place in the input row of the first tile's first output
  int out_length;
  int out_offset;
  int tiles;       // in a row
  int first_tile;  // of this launch, counting through all rows
  int count_from;  // gaps are counted between these places in the input row
  int count_to;
  int segment_length;  // for convolution by FFT
  int segment_hop;
  int segment_offset;  // place in the first segment of the first tile's first output
  int segments;        // in a row
} Pass;

typedef struct {
  __global const INPUT* restrict samples;
  __global const double2* restrict totals;
  __global const double* restrict numbers;
  double baseline;
  int length;
} Row;

// What a sum makes of a gap.
typedef enum { KeepGaps, ZeroGaps, CountGaps } Gaps;

INLINE int total_blocks(int length) { return (length + TOTAL_BLOCK - 1) / TOTAL_BLOCK; }

#define ROW_PARAMETERS                                                                        \
  const Pass pass, __global const INPUT *restrict samples, __global double2 *restrict totals, \
      __global double2 *restrict baselines, __global const double *restrict numbers
#define ROW(row)                                                                                          \
  {                                                                                                       \
    samples + (size_t)(row)*pass.in_length, totals + (size_t)(row)*total_blocks(pass.in_length), numbers, \
        SUBTRACTS_BASELINE ? baselines[row].x : 0, pass.in_length                                         \
  }

INLINE sum_t input(const Row row, int place, Gaps gaps) {
#if SUBTRACTS_BASELINE || HAS_BEFORE
  const sum_t value = before(SIGN * (double)row.samples[place] - row.baseline, row.numbers);
#else
  const sum_t value = SIGN * (sum_t)row.samples[place];
#endif
#if MAY_HAVE_GAPS
  if (gaps == CountGaps) return is_gap(value);
  if (gaps == ZeroGaps) return is_gap(value) ? 0 : value;
#endif
  return value;
}

// The place within two lengths, of which the second runs backwards.
INLINE int folded(int place, int length) {
  if (place < 0) place += 2 * length;
  if ((uint)place < 2U * length) return place;
  place %= 2 * length;
  return place < 0 ? place + 2 * length : place;
}

INLINE bool is_reflected(const Row row, int place) { return folded(place, row.length) >= row.length; }

INLINE sum_t mirrored_input(const Row row, int place, Gaps gaps) {
  place = folded(place, row.length);
  return input(row, min(place, 2 * row.length - 1 - place), gaps);
}

// Defines NAME(value, &total, scratch): the sum of `value` over the earlier work-items, and over all.
// A few work-items each rake through 16 values, which takes three barriers where a tree takes sixteen.
#define SCAN_SCRATCH (GROUP + GROUP / 16 + 1)
#if GROUP == 1
#define DEFINE_RAKING_SCAN(name, type)                               \
  INLINE type name(type value, type* total, __local type* scratch) { \
    *total = value;                                                  \
    return 0;                                                        \
  }
#else
#define DEFINE_RAKING_SCAN(name, type)                               \
  INLINE type name(type value, type* total, __local type* scratch) { \
    const int slot = ITEM + ITEM / 16;                               \
    WAIT_FOR_GROUP();                                                \
    scratch[slot] = value;                                           \
    WAIT_FOR_GROUP();                                                \
    if (ITEM < GROUP / 16) {                                         \
      type sum = 0;                                                  \
      for (int k = 0; k < 16; ++k) {                                 \
        const type next = scratch[17 * ITEM + k];                    \
        scratch[17 * ITEM + k] = sum;                                \
        sum += next;                                                 \
      }                                                              \
      scratch[17 * ITEM + 16] = sum;                                 \
    }                                                                \
    WAIT_FOR_GROUP();                                                \
    type earlier = scratch[slot];                                    \
    *total = 0;                                                      \
    for (int rake = 0; rake < GROUP / 16; ++rake) {                  \
      if (rake == ITEM / 16) earlier += *total;                      \
      *total += scratch[17 * rake + 16];                             \
    }                                                                \
    return earlier;                                                  \
  }
#endif

DEFINE_RAKING_SCAN(scan_pairs, sum_pair)
DEFINE_RAKING_SCAN(scan_doubles, double2)
DEFINE_RAKING_SCAN(scan_counts, uint)
