#include "frameworks/formula/derivative.hpp"

#include <set>

#include "frameworks/formula/parse.hpp"

namespace fieldwalk::formula {
namespace {

/// a * b, kept inside any if(c, x, 0), so that a NaN in a branch that is not taken stays out.
Expr chain(Expr a, Expr b) {
  for (const auto& [gate, other] : {std::pair(a, b), std::pair(b, a)}) {
    if (!gate->is(Op::If)) continue;
    const std::vector<Expr>& parts = gate->operands;
    if (parts[2]->is_literal(0)) return apply(Op::If, {parts[0], chain(parts[1], other), parts[2]});
    if (parts[1]->is_literal(0)) return apply(Op::If, {parts[0], parts[1], chain(parts[2], other)});
  }
  return a * b;
}

/// What the adjoint of `node` adds to that of its operand `k`, or nothing. An adjoint that is the same for
/// all elements stays a scalar.
Expr pulled_back(Expr node, std::size_t k, Expr adjoint) {
  const Expr operand = node->operands[k];
  if (node->kind == Kind::Sum) return adjoint;
  if (node->kind == Kind::Primitive) {
    const std::string_view formula = primitive(node->op).partials.at(k);
    if (formula.empty()) return {};
    Names names{{"r", node}};
    for (std::size_t i = 0; i < node->operands.size(); ++i)
      names[std::string(1, "abc"[i])] = node->operands[i];
    adjoint = chain(adjoint, expand(*node->graph, formula, std::move(names)));
  } else if (node->kind == Kind::Transposed) {
    throw InputError("a gradient by a vector cannot be differentiated again");
  } else if (!operand->is_scalar()) {
    return node->graph->intern({.kind = Kind::Transposed,
                                .operands = {broadcast(adjoint, node), node},
                                .shape = operand->shape,
                                .has_rows = operand->has_rows});
  }
  return operand->is_scalar() ? sum(broadcast(adjoint, node)) : adjoint;
}

}  // namespace

std::vector<Expr> gradient(Expr scalar, std::span<const Expr> inputs) {
  Graph& graph = *scalar->graph;
  const std::vector<Expr> nodes = nodes_below(scalar);
  std::set<Expr> active(inputs.begin(), inputs.end());
  for (const Expr node : nodes) {
    for (const Expr operand : node->operands) {
      if (node->kind != Kind::Operator && active.contains(operand)) active.insert(node);
    }
  }

  std::map<Expr, Expr> adjoints{{scalar, graph.literal(1)}};
  for (const Expr node : std::vector(nodes.rbegin(), nodes.rend())) {
    if (node->kind == Kind::Operator || !adjoints.contains(node)) continue;
    for (std::size_t k = 0; k < node->operands.size(); ++k) {
      const Expr operand = node->operands[k];
      const Expr term = active.contains(operand) ? pulled_back(node, k, adjoints[node]) : Expr();
      if (!term) continue;
      const auto [total, is_first] = adjoints.try_emplace(operand, term);
      if (!is_first) total->second = total->second + term;
    }
  }

  std::vector<Expr> derivatives;
  for (const Expr input : inputs) {
    derivatives.push_back(broadcast(adjoints.contains(input) ? adjoints[input] : graph.literal(0), input));
  }
  return derivatives;
}

}  // namespace fieldwalk::formula
