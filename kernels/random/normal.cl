#pragma once
#include "formula/elementary.cl"
#include "random/ranlux.cl"

// Two independent standard normals from two uniforms, by Box and Muller.
INLINE void normals_of_uniforms(lane a, lane b, lane* normals) {
  const lane radius = sqrt(-2 * lane_log_of_normal(a)), angle = b * TWO_PI;
  normals[0] = radius * lane_cos(angle);
  normals[1] = radius * lane_sin(angle);
}

INLINE void normals_of_word(word_lane word, lane* normals) {
  normals_of_uniforms(uniform_of_number(low_number(word)), uniform_of_number(high_number(word)), normals);
}
