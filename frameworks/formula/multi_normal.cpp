// With covariance s L L^T and z = L^-1 (y - mean), the log density is
//   -|z|^2 / (2 s) - n log(2 pi s) / 2 - sum(log(diag(L))).

#include "frameworks/formula/multi_normal.hpp"

#include <fmt/core.h>

#include <Eigen/Cholesky>
#include <cmath>
#include <limits>

#include "frameworks/formula/evaluate.hpp"
#include "frameworks/formula/matrix.hpp"
#include "frameworks/formula/parse.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::formula {
namespace {

using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr std::size_t largest_covariance = 8192;
/// As a correlation. It lets through the rounding of float32.
constexpr double tolerable_asymmetry = 1e-6;
/// Up to this size the triangle is unrolled and its vector stays in registers; beyond, work-items share rows.
constexpr std::size_t largest_unrolled_triangle = 32;

/// The values of a constant, with its first axis as rows.
RowMatrix constant_matrix(Expr constant) {
  const std::vector<double> values = evaluate(constant);
  const auto rows = static_cast<Eigen::Index>(constant->shape[0]);
  return Eigen::Map<const RowMatrix>(values.data(), rows, static_cast<Eigen::Index>(values.size()) / rows);
}

/// The matrix of a MatVec.
RowMatrix matrix_of(Expr product) {
  if (product->storage != Storage::CompressedRows) return constant_matrix(product->operands[0]);
  const std::vector<double> values = evaluate(product->operands[0]);
  const std::vector<double> starts = evaluate(product->operands[2]);
  const std::vector<double> columns = evaluate(product->operands[3]);
  RowMatrix matrix = RowMatrix::Zero(static_cast<Eigen::Index>(product->size()),
                                     static_cast<Eigen::Index>(product->operands[1]->size()));
  for (Eigen::Index i = 0; i < matrix.rows(); ++i) {
    for (auto k = static_cast<std::size_t>(starts[i]); k < static_cast<std::size_t>(starts[i + 1]); ++k)
      matrix(i, static_cast<Eigen::Index>(columns[k])) += values[k];
  }
  return matrix;
}

void require_finite(const RowMatrix& matrix, std::string_view meaning) {
  for (Eigen::Index i = 0; i < matrix.rows(); ++i) {
    if (!matrix.row(i).allFinite())
      throw InputError(fmt::format("row {} of {} is NaN or infinite", i, meaning));
  }
}

void check_covariance(const RowMatrix& covariance) {
  require_finite(covariance, "the covariance");
  for (Eigen::Index i = 0; i < covariance.rows(); ++i) {
    if (covariance(i, i) <= 0) {
      throw InputError(fmt::format("the covariance is not positive definite: the variance [{0}, {0}] is {1}",
                                   i, covariance(i, i)));
    }
    for (Eigen::Index j = 0; j < i; ++j) {
      const double scale = std::sqrt(covariance(i, i)) * std::sqrt(covariance(j, j));
      if (std::abs(covariance(i, j) - covariance(j, i)) <= tolerable_asymmetry * scale) continue;
      throw InputError(fmt::format("the covariance is not symmetric: [{0}, {1}] is {2} but [{1}, {0}] is {3}",
                                   i, j, covariance(i, j), covariance(j, i)));
    }
  }
}

/// L^-1, as it applies to expressions.
class Whitening {
 public:
  Whitening(Graph& graph, const RowMatrix& covariance) : graph_(graph) {
    check_covariance(covariance);
    if (factor_.compute(covariance).info() != Eigen::Success) {
      throw InputError(
          "the covariance is not positive definite: some combination of its rows has a zero or negative "
          "variance");
    }
    // A pivot's square is the variance that is left in a row, given those before it.
    const double rounding = 4 * static_cast<double>(size()) * std::numeric_limits<double>::epsilon();
    for (Eigen::Index i = 0; i < factor_.rows(); ++i) {
      if (std::pow(factor_.matrixLLT()(i, i), 2) > rounding * covariance(i, i)) continue;
      throw InputError(fmt::format(
          "the covariance is not positive definite: within rounding, row {} follows from those before it",
          i));
    }
  }

