#pragma once
// The types that kernels are written over. A `lane` holds LANES values of type `real`: one on a GPU, a
// vector on a CPU, whose compiler does not vectorise calls such as exp() across work-items.
// `wide` is the type for long sums: float64 wherever the device has it.

#if HAS_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define WIDE double
#define WIDE_MASK long
#else
#define WIDE float
#define WIDE_MASK int
#endif

#if REAL_BYTES == 8
#define REAL double
#define REAL_MASK long
#define REAL_EPSILON DBL_EPSILON
#define TWO_PI (2 * M_PI)
#else
#define REAL float
#define REAL_MASK int
#define REAL_EPSILON FLT_EPSILON
#define TWO_PI (2 * M_PI_F)
#endif

#define JOIN_TOKENS(a, b) a##b
#define JOIN(a, b) JOIN_TOKENS(a, b)

// LANES_OF(int) is int8 and LANES_OF(convert_int) is convert_int8 when LANES is 8. A true comparison is 1
// on scalars and -1 on vectors; `?:`, `&&`, `||`, `!`, ANY_LANE and ALL_LANES take both.
#if LANES == 1
#define LANES_OF(name) name
#define LOAD_LANES(pointer) (*(pointer))
#define STORE_LANES(value, pointer) (*(pointer) = (value))
#define ANY_LANE(mask) (mask)
#define ALL_LANES(mask) (mask)
#else
#define LANES_OF(name) JOIN(name, LANES)
#define LOAD_LANES(pointer) JOIN(vload, LANES)(0, pointer)
#define STORE_LANES(value, pointer) JOIN(vstore, LANES)(value, 0, pointer)
#define ANY_LANE(mask) any(mask)
#define ALL_LANES(mask) all(mask)
#endif

// EACH_LANE(f) lists f(0), ..., f(LANES - 1), for a vector literal.
#define EACH_LANE_1(f) f(0)
#define EACH_LANE_2(f) f(0), f(1)
#define EACH_LANE_4(f) EACH_LANE_2(f), f(2), f(3)
#define EACH_LANE_8(f) EACH_LANE_4(f), f(4), f(5), f(6), f(7)
#define EACH_LANE_16(f) EACH_LANE_8(f), f(8), f(9), f(10), f(11), f(12), f(13), f(14), f(15)
#define EACH_LANE(f) JOIN(EACH_LANE_, LANES)(f)
#define LANE_NUMBER(index) (index)
#define LANE_INDICES ((LANES_OF(int))(EACH_LANE(LANE_NUMBER)))

typedef REAL real;
typedef WIDE wide;
typedef LANES_OF(REAL) lane;
typedef LANES_OF(WIDE) wide_lane;
typedef LANES_OF(REAL_MASK) lane_mask;
typedef LANES_OF(WIDE_MASK) wide_mask;
typedef LANES_OF(int) int_lane;

#define to_lane LANES_OF(JOIN(convert_, REAL))
#define to_wide_lane LANES_OF(JOIN(convert_, WIDE))
#define to_lane_mask LANES_OF(JOIN(convert_, REAL_MASK))
#define to_wide_mask LANES_OF(JOIN(convert_, WIDE_MASK))
#define to_int_lane LANES_OF(convert_int)

#define INLINE static inline __attribute__((always_inline))
