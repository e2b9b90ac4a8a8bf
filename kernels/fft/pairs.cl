// From the Fourier transform V of a line to its real orthonormal series, and back. Coefficients come in
// pairs, stored in slots 2m and 2m + 1, that depend on V[m] and V[N - m] alone:
//
//   periodic   cos(m) and sin(m)
//   no-flux    cos(m) and cos(N - m), by a rotation of the periodic pair. This is Makhoul's (1980) cosine
//              transform; the cells stay in its order, even ones upwards and then odd ones downwards.
//
// Pair 0 holds the mean and, if N is even, mode N / 2. A `turned` series is a quarter period ahead, so that
// d/dx is the wave number times a turn. On a no-flux axis that is a sine series, which is the cosine series
// reversed, with every other cell's sign flipped.

typedef struct {
  lane first, second;
} Pair;

INLINE uint partner_of(uint m) { return m == 0 ? LENGTH / 2 : LENGTH - m; }

INLINE Pair turn_pair(Pair pair, uint m, real sign) {
  const lane zero = 0;
  Pair turned;
  turned.first = m == 0 ? zero : (COSINE ? sign : 1) * pair.second;
  turned.second = COSINE ? sign * (m == 0 ? pair.second : pair.first) : m == 0 ? zero : -pair.first;
  return turned;
}

INLINE Pair read_pair(LINE_SPACE const lane* line, __global const root* restrict roots, uint m, bool turned) {
  const lane low = line[mode_position(m)], high = line[mode_position(partner_of(m))];
  Pair pair = {low + high, times_i(low - high)};
#if COSINE
  const root w = roots[m];
  const Pair rotated = {w.x * pair.first - w.y * pair.second, w.y * pair.first + w.x * pair.second};
  pair = rotated;
#endif
  if (m == 0) {
    pair.first = low;
    pair.second = LENGTH % 2 == 0 ? high : (lane)0;
  }
  const real scale = (m == 0 ? 1 : ROOT_HALF) * ((real)1 / LENGTH);
  pair.first *= scale;
  pair.second *= scale;
  return turned ? turn_pair(pair, m, 1) : pair;
}

INLINE void write_pair(LINE_SPACE lane* line, __global const root* restrict roots, uint m, bool turned,
                       Pair pair) {
  if (turned) pair = turn_pair(pair, m, -1);
#if COSINE
  const root w = ROOT_HALF * roots[m];
  const lane even = w.x * pair.first + w.y * pair.second, odd = times_i(w.x * pair.second - w.y * pair.first);
#else
  const lane even = ROOT_HALF * pair.first, odd = ROOT_HALF * times_i(pair.second);
#endif
  line[mode_position(m)] = m == 0 ? pair.first : even - odd;
  if (LENGTH % 2 == 0 || m != 0) line[mode_position(partner_of(m))] = m == 0 ? pair.second : even + odd;
}
