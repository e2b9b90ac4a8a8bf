#include "models/phase_field/operators.hpp"

#include <set>

#include "frameworks/formula/derivative.hpp"

namespace fieldwalk::phase_field {
namespace {

using formula::Kind;
using formula::Op;

Monomial times_operator(Monomial monomial, const std::string& name) {
  if (name == "lap") {
    ++monomial.laps;
  } else if (name[0] == 'd') {
    ++monomial.derivatives.at(name[1] - 'x');
  } else {
    monomial.flow = std::stoi(name.substr(name.find(' ')));
  }
  return monomial;
}

template <class Key>
void accumulate(std::map<Key, Expr>& sum, const Key& key, Expr value) {
  const auto [place, is_new] = sum.try_emplace(key, value);
  if (!is_new) place->second = place->second + value;
}

const LinearForm& form_of(Expr node, std::map<Expr, LinearForm>& known) {
  if (const auto found = known.find(node); found != known.end()) return found->second;
  const Expr one = node->graph->literal(1);
  const std::vector<Expr>& operands = node->operands;
  LinearForm form;
  const auto add = [&](Expr part, Expr factor) {
    for (const auto& [key, constant] : form_of(part, known)) accumulate(form, key, factor * constant);
  };
  if (!node->varies) {
    form[{{}, one}] = node;
  } else if (node->kind == Kind::Operator) {
    for (const auto& [key, constant] : form_of(operands[0], known)) {
      const Monomial monomial = times_operator(key.first, node->name);
      // Only a flow of order 0 leaves anything of a constant.
      if (key.second->varies || monomial == Monomial{.flow = monomial.flow})
        form[{monomial, key.second}] = constant;
    }
  } else if (node->is(Op::Add) || node->is(Op::Subtract)) {
    add(operands[0], one);
    add(operands[1], node->is(Op::Add) ? one : -one);
  } else if (node->is(Op::Negate)) {
    add(operands[0], -one);
  } else if (node->is(Op::Multiply) && !operands[0]->varies) {
    add(operands[1], operands[0]);
  } else if ((node->is(Op::Multiply) || node->is(Op::Divide)) && !operands[1]->varies) {
    add(operands[0], node->is(Op::Multiply) ? operands[1] : one / operands[1]);
  } else {
    form[{{}, node}] = one;
  }
  return known[node] = std::move(form);
}

using Linearization = std::map<Monomial, Expr>;

const Linearization& change_of(Expr node, Expr field, std::map<Expr, Linearization>& known) {
  if (const auto found = known.find(node); found != known.end()) return found->second;
  Linearization change;
  if (node == field) {
    change[{}] = node->graph->literal(1);
  } else if (node->kind == Kind::Operator) {
    for (const auto& [monomial, coefficient] : change_of(node->operands[0], field, known)) {
      change[times_operator(monomial, node->name)] = coefficient;
    }
  } else if (node->kind != Kind::Variable) {
    const std::vector<Expr> leaves = leaves_of(std::span(&node, 1)), slopes = formula::gradient(node, leaves);
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      if (slopes[i]->is_literal(0)) continue;
      for (const auto& [monomial, coefficient] : change_of(leaves[i], field, known)) {
        accumulate(change, monomial, slopes[i] * coefficient);
      }
    }
  }
  return known[node] = std::move(change);
}

}  // namespace

Expr Monomial::applied_to(Expr source) const {
  for (int i = 0; i < laps; ++i) source = source->graph->operation("lap", {source});
  for (int axis = 0; axis < 3; ++axis) {
    for (int i = 0; i < derivatives[axis]; ++i)
      source = source->graph->operation("d" + grid::axis_name(axis), {source});
  }
  return source;
}

Expr apply_flow(std::size_t field, Expr operand) {
  return operand->graph->operation("flow " + std::to_string(field), {operand});
}

LinearForm linear_form(Expr expression) {
  std::map<Expr, LinearForm> known;
  return form_of(expression, known);
}

std::vector<Expr> leaves_of(std::span<const Expr> roots) {
  std::set<Expr> seen, leaves;
  std::vector<Expr> waiting(roots.begin(), roots.end());
  while (!waiting.empty()) {
    const Expr node = waiting.back();
    waiting.pop_back();
    if (!seen.insert(node).second) continue;
    if (node->kind == Kind::Variable || node->kind == Kind::Operator) {
      leaves.insert(node);
    } else {
      waiting.insert(waiting.end(), node->operands.begin(), node->operands.end());
    }
  }
  return {leaves.begin(), leaves.end()};
}

std::map<Monomial, Expr> linearize(Expr expression, Expr field) {
  std::map<Expr, Linearization> known;
  return change_of(expression, field, known);
}

}  // namespace fieldwalk::phase_field
