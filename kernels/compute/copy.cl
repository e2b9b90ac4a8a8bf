kernel void copy(global const uint4* restrict from, global uint4* restrict to) {
  to[get_global_id(0)] = from[get_global_id(0)];
}
