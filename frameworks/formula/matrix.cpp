#include "frameworks/formula/matrix.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "frameworks/io/sparse_matrix.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::formula {
namespace {

Expr sparse_product(Expr matrix, Expr vector) {
  Graph& graph = *matrix->graph;
  const auto& sparse = matrix->array->sparse();
  const auto part = [&](const io::Array& array) { return graph.data(matrix->name, {sparse, &array}); };
  return graph.intern(
      {.kind = Kind::MatVec,
       .operands = {part(sparse->values), vector, part(sparse->starts), part(sparse->columns)},
       .shape = {matrix->shape[0]},
       .storage = Storage::CompressedRows,
       .has_rows = true});
}

}  // namespace

bool is_sparse(Expr node) { return node->kind == Kind::Data && node->array->sparse(); }

void require_dense(Expr expression) {
  for (const Expr node : nodes_below(expression)) {
    if (!is_sparse(node)) continue;
    throw InputError(fmt::format(
        "the sparse matrix '{0}' can only multiply a vector in a formula, as in {0} @ x; indices, "
        "functions and OpenCL C need a dense array",
        node->name));
  }
}

std::pair<Expr, Expr> scale_and_matrix(Expr matrix) {
  if (matrix->kind == Kind::Primitive &&
      (matrix->varies || std::ranges::any_of(nodes_below(matrix), is_sparse))) {
    const Expr a = matrix->operands.front();
    const Expr b = matrix->operands.back();
    const auto [scale, rest] = scale_and_matrix(a->is_scalar() ? b : a);
    if (matrix->is(Op::Negate)) return {-scale, rest};
    if (matrix->is(Op::Multiply) && a->is_scalar()) return {a * scale, rest};
    if ((matrix->is(Op::Multiply) || matrix->is(Op::Divide)) && b->is_scalar())
      return {apply(matrix->op, {scale, b}), rest};
  }
  return {matrix->graph->literal(1), matrix};
}

Expr matvec(Expr matrix, Expr vector) {
  if (matrix->shape.size() == 1 && matrix->shape == vector->shape) return sum(matrix * vector);
  if (matrix->shape.size() != 2 || vector->shape != Shape{matrix->shape[1]}) {
    throw InputError(fmt::format("'@' needs a matrix and a vector as long as its rows, not shapes {} and {}",
                                 io::to_string(matrix->shape), io::to_string(vector->shape)));
  }
  const auto [scale, fixed] = scale_and_matrix(matrix);
  if (fixed->varies) throw InputError("the matrix before '@' must be data, or data times a number");
  if (is_sparse(fixed)) return scale * sparse_product(fixed, vector);
  return scale * fixed->graph->intern({.kind = Kind::MatVec,
                                       .operands = {fixed, vector},
                                       .shape = {fixed->shape[0]},
                                       .has_rows = true});
}

std::size_t entry_count(Expr product) {
  const std::size_t stored = product->operands[0]->size();
  return product->storage == Storage::LowerTriangle ? (stored + product->size()) / 2 : stored;
}

}  // namespace fieldwalk::formula
