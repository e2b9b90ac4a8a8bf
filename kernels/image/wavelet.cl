// One level of a wavelet transform along one axis, by lifting (Daubechies and Sweldens 1998). The ends are
// mirrored about their last values, so n values give n coefficients: the smooth ones, then the details.
// A work-item lifts its own pair from the values within reach, in registers.

#if WAVELET == 97
#define STEPS 4
#define LIFTS \
  { -1.586134342059924, -0.052980118572961, 0.882911075530934, 0.443506852043971 }
#define GAIN ((real)1.149604398860241)
#else
#define STEPS 2
#define LIFTS \
  { -0.5, 0.25 }
#define GAIN ((real)1.4142135623730951)
#endif

// The pair is v[STEPS] and v[STEPS + 1].
#define REACH (2 * STEPS + 2)

// Even steps change the odd values. Rounding, as in JPEG 2000, maps integers to integers and back.
INLINE void lift(real* v, int step, real sign) {
  const real weights[STEPS] = LIFTS;
  _Pragma("unroll") for (int i = 1 + step % 2; i < REACH - 1; i += 2) {
    const real change = weights[step] * (v[i - 1] + v[i + 1]);
    v[i] += sign * (ROUNDS ? floor(change + (real)0.5) : change);
  }
}

INLINE int mirrored(int i, int length) {
  if (i >= 0 && i < length) return i;
  i = abs(i) % (2 * length - 2);
  return i < length ? i : 2 * length - 2 - i;
}

INLINE int coefficient_of(int i, int length) { return i / 2 + i % 2 * ((length + 1) / 2); }
INLINE real gain_of(int i) { return ROUNDS ? 1 : i % 2 == 0 ? GAIN : -1 / GAIN; }

// `pairs` is the box with the axis halved, and `axis` is 1 along it and 0 elsewhere.
INLINE void transform_pair(__global const real* in, __global real* out, int4 size, int4 pairs, int4 axis,
                           int length, bool forward) {
  PLACE_IN(pairs);
  const size_t line = index_of(at - at * axis, size), stride = index_of(axis, size);
  const int even = 2 * (at.x * axis.x + at.y * axis.y + at.z * axis.z);
  real v[REACH];
  _Pragma("unroll") for (int i = 0; i < REACH; ++i) {
    const int source = mirrored(even - STEPS + i, length);
    v[i] = forward ? in[line + source * stride]
                   : in[line + coefficient_of(source, length) * stride] * (1 / gain_of(i));
  }
  _Pragma("unroll") for (int step = 0; step < STEPS; ++step)
      lift(v, forward ? step : STEPS - 1 - step, forward ? 1 : -1);
  _Pragma("unroll") for (int i = 0; i < 2; ++i) {
    if (even + i >= length) return;
    out[line + (forward ? coefficient_of(even + i, length) : even + i) * stride] =
        v[STEPS + i] * (forward ? gain_of(i) : 1);
  }
}

__kernel void analyse(__global const real* restrict in, __global real* restrict out, int4 size, int4 pairs,
                      int4 axis, int length) {
  transform_pair(in, out, size, pairs, axis, length, true);
}

__kernel void synthesise(__global const real* restrict in, __global real* restrict out, int4 size, int4 pairs,
                         int4 axis, int length) {
  transform_pair(in, out, size, pairs, axis, length, false);
}
