// Around the transforms that make a field's power spectrum, one axis at a time.
typedef JOIN(REAL, 2) complex_number;

// Reads [line, kept], of which each row has `pitch` numbers, as an array whose slowest axis has `length`
// values, and writes that axis as the fastest. It is mirrored if `padded` is twice its length, which gives
// cosines.
__kernel void turn_axes(__global const complex_number* restrict in, __global complex_number* restrict out,
                        ulong count, uint kept, uint pitch, uint length, uint padded) {
  const ulong id = get_global_id(0);
  if (id >= count) return;
  const ulong n = id % length, line = id / length, source = n * (count / length) + line;
  const complex_number value = in[source / kept * pitch + source % kept];
  out[line * padded + n] = value;
  if (padded > length) out[line * padded + padded - 1 - n] = value;
}

__kernel void to_complex(__global const real* restrict in, __global complex_number* restrict out,
                         ulong count) {
  const ulong id = get_global_id(0);
  if (id < count) out[id] = (complex_number)(in[id], (real)0);
}

__kernel void to_power(__global const complex_number* restrict in, __global real* restrict out, ulong count,
                       uint kept, uint pitch) {
  const ulong id = get_global_id(0);
  if (id >= count) return;
  const complex_number value = in[id / kept * pitch + id % kept];
  out[id] = dot(value, value);
}
