// Stands just before a user's code. As in a formula, these take any mix of integers and reals.
#undef abs
#undef min
#undef max
#define abs(x) ((x) < 0 ? -(x) : (x))
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
