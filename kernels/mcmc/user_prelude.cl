// Stands just before a user's code: OpenCL's abs() takes only integers, and a formula's takes any number.
#undef abs
#define abs(x) max((x), -(x))
