#include "models/phase_field/terms.hpp"

#include <algorithm>
#include <cmath>

#include "frameworks/formula/evaluate.hpp"
#include "frameworks/formula/parse.hpp"

namespace fieldwalk::phase_field {
namespace {

/// Whether flipping the signs of some of its leaves leaves an expression as it is. This is tried at scattered
/// values, since no rules would see that cos(4 atan2(b, a)) is even in a.
bool is_even_in(Expr expression, const std::vector<Expr>& leaves, const std::vector<Expr>& flipped) {
  constexpr std::size_t samples = 32;
  std::map<Expr, Expr> variables;
  formula::Values values, mirrored;
  for (const Expr leaf : leaves) {
    const Expr variable = variables[leaf] =
        leaf->graph->variable("sample " + std::to_string(variables.size()));
    const double sign = std::ranges::count(flipped, leaf) > 0 ? -1 : 1;
    for (std::size_t i = 0; i < samples; ++i) {
      // The first half is positive, for the sake of logarithms and roots.
      const double value = std::sin(std::pow(1.7 + static_cast<double>(i + samples * variables.size()), 2));
      values[variable].push_back(2 * i < samples ? std::abs(value) : value);
      mirrored[variable].push_back(sign * values[variable].back());
    }
  }
  const Expr plain = formula::substitute(expression, variables);
  return std::ranges::equal(
      formula::evaluate(plain, values), formula::evaluate(plain, mirrored),
      [](double a, double b) { return !(std::abs(a - b) > 1e-9 * (std::abs(a) + std::abs(b))); });
}

}  // namespace

bool Terms::is_field(Expr node) const {
  return std::ranges::any_of(system_.fields, [&](const Field& field) { return field.value == node; });
}

Expr Terms::magnitude(const Monomial& monomial) const {
  formula::Graph& graph = *system_.graph;
  Expr squared = graph.literal(0), result = graph.literal(1);
  for (int axis = 0; axis < system_.grid.dimensions; ++axis) {
    squared = squared + power(system_.coordinates[axis], 2);
    result = result * power(system_.coordinates[axis], monomial.derivatives[axis]);
  }
  if (monomial.flow >= 0) {
    const Flow& flow = system_.fields[monomial.flow].flow.value();
    const char* code = flow.order == 0   ? "m"
                       : flow.order == 1 ? "m * k2"
                                         : "if(k2 > 0, m * exp(s * log(k2)), 0)";
    result =
        result * formula::expand(
                     graph, code,
                     {{"m", graph.number(flow.mobility)}, {"s", graph.number(flow.order)}, {"k2", squared}});
  }
  return result * power(squared, monomial.laps);
}

unsigned Terms::odd_axes_of_operator(Expr node) {
  if (const auto known = odd_operators_.find(node); known != odd_operators_.end()) return known->second;
  unsigned odd = 0;
  for (const Term& term : of(node)) odd |= term.turned_after;
  return odd_operators_[node] = odd;
}

unsigned Terms::odd_axes(Expr source, const Monomial& monomial, bool is_rate) {
  const std::vector<Expr> leaves = leaves_of(std::span(&source, 1));
  unsigned odd = 0;
  for (int axis = 0; axis < system_.grid.dimensions; ++axis) {
    if (!system_.no_flux[axis]) continue;
    std::vector<Expr> flipped;
    bool depends_on_place = false;
    for (const Expr leaf : leaves) {
      if (leaf->kind == formula::Kind::Operator && (odd_axes_of_operator(leaf) >> axis & 1U) != 0)
        flipped.push_back(leaf);
      depends_on_place =
          depends_on_place || leaf == system_.coordinates[axis] || std::ranges::count(system_.data, leaf) > 0;
    }
    const bool is_flux = is_rate && monomial.derivatives[axis] % 2 == 1 && depends_on_place;
    if (is_flux || (!flipped.empty() && !is_even_in(source, leaves, flipped))) odd |= 1U << axis;
  }
  return odd;
}

// With T the turn as a series is summed and T' the turn as it is taken, d/dx is k T on an even source and
// k T' on an odd one, and an odd source is -T T' of itself. On a periodic axis the two turns are the same.
Term Terms::make_term(const Monomial& monomial, unsigned odd, Expr source, Expr constant) const {
  Term term = {monomial, source, constant};
  int sign = monomial.sign();
  for (int axis = 0; axis < system_.grid.dimensions; ++axis) {
    const unsigned bit = 1U << axis;
    const bool has_odd_order = monomial.derivatives[axis] % 2 == 1;
    const bool turns_before = system_.no_flux[axis] ? (odd & bit) != 0 : has_odd_order && !is_field(source);
    if (turns_before) term.turned_before |= bit;
    if (turns_before != has_odd_order) term.turned_after |= bit;
    if (turns_before && !has_odd_order) sign = -sign;
  }
  term.symbol = (sign > 0 ? constant : -constant) * magnitude(monomial);
  return term;
}

std::vector<Term> Terms::of(Expr expression, bool is_rate) {
  std::vector<Term> terms;
  std::map<std::pair<Monomial, unsigned>, Expr> merged;
  for (const auto& [key, constant] : linear_form(expression)) {
    const auto& [monomial, source] = key;
    if (is_field(source)) {
      terms.push_back(make_term(monomial, 0, source, constant));
      continue;
    }
    const unsigned odd = monomial == Monomial{} ? 0 : odd_axes(source, monomial, is_rate);
    Expr& sum = merged[{monomial, odd}];
    sum = sum ? sum + constant * source : constant * source;
  }
  for (const auto& [key, source] : merged) {
    terms.push_back(make_term(key.first, key.second, source, system_.graph->literal(1)));
  }
  return terms;
}

}  // namespace fieldwalk::phase_field
