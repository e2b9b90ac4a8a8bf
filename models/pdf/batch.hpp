#pragma once

#include <memory>
#include <vector>

#include "frameworks/formula/evaluate.hpp"
#include "inputs/entry.hpp"

namespace fieldwalk::pdf {

/// Data whose first axis counts separate fits of one model. Formulas see one fit's part of them.
class Batch {
 public:
  Batch() = default;
  /// Redefines the names that `entry` lists as stand-ins without their first axis.
  Batch(const inputs::Entry& entry, formula::Graph& graph, formula::Scope& scope);

  /// 0 when there is no batch.
  std::size_t fits() const { return fits_; }
  /// The values of the stand-ins for one fit. Any thread may ask.
  formula::Values data_of(std::size_t fit) const;

 private:
  std::size_t fits_ = 0;
  std::vector<std::pair<formula::Expr, std::shared_ptr<const io::Array>>> sources_;
};

}  // namespace fieldwalk::pdf
