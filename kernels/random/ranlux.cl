#pragma once
// RANLUX (Luscher 1994), one stream per lane. The recurrence x(n) = x(n-5) - x(n-12) - borrow on 48-bit
// words is the classic one on pairs of 24-bit numbers. Of every 17 blocks of 12 words, the last is used:
// luxury p = 408, above the 389 at which all 24 bits have decorrelated.

#define RANLUX_BLOCKS 17
typedef LANES_OF(ulong) word_lane;

typedef struct {
  word_lane words[12];
  word_lane borrow;
  int left;  // Words of this block not yet handed out; the same in all lanes.
} Ranlux;

// Word k of stream s is streams[k * count + s]; word 12 holds the borrow and, above it, `left`.
INLINE void ranlux_load(Ranlux* random, global const ulong* first_stream, size_t count) {
  for (int k = 0; k < 12; ++k) random->words[k] = LOAD_LANES(first_stream + k * count);
  random->borrow = LOAD_LANES(first_stream + 12 * count) & 1;
  random->left = first_stream[12 * count] >> 1;
}

INLINE void ranlux_store(const Ranlux* random, global ulong* first_stream, size_t count) {
  for (int k = 0; k < 12; ++k) STORE_LANES(random->words[k], first_stream + k * count);
  STORE_LANES(random->borrow | (ulong)(random->left << 1), first_stream + 12 * count);
}

INLINE void ranlux_refill(Ranlux* random) {
  word_lane x[12], minus_borrow = -random->borrow;
#pragma unroll
  for (int k = 0; k < 12; ++k) x[k] = random->words[k];
#pragma unroll 1
  for (int block = 0; block < RANLUX_BLOCKS; ++block) {
#pragma unroll
    for (int k = 0; k < 12; ++k) {
      const word_lane difference = x[(k + 7) % 12] - x[k] + minus_borrow;
      minus_borrow = LANES_OF(as_ulong)(LANES_OF(as_long)(difference) >> 63);
      x[k] = difference & 0xFFFFFFFFFFFFul;
    }
  }
#pragma unroll
  for (int k = 0; k < 12; ++k) random->words[k] = x[k];
  random->borrow = -minus_borrow;
  random->left = 12;
}

// Two words of 48 random bits, valid until the next call.
INLINE const word_lane* ranlux_pair(Ranlux* random) {
  if (random->left == 0) ranlux_refill(random);
  random->left -= 2;
  return random->words + (10 - random->left);
}

// The two 24-bit numbers in a word.
INLINE int_lane low_number(word_lane word) { return to_int_lane(word & 0xFFFFFF); }
INLINE int_lane high_number(word_lane word) { return to_int_lane(word >> 24); }

// Uniform on (0, 1), at the midpoints of as many equal bins as the bits and the precision allow.
#if REAL_BYTES == 8
INLINE lane uniform_of_number(int_lane number) { return to_lane(number) * 0x1p-24 + 0x1p-25; }
INLINE lane uniform_of_word(word_lane word) { return to_lane(word) * 0x1p-48 + 0x1p-49; }
#else
INLINE lane uniform_of_number(int_lane number) { return to_lane(number | 1) * 0x1p-24f; }
INLINE lane uniform_of_word(word_lane word) { return uniform_of_number(high_number(word)); }
#endif
