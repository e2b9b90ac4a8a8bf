// Two real lines are transformed as one complex line, so a `lane` holds LANES lines: its low half is the
// real part and its high half the imaginary part.

#if LANES == 2
#define HALF_OF(name) name
#else
#define HALF_OF(name) JOIN(name, HALF_LANES)
#endif
typedef HALF_OF(REAL) part;
typedef JOIN(REAL, 2) root;  // a complex number that all lanes share

#define UNROLL _Pragma("unroll")
// A CPU gains nothing from a second copy of a long body, and compiles it slowly.
#if IS_GPU
#define UNROLL_ON_GPU UNROLL
#else
#define UNROLL_ON_GPU _Pragma("unroll 1")
#endif
#define ROOT_HALF ((real)0.70710678118654752440)

INLINE lane times_i(lane v) { return (lane)(-v.hi, v.lo); }

INLINE lane times_root(lane v, root w) { return (lane)(v.lo * w.x - v.hi * w.y, v.lo * w.y + v.hi * w.x); }

INLINE root root_product(root a, root b) { return (root)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

// An inverse transform is a forward one between two such swaps.
INLINE lane swap_parts(lane v) { return (lane)(v.hi, v.lo); }

// Forward transforms of v[0], v[stride], ...
INLINE void transform_1(lane* v, int stride) {}

INLINE void transform_2(lane* v, int stride) {
  const lane a = v[0], b = v[stride];
  v[0] = a + b;
  v[stride] = a - b;
}

INLINE void transform_3(lane* v, int stride) {
  const real sine = (real)0.86602540378443864676;
  const lane sum = v[stride] + v[2 * stride], turned = times_i(v[stride] - v[2 * stride]);
  const lane middle = v[0] - (real)0.5 * sum;
  v[0] += sum;
  v[stride] = middle - sine * turned;
  v[2 * stride] = middle + sine * turned;
}

INLINE void transform_4(lane* v, int stride) {
  const lane a = v[0] + v[2 * stride], b = v[0] - v[2 * stride];
  const lane c = v[stride] + v[3 * stride], d = times_i(v[stride] - v[3 * stride]);
  v[0] = a + c;
  v[stride] = b - d;
  v[2 * stride] = a - c;
  v[3 * stride] = b + d;
}

INLINE void transform_5(lane* v, int stride) {
  const real cos1 = (real)0.30901699437494742410, cos2 = (real)-0.80901699437494742410;
  const real sin1 = (real)0.95105651629515357212, sin2 = (real)0.58778525229247312917;
  const lane sum1 = v[stride] + v[4 * stride], turned1 = times_i(v[stride] - v[4 * stride]);
  const lane sum2 = v[2 * stride] + v[3 * stride], turned2 = times_i(v[2 * stride] - v[3 * stride]);
  const lane even1 = v[0] + cos1 * sum1 + cos2 * sum2, odd1 = sin1 * turned1 + sin2 * turned2;
  const lane even2 = v[0] + cos2 * sum1 + cos1 * sum2, odd2 = sin2 * turned1 - sin1 * turned2;
  v[0] += sum1 + sum2;
  v[stride] = even1 - odd1;
  v[2 * stride] = even2 - odd2;
  v[3 * stride] = even2 + odd2;
  v[4 * stride] = even1 + odd1;
}

// Exchanges the index of `rows` with the index within a lane.
INLINE void transpose(lane rows[LANES]) {
  UNROLL for (int round = 0; round < LOG2_LANES; ++round) {
    lane next[LANES];
    UNROLL for (int i = 0; i < HALF_LANES; ++i) {
      next[i] = (lane)(rows[2 * i].even, rows[2 * i + 1].even);
      next[i + HALF_LANES] = (lane)(rows[2 * i].odd, rows[2 * i + 1].odd);
    }
    UNROLL for (int i = 0; i < LANES; ++i) rows[i] = next[i];
  }
}
