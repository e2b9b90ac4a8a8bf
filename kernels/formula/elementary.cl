#pragma once
// TYPE_exp, TYPE_log, TYPE_log1p, TYPE_sin and TYPE_cos for the types real, lane and wide_lane.

#define DEFINE_ELEMENTARY(type)                         \
  INLINE type type##_exp(type x) { return exp(x); }     \
  INLINE type type##_log(type x) { return log(x); }     \
  INLINE type type##_log1p(type x) { return log1p(x); } \
  INLINE type type##_sin(type x) { return sin(x); }     \
  INLINE type type##_cos(type x) { return cos(x); }

DEFINE_ELEMENTARY(real)
DEFINE_ELEMENTARY(lane)
DEFINE_ELEMENTARY(wide_lane)
