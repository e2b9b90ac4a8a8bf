#pragma once

#include <array>
#include <compare>
#include <map>
#include <span>
#include <vector>

#include "models/phase_field/system.hpp"

/// The algebra of lap, dx, dy and dz, which commute with each other and with constants.
namespace fieldwalk::phase_field {

/// A product of operators.
struct Monomial {
  int laps = 0;
  std::array<int, 3> derivatives = {0, 0, 0};
  int flow = -1;  ///< The field whose mobility (-lap)^order is a factor, if any.

  auto operator<=>(const Monomial&) const = default;  // NOLINT(modernize-use-nullptr)
  bool is_even() const {
    return derivatives[0] % 2 == 0 && derivatives[1] % 2 == 0 && derivatives[2] % 2 == 0;
  }
  /// On a mode it multiplies by this sign and by powers of the wave numbers, and turns it once if it is odd.
  int sign() const {
    return (laps + derivatives[0] / 2 + derivatives[1] / 2 + derivatives[2] / 2) % 2 == 0 ? 1 : -1;
  }
  Expr applied_to(Expr source) const;
};

/// The operator mobility (-lap)^order of a field's flow.
Expr apply_flow(std::size_t field, Expr operand);

/// A sum of constant * monomial(source), by monomial and source. No source is a sum, a multiple or an
/// operator.
using LinearForm = std::map<std::pair<Monomial, Expr>, Expr>;
LinearForm linear_form(Expr expression);

/// The variables and operators that `roots` read at one cell, in order of creation.
std::vector<Expr> leaves_of(std::span<const Expr> roots);

/// The change of `expression` with `field`, as a sum of coefficient * monomial(change of field). Coefficients
/// are frozen: operators pass through them, which leaves out only terms of lower order.
std::map<Monomial, Expr> linearize(Expr expression, Expr field);

}  // namespace fieldwalk::phase_field
