#pragma once

#include <map>
#include <vector>

#include "models/phase_field/operators.hpp"

namespace fieldwalk::phase_field {

/// One way from cells or modes to modes: a symbol times the series of a source. Along the axes of
/// `turned_before` that series is turned as it is taken, and along those of `turned_after` as it is summed.
struct Term {
  Monomial monomial;
  Expr source;    ///< A field, or else an expression to be evaluated at the cells.
  Expr constant;  ///< The term is constant * monomial(source).
  Expr symbol;    ///< With the constant.
  unsigned turned_before = 0;
  unsigned turned_after = 0;
};

/// Turns operators into symbols, and decides on each no-flux axis what is a cosine series and what a sine
/// series. In symbols, the coordinates stand for the wave numbers.
class Terms {
 public:
  explicit Terms(const System& system) : system_(system) {}

  /// Sources that are not fields are merged where they can share a transform. The outermost derivative of a
  /// rate, `is_rate`, acts on a flux, which vanishes at a wall.
  std::vector<Term> of(Expr expression, bool is_rate = false);

  /// The size of a monomial's symbol.
  Expr magnitude(const Monomial& monomial) const;
  bool is_field(Expr node) const;

 private:
  /// The no-flux axes along which a source is odd about the walls.
  unsigned odd_axes(Expr source, const Monomial& monomial, bool is_rate);
  unsigned odd_axes_of_operator(Expr node);
  Term make_term(const Monomial& monomial, unsigned odd, Expr source, Expr constant) const;

  const System& system_;
  std::map<Expr, unsigned> odd_operators_;
};

}  // namespace fieldwalk::phase_field
