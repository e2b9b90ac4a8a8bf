// The builders of graph.hpp: shape rules and simplification. No rule looks at the value of a Number or of
// Data, so a kernel's source does not depend on them.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "frameworks/formula/graph.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::formula {
namespace {

std::string describe_shape(const Shape& shape) {
  return shape.size() == 1 ? fmt::format("length {}", shape[0]) : "shape " + io::to_string(shape);
}

/// A simpler expression with the same value, though perhaps a scalar where the result is not; or nothing.
Expr simplified(Op op, const std::vector<Expr>& operands) {
  const Expr a = operands.front();
  const Expr b = operands.back();
  if (std::ranges::all_of(operands, [](Expr operand) { return operand->kind == Kind::Literal; })) {
    std::array<double, 3> values{};
    std::ranges::transform(operands, values.begin(), [](Expr operand) { return operand->value; });
    return a->graph->literal(primitive(op).on_host(values[0], values[1], values[2]));
  }
  switch (op) {
    case Op::Add:
      return a->is_literal(0) ? b : b->is_literal(0) ? a : Expr();
    case Op::Subtract:
      return a->is_literal(0) ? -b : b->is_literal(0) ? a : Expr();
    case Op::Multiply:
      if (a->is_literal(0) || b->is_literal(1)) return a;
      if (b->is_literal(0) || a->is_literal(1)) return b;
      return a->is_literal(-1) ? -b : b->is_literal(-1) ? -a : Expr();
    case Op::Divide:
      if (a->is_literal(0) || b->is_literal(1)) return a;
      // A divisor that is known before the loop over elements is inverted there.
      if (a->varies && !a->is_scalar() && (b->is_scalar() || !b->varies))
        return a * (a->graph->literal(1) / b);
      return {};
    case Op::Negate:
      return a->is(Op::Negate) ? a->operands[0] : Expr();
    case Op::Log:
      return a->is(Op::Exp) ? a->operands[0] : Expr();
    case Op::If:
      if (a->kind == Kind::Literal) return operands[a->value != 0 ? 1 : 2];
      return b->kind == Kind::Literal && b == operands[1] ? b : Expr();
    default:
      return {};
  }
}

/// Splits a product into a scalar and the rest.
std::pair<Expr, Expr> scalar_and_rest(Expr product) {
  const Expr one = product->graph->literal(1);
  if (product->is_scalar()) return {product, one};
  if (product->varies && (product->is(Op::Multiply) || product->is(Op::Negate))) {
    const Expr a = product->operands.front();
    const Expr b = product->operands.back();
    if (product->is(Op::Negate) || a == b || a->is_scalar() || b->is_scalar()) {
      const auto [factor, rest] = scalar_and_rest(a->is_scalar() ? b : a);
      if (product->is(Op::Negate)) return {-factor, rest};
      if (a == b) return {factor * factor, rest * rest};
      return {factor * (a->is_scalar() ? a : b), rest};
    }
  }
  return {one, product};
}

/// Sums over the elements of one shape, remembering the parts that it has seen.
class Summation {
 public:
  explicit Summation(Expr terms) : count_(terms->graph->number(static_cast<double>(terms->size()))) {}

  Expr of(Expr terms) {
    if (terms->is_scalar()) return count_ * terms;
    if (const auto known = sums_.find(terms); known != sums_.end()) return known->second;
    return sums_[terms] = expand(terms);
  }

 private:
  Expr expand(Expr terms) {
    const std::vector<Expr>& operands = terms->operands;
    if (terms->varies && (terms->is(Op::Add) || terms->is(Op::Subtract))) {
      return apply(terms->op, {of(operands[0]), of(operands[1])});
    }
    if (terms->kind == Kind::Slice && operands[0]->is_scalar()) return of(operands[0]);
    const auto [factor, rest] = scalar_and_rest(terms);
    return rest == terms ? terms->graph->intern({.kind = Kind::Sum, .operands = {terms}}) : factor * of(rest);
  }

  Expr count_;
  std::map<Expr, Expr> sums_;
};

Expr with_operands(Expr node, std::vector<Expr> operands) {
  if (operands == node->operands) return node;
  if (node->kind == Kind::Primitive) return apply(node->op, std::move(operands));
  if (node->kind == Kind::Operator) return node->graph->operation(node->name, std::move(operands));
  Node changed = *node.operator->();
  changed.operands = std::move(operands);
  return node->graph->intern(std::move(changed));
}

Expr rewrite_part(Expr node, const std::function<Expr(Expr)>& replace, std::map<Expr, Expr>& done) {
  if (const auto known = done.find(node); known != done.end()) return known->second;
  if (const Expr replacement = replace(node)) return done[node] = replacement;
  std::vector<Expr> operands = node->operands;
  for (Expr& operand : operands) operand = rewrite_part(operand, replace, done);
  return done[node] = with_operands(node, std::move(operands));
}

}  // namespace

Expr apply(Op op, std::vector<Expr> operands) {
  Expr widest = operands.front();
  for (const Expr operand : operands) {
    if (operand->is_scalar()) continue;
    if (!widest->is_scalar() && operand->shape != widest->shape) {
      throw InputError(fmt::format("'{}' cannot combine {} with {}", primitive(op).name,
                                   describe_shape(widest->shape), describe_shape(operand->shape)));
    }
    if (widest->is_scalar() || widest->has_rows) widest = operand;
  }
  if (const Expr simpler = simplified(op, operands)) return broadcast(simpler, widest);
  return widest->graph->intern({.kind = Kind::Primitive,
                                .operands = std::move(operands),
                                .shape = widest->shape,
                                .op = op,
                                .has_rows = widest->has_rows});
}

Expr power(Expr base, int exponent) {
  if (exponent < 0) return base->graph->literal(1) / power(base, -exponent);
  if (exponent == 0) return broadcast(base->graph->literal(1), base);
  if (exponent == 1) return base;
  const Expr root = power(base, exponent / 2);
  return exponent % 2 == 0 ? root * root : root * root * base;
}

Expr sum(Expr terms) { return terms->is_scalar() ? terms : Summation(terms).of(terms); }

Expr slice(Expr vector, std::ptrdiff_t start, std::ptrdiff_t step, Shape shape) {
  const bool has_rows = vector->has_rows && !shape.empty();
  return vector->graph->intern({.kind = Kind::Slice,
                                .operands = {vector},
                                .shape = std::move(shape),
                                .start = start,
                                .step = step,
                                .has_rows = has_rows});
}

Expr broadcast(Expr value, Expr like) {
  if (!value->is_scalar() || like->is_scalar()) return value;
  return value->graph->intern(
      {.kind = Kind::Slice, .operands = {value}, .shape = like->shape, .has_rows = like->has_rows});
}

Expr gather(Expr array, Expr flat_indices) {
  return array->graph->intern({.kind = Kind::Gather,
                               .operands = {array, flat_indices},
                               .shape = flat_indices->shape,
                               .has_rows = flat_indices->has_rows});
}

Expr rewrite(Expr expression, const std::function<Expr(Expr)>& replace) {
  std::map<Expr, Expr> done;
  return rewrite_part(expression, replace, done);
}

Expr substitute(Expr expression, const std::map<Expr, Expr>& replacements) {
  std::map<Expr, Expr> done = replacements;
  return rewrite_part(
      expression, [](Expr) { return Expr(); }, done);
}

}  // namespace fieldwalk::formula
