#pragma once
// TYPE_exp, TYPE_log, TYPE_log1p, TYPE_sin and TYPE_cos for the types real, lane and wide_lane.
// In float64 they are our own, without calls or branches. On a CPU a call spills every vector register, and
// on a GPU a branch keeps the compiler from interleaving the terms of a sum.

#define BUILT_IN_ELEMENTARY(type)                       \
  INLINE type type##_exp(type x) { return exp(x); }     \
  INLINE type type##_log(type x) { return log(x); }     \
  INLINE type type##_log1p(type x) { return log1p(x); } \
  INLINE type type##_sin(type x) { return sin(x); }     \
  INLINE type type##_cos(type x) { return cos(x); }

#if REAL_BYTES == 8
#define TYPE real
#define WITH_LANES(name) name
#include "formula/elementary_float64.cl"

#define TYPE lane
#define WITH_LANES LANES_OF
#include "formula/elementary_float64.cl"

#define lane_log_of_normal(x) lane_log_of_parts(x, 0, false, 0)
#define wide_lane_exp lane_exp
#define wide_lane_log lane_log
#define wide_lane_log1p lane_log1p
#define wide_lane_sin lane_sin
#define wide_lane_cos lane_cos
#else
#define lane_log_of_normal log
BUILT_IN_ELEMENTARY(real)
BUILT_IN_ELEMENTARY(lane)
BUILT_IN_ELEMENTARY(wide_lane)
#endif
