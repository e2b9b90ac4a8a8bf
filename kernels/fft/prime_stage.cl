// A last stage whose radix is a prime too large for registers, summed directly. A task works out PRIME_WIDTH
// pairs of results, k and RADIX - k, of one butterfly, and holds them until all tasks have read their inputs.

#define RADIX JOIN(RADIX_, STAGE)
#define BUTTERFLIES (LENGTH / RADIX)
#define TASKS (BUTTERFLIES * (RADIX / 2 / PRIME_WIDTH + 1))
#define TURNS ((TASKS + THREADS - 1) / THREADS)

INLINE void JOIN(stage_, STAGE)(LINE_SPACE lane* line, __global const root* restrict roots, uint thread,
                                bool forward) {
  roots += JOIN(TWIDDLES_, STAGE);
  lane even[TURNS][PRIME_WIDTH], odd[TURNS][PRIME_WIDTH];
  UNROLL_ON_GPU for (uint turn = 0; turn < TURNS; ++turn) {
    const uint task = min(thread + turn * THREADS, TASKS - 1u), first_k = task / BUTTERFLIES * PRIME_WIDTH;
    LINE_SPACE const lane* values = line + cell_position(task % BUTTERFLIES * RADIX);
    lane evens[PRIME_WIDTH], odds[PRIME_WIDTH];
    root turns[PRIME_WIDTH], factors[PRIME_WIDTH], before[PRIME_WIDTH];
    UNROLL for (int w = 0; w < PRIME_WIDTH; ++w) {
      evens[w] = values[0];
      odds[w] = 0;
      turns[w] = roots[first_k + w];
    }
    _Pragma("unroll 1") for (uint start = 1; start <= RADIX / 2; start += TWIDDLE_RUN) {
      UNROLL for (int w = 0; w < PRIME_WIDTH; ++w) {
        factors[w] = roots[start * (first_k + w) % RADIX];
        before[w] = root_product(factors[w], (root)(turns[w].x, -turns[w].y));
      }
      _Pragma("unroll 2") for (uint r = start; r < min(start + TWIDDLE_RUN, RADIX / 2 + 1u); ++r) {
        const lane low = values[r * POSITION_STRIDE], high = values[(RADIX - r) * POSITION_STRIDE];
        UNROLL for (int w = 0; w < PRIME_WIDTH; ++w) {
          evens[w] += factors[w].x * (low + high);
          odds[w] += factors[w].y * (low - high);
          // Chebyshev's recurrence: w^(r + 1) = 2 Re(w) w^r - w^(r - 1).
          const root next = 2 * turns[w].x * factors[w] - before[w];
          before[w] = factors[w];
          factors[w] = next;
        }
      }
    }
    UNROLL for (int w = 0; w < PRIME_WIDTH; ++w) {
      even[turn][w] = evens[w];
      odd[turn][w] = times_i(forward ? odds[w] : -odds[w]);
    }
  }
  SYNCHRONIZE();
  UNROLL_ON_GPU for (uint turn = 0; turn < TURNS; ++turn) {
    const uint task = thread + turn * THREADS;
    LINE_SPACE lane* values = line + cell_position(task % BUTTERFLIES * RADIX);
    UNROLL for (int w = 0; w < PRIME_WIDTH; ++w) {
      const uint k = task / BUTTERFLIES * PRIME_WIDTH + w;
      if (k <= RADIX / 2) values[k * POSITION_STRIDE] = even[turn][w] + odd[turn][w];
      if (k <= RADIX / 2 && k > 0) values[(RADIX - k) * POSITION_STRIDE] = even[turn][w] - odd[turn][w];
    }
  }
}

#undef RADIX
#undef STAGE
