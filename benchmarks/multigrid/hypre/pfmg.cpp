// Times hypre's PFMG-preconditioned conjugate gradients on the benchmark's problem: a cube of conductivities,
// a random source and zero on the walls, to a relative residual of 1e-10. Ranks take slabs along z.
//
//   mpirun -n 2 bench_hypre K.npy RELAXATION COARSE_OPERATOR SKIP_RELAXATION

#include <HYPRE_struct_ls.h>
#include <fmt/core.h>
#include <mpi.h>

#include <array>
#include <random>
#include <string>
#include <vector>

#include "frameworks/io/data_file.hpp"

namespace {

using Cell = std::array<int, 3>;

// hypre stores half of a symmetric matrix: the diagonal, and the couplings to the lower neighbours.
std::vector<double> stencil_values(const std::vector<double>& k, int n, Cell first, Cell last) {
  const std::array<std::size_t, 3> strides = {1, std::size_t(n), std::size_t(n) * n};
  std::vector<double> values;
  for (std::size_t index = first[2] * strides[2]; index < (last[2] + 1) * strides[2]; ++index) {
    std::array<double, 4> row = {};
    for (int axis = 0; axis < 3; ++axis) {
      const int position = static_cast<int>(index / strides[axis] % n);
      const auto harmonic = [&](std::size_t other) { return 2 / (1 / k[index] + 1 / k[other]); };
      const double lower = position > 0 ? harmonic(index - strides[axis]) : 2 * k[index];
      row[0] += lower + (position < n - 1 ? harmonic(index + strides[axis]) : 2 * k[index]);
      row[axis + 1] = position > 0 ? -lower : 0;
    }
    values.insert(values.end(), row.begin(), row.end());
  }
  return values;
}

HYPRE_StructMatrix make_matrix(HYPRE_StructGrid grid, std::vector<double> values, Cell first, Cell last) {
  std::array<Cell, 4> offsets = {{{0, 0, 0}, {-1, 0, 0}, {0, -1, 0}, {0, 0, -1}}};
  std::array entries = {0, 1, 2, 3};
  HYPRE_StructStencil stencil = nullptr;
  HYPRE_StructStencilCreate(3, 4, &stencil);
  for (const int entry : entries) HYPRE_StructStencilSetElement(stencil, entry, offsets[entry].data());
  HYPRE_StructMatrix matrix = nullptr;
  HYPRE_StructMatrixCreate(MPI_COMM_WORLD, grid, stencil, &matrix);
  HYPRE_StructMatrixSetSymmetric(matrix, 1);
  HYPRE_StructMatrixInitialize(matrix);
  HYPRE_StructMatrixSetBoxValues(matrix, first.data(), last.data(), 4, entries.data(), values.data());
  HYPRE_StructMatrixAssemble(matrix);
  return matrix;
}

HYPRE_StructVector make_vector(HYPRE_StructGrid grid, std::vector<double> values, Cell first, Cell last) {
  HYPRE_StructVector vector = nullptr;
  HYPRE_StructVectorCreate(MPI_COMM_WORLD, grid, &vector);
  HYPRE_StructVectorInitialize(vector);
  HYPRE_StructVectorSetBoxValues(vector, first.data(), last.data(), values.data());
  HYPRE_StructVectorAssemble(vector);
  return vector;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (argc != 5) MPI_Abort(MPI_COMM_WORLD, 2);
  HYPRE_Init();
  int rank = 0, ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const fieldwalk::io::Array k = fieldwalk::io::DataFile::open(argv[1])->select({});
  const int n = static_cast<int>(k.shape()[0]);
  Cell first = {0, 0, n * rank / ranks}, last = {n - 1, n - 1, n * (rank + 1) / ranks - 1};

  HYPRE_StructGrid grid = nullptr;
  HYPRE_StructGridCreate(MPI_COMM_WORLD, 3, &grid);
  HYPRE_StructGridSetExtents(grid, first.data(), last.data());
  HYPRE_StructGridAssemble(grid);
  std::vector<double> source(std::size_t(n) * n * (last[2] + 1 - first[2]));
  HYPRE_StructVector solution = make_vector(grid, source, first, last);
  std::mt19937_64 engine(rank);
  std::normal_distribution<double> normal;
  for (double& value : source) value = normal(engine);
  HYPRE_StructVector right_side = make_vector(grid, source, first, last);
  HYPRE_StructMatrix matrix = make_matrix(grid, stencil_values(k.values(), n, first, last), first, last);

  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  HYPRE_StructSolver solver = nullptr, cycle = nullptr;
  HYPRE_StructPFMGCreate(MPI_COMM_WORLD, &cycle);
  HYPRE_StructPFMGSetMaxIter(cycle, 1);
  HYPRE_StructPFMGSetTol(cycle, 0);
  HYPRE_StructPFMGSetZeroGuess(cycle);
  HYPRE_StructPFMGSetRelaxType(cycle, std::stoi(argv[2]));
  HYPRE_StructPFMGSetRAPType(cycle, std::stoi(argv[3]));
  HYPRE_StructPFMGSetSkipRelax(cycle, std::stoi(argv[4]));
  HYPRE_StructPCGCreate(MPI_COMM_WORLD, &solver);
  HYPRE_StructPCGSetTol(solver, 1e-10);
  HYPRE_StructPCGSetTwoNorm(solver, 1);
  HYPRE_StructPCGSetMaxIter(solver, 300);
  HYPRE_StructPCGSetPrecond(solver, HYPRE_StructPFMGSolve, HYPRE_StructPFMGSetup, cycle);
  HYPRE_StructPCGSetup(solver, matrix, right_side, solution);
  HYPRE_StructPCGSolve(solver, matrix, right_side, solution);
  const double seconds = MPI_Wtime() - start;

  int iterations = 0;
  double residual = 0;
  HYPRE_StructPCGGetNumIterations(solver, &iterations);
  HYPRE_StructPCGGetFinalRelativeResidualNorm(solver, &residual);
  if (rank == 0)
    fmt::print("{{\"seconds\": {}, \"iterations\": {}, \"residual\": {}}}\n", seconds, iterations, residual);
  HYPRE_Finalize();
  MPI_Finalize();
}
