#pragma once
// TYPE_exp, TYPE_log, TYPE_log1p, TYPE_sin and TYPE_cos for the types real, lane and wide_lane.
// A CPU's built-in float64 functions are calls that spill every vector register; ours are inlined.

#ifndef INLINE_ELEMENTARY
#define INLINE_ELEMENTARY (!IS_GPU)
#endif

#define BUILT_IN_ELEMENTARY(type)                       \
  INLINE type type##_exp(type x) { return exp(x); }     \
  INLINE type type##_log(type x) { return log(x); }     \
  INLINE type type##_log1p(type x) { return log1p(x); } \
  INLINE type type##_sin(type x) { return sin(x); }     \
  INLINE type type##_cos(type x) { return cos(x); }

#if INLINE_ELEMENTARY && REAL_BYTES == 8
#define TYPE real
#define FLOATS double
#define BITS long
#define ALL(mask) (mask)
#include "formula/elementary_float64.cl"

#define TYPE lane
#define FLOATS LANES_OF(double)
#define BITS LANES_OF(long)
#define ALL ALL_LANES
#include "formula/elementary_float64.cl"

#define wide_lane_exp lane_exp
#define wide_lane_log lane_log
#define wide_lane_log1p lane_log1p
#define wide_lane_sin lane_sin
#define wide_lane_cos lane_cos
#else
BUILT_IN_ELEMENTARY(real)
BUILT_IN_ELEMENTARY(lane)
BUILT_IN_ELEMENTARY(wide_lane)
#endif
