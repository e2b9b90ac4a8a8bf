// What describes a medium to the kernels. Mirrors `Coefficients` in solvers/multigrid/equation.hpp.
typedef struct {
  double weight[3];        // 2 / h^2
  double drop[3];          // The fall of u over one period.
  double inner[3];         // The conductance between two cells of a uniform medium,
  double outer[6];         // and at its faces.
  double absorption;       // c, unless it varies.
  double unit;             // 1 / (the sum of `inner` and c)
  int resistivity_stride;  // From one axis's array to the next; 0 if all share one.
  int absorption_varies;
} Coefficients;

// A program for a medium with one k for all axes and a constant c leaves out the loads for the others.
#if IS_PLAIN
#define RESISTIVITY_ALONG(axis) resistivity
#define ABSORPTION(load, type, site) ((type)medium.absorption)
#else
#define RESISTIVITY_ALONG(axis) (resistivity + (size_t)(axis)*medium.resistivity_stride)
#define ABSORPTION(load, type, site) \
  (medium.absorption_varies ? load(absorption, site.index) : (type)medium.absorption)
#endif

// The parameters that give a varying medium in the cycle's precision.
#define CELLS                                                            \
  Box box, Coefficients medium, global const real *restrict resistivity, \
      global const real *restrict wall_resistivity, global const real *restrict absorption
#define CELLS_NAMES box, medium, resistivity, wall_resistivity, absorption
