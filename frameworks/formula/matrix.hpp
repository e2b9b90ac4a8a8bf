#pragma once

#include <utility>

#include "frameworks/formula/graph.hpp"

namespace fieldwalk::formula {

/// `matrix @ vector`, where the matrix is dense or sparse data, perhaps times a scalar; or a dot product.
Expr matvec(Expr matrix, Expr vector);

/// Takes scalar factors off a matrix until what is left is sparse data or a dense constant, if it can.
std::pair<Expr, Expr> scale_and_matrix(Expr matrix);

bool is_sparse(Expr node);
/// Refuses an expression that needs the elements of a sparse matrix.
void require_dense(Expr expression);

/// The multiplications that a MatVec takes.
std::size_t entry_count(Expr product);

}  // namespace fieldwalk::formula
