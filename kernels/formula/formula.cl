#pragma once
// What emitted formulas stand on. `constants` is the buffer that ConstantPool lays out.

typedef global const ulong* restrict Constants;

#define POOL_NUMBER(type, slot) (*(global const type*)(constants + (slot)))
#define POOL_ARRAY(type, slot) ((global const type*)(constants + POOL_NUMBER(int, slot)))
#define TRUTH(type, condition) ((condition) ? (type)(1) : (type)(0))

// Stands before each loop over rows of data. A GPU needs several terms in flight to hide their latency.
#ifndef UNROLL_ROWS
#if IS_GPU
#define UNROLL_ROWS _Pragma("unroll 4")
#else
#define UNROLL_ROWS
#endif
#endif

#include "formula/elementary.cl"
