// One stage of an in-place transform, included once for each value of STAGE. Its butterflies take RADIX
// values that are SPAN apart in the line and STRIDE apart in memory. Forward stages decimate in frequency and
// inverse stages undo them, so the spectrum stays in digit-reversed order and nothing is ever sorted.

#define OF_STAGE(name) JOIN(name##_, STAGE)
#define RADIX OF_STAGE(RADIX)
#define FACTOR OF_STAGE(FACTOR)
#define COFACTOR OF_STAGE(COFACTOR)
#define SPAN OF_STAGE(SPAN)
#define STRIDE (OF_STAGE(STRIDE) * POSITION_STRIDE)

// exp(-2 pi i r / RADIX)
__constant real JOIN(cosines_, STAGE)[RADIX] = {JOIN(COSINES_, STAGE)};
__constant real JOIN(sines_, STAGE)[RADIX] = {JOIN(SINES_, STAGE)};

#if FACTOR <= 5
// RADIX = FACTOR * COFACTOR, by one step of Cooley and Tukey in registers.
INLINE void OF_STAGE(butterfly)(lane v[RADIX]) {
  UNROLL for (int b = 0; b < COFACTOR; ++b) JOIN(transform_, FACTOR)(v + b, COFACTOR);
  lane result[RADIX];
  UNROLL for (int a = 0; a < FACTOR; ++a) {
    lane* row = v + a * COFACTOR;
    UNROLL for (int b = 1; b < COFACTOR; ++b) {
      const root w = (root)(OF_STAGE(cosines)[a * b], OF_STAGE(sines)[a * b]);
      if (a > 0) row[b] = 4 * a * b == RADIX ? -times_i(row[b]) : times_root(row[b], w);
    }
    JOIN(transform_, COFACTOR)(row, 1);
    UNROLL for (int b = 0; b < COFACTOR; ++b) result[a + FACTOR * b] = row[b];
  }
  UNROLL for (int r = 0; r < RADIX; ++r) v[r] = result[r];
}
#else
// A prime radix, summed directly over the even and odd parts.
INLINE void OF_STAGE(butterfly)(lane v[RADIX]) {
  lane sums[RADIX / 2 + 1], turned[RADIX / 2 + 1];
  sums[0] = v[0];
  UNROLL for (int r = 1; r <= RADIX / 2; ++r) {
    sums[r] = v[r] + v[RADIX - r];
    turned[r] = times_i(v[r] - v[RADIX - r]);
    v[0] += sums[r];
  }
  UNROLL for (int k = 1; k <= RADIX / 2; ++k) {
    lane even = sums[0], odd = 0;
    UNROLL for (int r = 1; r <= RADIX / 2; ++r) {
      even += OF_STAGE(cosines)[r * k % RADIX] * sums[r];
      odd += OF_STAGE(sines)[r * k % RADIX] * turned[r];
    }
    v[k] = even + odd;
    v[RADIX - k] = even - odd;
  }
}
#endif

// Multiplies v[r] by exp(-2 pi i r j / (RADIX SPAN)). Only every TWIDDLE_RUN-th factor is read; on a GPU a
// product is cheaper than a load.
INLINE void OF_STAGE(twiddle)(lane v[RADIX], __global const root* restrict roots, uint j) {
#if SPAN > 1
  roots += OF_STAGE(TWIDDLES) + j;
  const root first = roots[0];
  root w = first;
  UNROLL for (int r = 1; r < RADIX; ++r) {
    if (r > 1) w = r % TWIDDLE_RUN == 0 ? roots[(r - 1) * SPAN] : root_product(w, first);
    v[r] = times_root(v[r], w);
  }
#endif
}

INLINE void OF_STAGE(forward_butterfly)(lane v[RADIX], __global const root* restrict roots, uint j) {
  OF_STAGE(butterfly)(v);
  OF_STAGE(twiddle)(v, roots, j);
}

INLINE void OF_STAGE(inverse_butterfly)(lane v[RADIX], __global const root* restrict roots, uint j) {
  UNROLL for (int r = 0; r < RADIX; ++r) v[r] = swap_parts(v[r]);
  OF_STAGE(twiddle)(v, roots, j);
  OF_STAGE(butterfly)(v);
  UNROLL for (int r = 0; r < RADIX; ++r) v[r] = swap_parts(v[r]);
}

INLINE void OF_STAGE(stage)(LINE_SPACE lane* line, __global const root* restrict roots, uint thread,
                            bool forward) {
  SHARE(b, LENGTH / RADIX, thread) {
    LINE_SPACE lane* first = line + cell_position(b / SPAN * (RADIX * SPAN) + b % SPAN);
    lane v[RADIX];
    UNROLL for (int r = 0; r < RADIX; ++r) v[r] = first[r * STRIDE];
    if (forward) {
      OF_STAGE(forward_butterfly)(v, roots, b % SPAN);
    } else {
      OF_STAGE(inverse_butterfly)(v, roots, b % SPAN);
    }
    UNROLL for (int r = 0; r < RADIX; ++r) first[r * STRIDE] = v[r];
  }
}

#undef RADIX
#undef FACTOR
#undef COFACTOR
#undef SPAN
#undef STRIDE
#undef STAGE
