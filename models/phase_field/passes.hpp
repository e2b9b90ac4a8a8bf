#pragma once

#include <vector>

#include "models/phase_field/equations.hpp"
#include "models/phase_field/terms.hpp"

namespace fieldwalk::phase_field {

/// An expression whose series is wanted, and the axes along which it is turned.
struct Output {
  Expr expression;
  unsigned turned = 0;

  bool operator==(const Output&) const = default;
};

/// A pass in expressions. Channel c is the variable `channel(c)`: in `inputs` an output of the pass before,
/// and in `outputs` and `tallies` an input of this one.
struct PassPlan {
  Pass pass;
  std::vector<Expr> inputs;  ///< Of the modes.
  std::vector<Expr> outputs, tallies;
};

/// Cuts expressions with nested operators into passes, from the outside in.
class PassBuilder {
 public:
  static constexpr std::size_t most_channels = 32;

  PassBuilder(const System& system, Terms& terms);

  Expr channel(std::size_t index) const;
  /// The series of a term's source, which is added to `wanted` if it has to be evaluated at the cells.
  Expr series_of(const Term& term, std::vector<Output>& wanted) const;
  /// Adds the passes that end in these outputs and tallies. With `all_fields`, the last pass's first inputs
  /// are the fields in order, whether it reads them or not.
  Chain add_chain(const std::vector<Output>& outputs, const std::vector<Expr>& tallies,
                  bool all_fields = false);
  int add(PassPlan plan);

  std::vector<PassPlan>& plans() { return plans_; }
  /// The periodic axes along which any series so far is turned.
  unsigned turned_periodic_axes() const;

 private:
  const System& system_;
  Terms& terms_;
  std::vector<PassPlan> plans_;
};

}  // namespace fieldwalk::phase_field
