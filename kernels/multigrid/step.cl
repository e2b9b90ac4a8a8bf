// One operation of a cycle. Mirrors `PlacedStep` in solvers/multigrid/cycle.hpp.
//
// A level solves A e = r and stores s = r / D, with D the diagonal of A. Then
//   RELAX     out = keep in + push s - pull A in / D    a Jacobi step, or two of them from zero
//   RESTRICT  coarse s = R (D s - pull A in) / coarse D, and out = in + push (the bracket) / D unless push is
//   0 PROLONG   out = keep in + P coarse
// Graphs restrict in two operations: DEFECT leaves the bracket in `out`, and RESTRICT sums it.
enum { RELAX, DEFECT, RESTRICT, PROLONG };

typedef struct {
  ulong source, in, out, coarse;  // Offsets of vectors.
  int kind, level;
  float keep, push, pull, unused;
} Step;

#define RELAXED(step, in, source, scaled_product) \
  ((real)step.keep * (in) + (real)step.push * (source) - (real)step.pull * (scaled_product))
