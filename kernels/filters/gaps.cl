#pragma once

// A sample that holds no measurement: a NaN, an infinity, or the +-9.9e37 and 9.91e37 that instruments write
// for those.
INLINE bool is_gap(double value) { return !(fabs(value) < INFINITY) | (fabs(fabs(value) - 9.905e37) < 1e35); }

// Whether a filtered value may have taken in a gap.
#define IS_SUSPECT(value) (!(fabs(value) < 1e20f))