  double log_root_determinant() const { return factor_.matrixLLT().diagonal().array().log().sum(); }

  Expr of(Expr vector) {
    if (const Expr result = folded(vector)) return result;
    const Expr inverse = solved(RowMatrix::Identity(factor_.rows(), factor_.rows()), {size(), size()});
    return graph_.intern({.kind = Kind::MatVec,
                          .operands = {inverse, vector},
                          .shape = {size()},
                          .storage = Storage::LowerTriangle,
                          .has_rows = size() > largest_unrolled_triangle});
  }

 private:
  std::size_t size() const { return static_cast<std::size_t>(factor_.rows()); }

  Expr solved(RowMatrix matrix, Shape shape) const {
    require_finite(matrix, "the data in multi_normal_lpdf");
    factor_.matrixL().solveInPlace(matrix);
    return graph_.data("", std::move(shape), {matrix.data(), matrix.data() + matrix.size()});
  }

  /// Where `vector` is a linear combination of data, the same combination of whitened data; else nothing.
  Expr folded(Expr vector) {
    if (const auto known = folded_.find(vector); known != folded_.end()) return known->second;
    return folded_[vector] = fold(vector);
  }

  Expr fold(Expr vector) {
    if (vector->is_scalar()) return vector * solved(RowMatrix::Ones(factor_.rows(), 1), {size()});
    if (!vector->varies) return solved(constant_matrix(vector), {size()});
    if (vector->kind == Kind::MatVec) {
      // The folded matrix is dense, which a wide sparse one must not become.
      const std::size_t columns = vector->operands[1]->size();
      if (size() * columns > entry_count(vector) + size() * size() / 2) return {};
      return matvec(solved(matrix_of(vector), {size(), columns}), vector->operands[1]);
    }
    const bool is_sum = vector->is(Op::Add) || vector->is(Op::Subtract) || vector->is(Op::Negate);
    const bool is_multiple =
        vector->is(Op::Multiply) && (vector->operands[0]->is_scalar() || vector->operands[1]->is_scalar());
    if (!is_sum && !is_multiple) return {};
    std::vector<Expr> operands = vector->operands;
    for (Expr& operand : operands) {
      if (is_sum || !operand->is_scalar()) operand = folded(operand);
      if (!operand) return {};
    }
    return apply(vector->op, std::move(operands));
  }

  Graph& graph_;
  Eigen::LLT<RowMatrix> factor_;
  std::map<Expr, Expr> folded_;
};

}  // namespace

Expr multi_normal_lpdf(Expr y, Expr mean, Expr covariance) {
  const std::size_t n = y->size();
  if (n == 0 || y->shape != Shape{n} || covariance->shape != Shape{n, n} ||
      (!mean->is_scalar() && mean->shape != y->shape)) {
    throw InputError(
        fmt::format("multi_normal_lpdf(y, mu, Sigma) needs the shapes [n], [n] or a number, and [n, n], not "
                    "{}, {} and {}",
                    io::to_string(y->shape), io::to_string(mean->shape), io::to_string(covariance->shape)));
  }
  if (n > largest_covariance)
    throw InputError(fmt::format("the covariance has {} rows; the limit is {}", n, largest_covariance));
  const auto [scale, fixed] = scale_and_matrix(covariance);
  if (fixed->varies) throw InputError("the covariance must be data, or data times a number");

  Graph& graph = *y->graph;
  Whitening whitening(graph, matrix_of(matvec(fixed, y)));
  return expand(graph, "-0.5 * (sum(z^2) / s + n * log(2 * pi * s)) - log_root",
                {{"z", whitening.of(y - mean)},
                 {"s", scale},
                 {"n", graph.number(static_cast<double>(n))},
                 {"log_root", graph.number(whitening.log_root_determinant())}});
}

}  // namespace fieldwalk::formula
