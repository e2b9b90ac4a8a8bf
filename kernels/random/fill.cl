#include "random/normal.cl"

INLINE void store_within(lane values, global real* field, ulong first, ulong length) {
  if (first + LANES <= length) {
    STORE_LANES(values, field + first);
  } else {
    real each[LANES];
    STORE_LANES(values, each);
    for (ulong i = first; i < length; ++i) field[i] = each[i - first];
  }
}

// Stream s of n fills elements s, s + n, s + 2n, ..., two at a time.
kernel void fill_random(global ulong* streams, global real* field, ulong length, int is_normal) {
  const ulong stream = get_global_id(0) * LANES, count = get_global_size(0) * LANES;
  Ranlux random;
  ranlux_load(&random, streams + stream, count);
  for (ulong row = 0; row < length; row += 2 * count) {
    const word_lane* words = ranlux_pair(&random);
    lane pair[] = {uniform_of_word(words[0]), uniform_of_word(words[1])};
    if (is_normal) normals_of_uniforms(pair[0], pair[1], pair);
    store_within(pair[0], field, row + stream, length);
    store_within(pair[1], field, row + count + stream, length);
  }
  ranlux_store(&random, streams + stream, count);
}
