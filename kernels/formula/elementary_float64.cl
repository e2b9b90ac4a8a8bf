// The functions of elementary.cl for a float64 TYPE, whose bits fit the integer type BITS. Each reduces its
// argument, evaluates a Chebyshev fit, and is within 3 ulp. Rare arguments go to the built-in function.

#define NAMED(function) JOIN(TYPE, function)
#define BITS_OF JOIN(as_, BITS)
#define FROM_BITS JOIN(as_, FLOATS)
// Adding this rounds to an integer, which then stands in the low bits.
#define ROUNDER 0x1.8p52
#define UNLESS_RARE(is_common, value, builtin) (ALL(is_common) ? (value) : (is_common) ? (value) : (builtin))

// e^x = 2^k e^r with |r| <= log(2) / 2.
INLINE TYPE NAMED(_exp)(TYPE x) {
  const TYPE rounded = x * M_LOG2E + ROUNDER, k = rounded - ROUNDER;
  const TYPE r = (x - k * 0x1.62e42fee00000p-1) - k * 0x1.a39ef35793c76p-33;
  TYPE p = 2.510038319586702e-08;
  p = p * r + 2.7620085455018414e-07;
  p = p * r + 2.7557268464831627e-06;
  p = p * r + 2.4801521302241082e-05;
  p = p * r + 0.00019841269863050506;
  p = p * r + 0.001388888891720967;
  p = p * r + 0.008333333333330063;
  p = p * r + 0.041666666666624136;
  p = p * r + 0.16666666666666669;
  p = p * r + 0.5000000000000001;
  const TYPE value = FROM_BITS(BITS_OF((p * r + 1) * r + 1) + (BITS_OF(rounded) << 52));
  return UNLESS_RARE(fabs(x) < 708, value, exp(x));
}

// x = 2^k (1 + f) with 1 + f between sqrt(1/2) and sqrt(2), and log(1 + f) = 2 atanh(f / (2 + f)).
INLINE TYPE NAMED(_log_of_normal)(TYPE x) {
  const BITS exponent = (BITS_OF(x) - as_long(M_SQRT1_2)) >> 52;
  const TYPE k = FROM_BITS(exponent + as_long(ROUNDER)) - ROUNDER;
  const TYPE f = FROM_BITS(BITS_OF(x) - (exponent << 52)) - 1, s = f / (2 + f), z = s * s;
  TYPE p = 0.14616576421644387;
  p = p * z + 0.15331711346672997;
  p = p * z + 0.18182889433757515;
  p = p * z + 0.22222211130560726;
  p = p * z + 0.28571428626001427;
  p = p * z + 0.3999999999989945;
  p = p * z + 0.666666666666667;
  return k * M_LN2 + (f - s * (f - z * p));
}

INLINE TYPE NAMED(_log)(TYPE x) {
  const TYPE value = NAMED(_log_of_normal)(x);
  return UNLESS_RARE((x >= DBL_MIN) & (x <= DBL_MAX), value, log(x));
}

// The second term restores what rounding 1 + x lost.
INLINE TYPE NAMED(_log1p)(TYPE x) {
  const TYPE sum = 1 + x, value = NAMED(_log_of_normal)(sum) + (x - (sum - 1)) / sum;
  return UNLESS_RARE((x > -1) & (x <= DBL_MAX), value, log1p(x));
}

// sin(x - turns pi), negated if the integer in `rounded` is odd. Pi is split so that the products are exact.
INLINE TYPE NAMED(_sin_after)(TYPE x, TYPE turns, TYPE rounded) {
  const TYPE r =
      ((x - turns * 0x1.921fb54400000p+1) - turns * 0x1.0b4611a600000p-33) - turns * 0x1.3198a2e037073p-68;
  const TYPE z = r * r;
  TYPE p = 2.731441604451164e-15;
  p = p * z - 7.643970043159376e-13;
  p = p * z + 1.6058977304519656e-10;
  p = p * z - 2.5052107616873647e-08;
  p = p * z + 2.7557319219162273e-06;
  p = p * z - 0.00019841269841254971;
  p = p * z + 0.008333333333333316;
  p = p * z - 0.16666666666666666;
  return FROM_BITS(BITS_OF(p * z * r + r) ^ (BITS_OF(rounded) << 63));
}

INLINE TYPE NAMED(_sin)(TYPE x) {
  const TYPE rounded = x * M_1_PI + ROUNDER, value = NAMED(_sin_after)(x, rounded - ROUNDER, rounded);
  return UNLESS_RARE(fabs(x) < 1e6, value, sin(x));
}

INLINE TYPE NAMED(_cos)(TYPE x) {
  const TYPE rounded = (x * M_1_PI + 0.5) + ROUNDER;
  const TYPE value = NAMED(_sin_after)(x, (rounded - ROUNDER) - 0.5, rounded);
  return UNLESS_RARE(fabs(x) < 1e6, value, cos(x));
}

#undef TYPE
#undef FLOATS
#undef BITS
#undef ALL
#undef NAMED
#undef BITS_OF
#undef FROM_BITS
#undef ROUNDER
#undef UNLESS_RARE
