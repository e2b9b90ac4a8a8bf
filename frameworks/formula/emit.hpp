#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frameworks/formula/constant_pool.hpp"
#include "frameworks/formula/graph.hpp"

namespace fieldwalk::formula {

/// A function of one point, to be written as OpenCL C after `#include "formula/formula.cl"`:
///
///     INLINE void NAME(Constants constants, const lane* in, lane* out);
///
/// `in` and `out` hold the elements of the inputs and outputs in order. `constants` is the kernel argument
/// that holds ConstantPool::words(). No name and no number of the user's appears in the code.
struct PointFunction {
  std::string name;
  std::vector<Expr> inputs;  ///< Variables, or any other varying nodes whose values the caller supplies.
  std::vector<Expr> outputs;
  Precision precision = Precision::Double;

  /// If set, scalars are computed as `wide_lane`, which has this precision, and `out` points to those.
  std::optional<Precision> wide_scalars;
  /// Sums over rows of data are shared among work-items: the function takes a last argument `RowTeam team`,
  /// and the program defines that type, first_row(team), ROW_STRIDE and team_sum(team, value).
  bool shares_rows = false;
  /// It is called with scalars, in a program whose lanes may be vectors: `real` stands for `lane` throughout.
  bool is_scalar = false;
};

/// Each part is computed once, parts without variables are left to the host, and scalars stay outside loops.
std::string emit(const PointFunction& function, ConstantPool& pool);

}  // namespace fieldwalk::formula
