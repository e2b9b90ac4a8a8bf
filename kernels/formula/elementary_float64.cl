// The functions of elementary.cl for TYPE, which is the float64 type WITH_LANES(double). Each reduces its
// argument, evaluates a Chebyshev fit, and is within 3 ulp.

#define NAMED(function) JOIN(TYPE, function)
#define BITS WITH_LANES(long)
#define BITS_OF WITH_LANES(as_long)
#define FROM_BITS WITH_LANES(as_double)
// Adding this rounds to an integer, which then stands in the low bits.
#define ROUNDER 0x1.8p52

// e^x = 2^k e^r with |r| <= log(2) / 2. Two factors make up 2^k, so that it can underflow gradually.
INLINE TYPE NAMED(_exp)(TYPE x) {
  x = fabs(x) > 800 ? copysign((TYPE)800, x) : x;
  const TYPE rounded = x * M_LOG2E + ROUNDER, k = rounded - ROUNDER;
  const TYPE r = fma(k, (TYPE)(-0x1.abc9e3b39803fp-56), fma(k, (TYPE)(-0x1.62e42fefa39efp-1), x));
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
  const BITS whole = BITS_OF(rounded) + 2046, part = whole >> 1;
  return ((p * r + 1) * r + 1) * FROM_BITS(part << 52) * FROM_BITS((whole - part) << 52);
}

// For b within the range of float32. A GPU's float64 division has a branch; two Newton steps have none.
INLINE TYPE NAMED(_quotient)(TYPE a, TYPE b) {
  if (!IS_GPU) return a / b;
  TYPE inverse = WITH_LANES(convert_double)(1 / WITH_LANES(convert_float)(b));
  inverse += inverse * (1 - b * inverse);
  const TYPE estimate = a * inverse;
  return estimate + inverse * (a - b * estimate);
}

// log(2^shift x) for a positive normal x = 2^k m, where m = 1 + f lies between sqrt(1/2) and sqrt(2) and
// log(m) = 2 atanh(f / (2 + f)). With `has_rest`, x lacks `rest`, which rounding took from it.
INLINE TYPE NAMED(_log_of_parts)(TYPE x, TYPE shift, bool has_rest, TYPE rest) {
  const BITS exponent = (BITS_OF(x) - as_long(M_SQRT1_2)) >> 52;
  const TYPE k = FROM_BITS(exponent + as_long(ROUNDER)) - (ROUNDER - shift);
  TYPE f = FROM_BITS(BITS_OF(x) - (exponent << 52)) - 1;
  if (has_rest) f += rest * FROM_BITS((1023 - (exponent < 1000 ? exponent : (BITS)1000)) << 52);
  const TYPE s = NAMED(_quotient)(f, 2 + f), z = s * s;
  TYPE p = 0.14616576421644387;
  p = p * z + 0.15331711346672997;
  p = p * z + 0.18182889433757515;
  p = p * z + 0.22222211130560726;
  p = p * z + 0.28571428626001427;
  p = p * z + 0.3999999999989945;
  p = p * z + 0.666666666666667;
  return k * M_LN2 + (f - s * (f - z * p));
}

INLINE TYPE NAMED(_log_unless_special)(TYPE x, TYPE value) {
  const TYPE special = x < 0 ? (TYPE)NAN : x == 0 ? (TYPE)(-INFINITY) : x;
  return (x > 0) & (x < INFINITY) ? value : special;
}

INLINE TYPE NAMED(_log)(TYPE x) {
  const TYPE value =
      NAMED(_log_of_parts)(x < DBL_MIN ? x * 0x1p54 : x, x < DBL_MIN ? (TYPE)(-54) : (TYPE)0, false, 0);
  return NAMED(_log_unless_special)(x, value);
}

INLINE TYPE NAMED(_log1p)(TYPE x) {
  const TYPE sum = 1 + x;
  return NAMED(_log_unless_special)(sum, NAMED(_log_of_parts)(sum, 0, true, x - (sum - 1)));
}

// sin(x - turns pi), negated if the integer in `rounded` is odd. Past |x| = 1e14, where neighbouring numbers
// are about a degree apart, the result is only sure to lie between -1 and 1.
INLINE TYPE NAMED(_sin_after)(TYPE x, TYPE turns, TYPE rounded) {
  TYPE r = fma(turns, (TYPE)(-0x1.921fb54442d18p+1), x);
  r = fma(turns, (TYPE)(0x1.f1976b7ed8fbcp-109), fma(turns, (TYPE)(-0x1.1a62633145c07p-53), r));
  r = fabs(r) > 2 ? (TYPE)0 : r;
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
  const TYPE rounded = x * M_1_PI + ROUNDER;
  return NAMED(_sin_after)(x, rounded - ROUNDER, rounded);
}

INLINE TYPE NAMED(_cos)(TYPE x) {
  const TYPE rounded = (x * M_1_PI + 0.5) + ROUNDER;
  return NAMED(_sin_after)(x, (rounded - ROUNDER) - 0.5, rounded);
}

#undef TYPE
#undef WITH_LANES
#undef NAMED
#undef BITS
#undef BITS_OF
#undef FROM_BITS
#undef ROUNDER
