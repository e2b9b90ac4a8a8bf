#pragma once
// What emitted formulas stand on. `constants` is the buffer that ConstantPool lays out.

typedef global const ulong* restrict Constants;

#define POOL_NUMBER(type, slot) (*(global const type*)(constants + (slot)))
#define POOL_ARRAY(type, slot) ((global const type*)(constants + POOL_NUMBER(int, slot)))
#define TRUTH(type, condition) ((condition) ? (type)(1) : (type)(0))

#ifndef UNROLL_ROWS
#define UNROLL_ROWS
#endif

#include "formula/elementary.cl"
