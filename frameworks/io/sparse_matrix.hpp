#pragma once

#include "frameworks/io/array.hpp"

namespace fieldwalk::io {

/// Compressed rows: row i has the entries starts[i] up to starts[i + 1] of `columns` and `values`.
struct SparseMatrix {
  Array starts;
  Array columns;
  Array values;
};

}  // namespace fieldwalk::io
