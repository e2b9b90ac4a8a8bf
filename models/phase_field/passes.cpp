#include "models/phase_field/passes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "frameworks/support/error.hpp"

namespace fieldwalk::phase_field {
namespace {

void mark_turned(std::array<std::uint32_t, 3>& masks, std::size_t channel, unsigned axes) {
  if (channel >= PassBuilder::most_channels) {
    throw InputError(fmt::format("the formulas need more than {} fields and derivatives at a cell at once",
                                 PassBuilder::most_channels));
  }
  for (unsigned axis = 0; axis < 3; ++axis) masks[axis] |= (axes >> axis & 1U) << channel;
}

}  // namespace

PassBuilder::PassBuilder(const System& system, Terms& terms) : system_(system), terms_(terms), plans_(3) {
  plans_[Equations::LoadPass].pass.outputs = static_cast<int>(system.fields.size());
  plans_[Equations::StorePass].pass.inputs = static_cast<int>(system.fields.size());
  for (const Field& field : system.fields) plans_[Equations::StorePass].inputs.push_back(field.value);
}

Expr PassBuilder::channel(std::size_t index) const {
  return system_.graph->variable("channel " + std::to_string(index));
}

Expr PassBuilder::series_of(const Term& term, std::vector<Output>& wanted) const {
  if (terms_.is_field(term.source)) return term.source;
  const Output output = {term.source, term.turned_before};
  if (std::ranges::count(wanted, output) == 0) wanted.push_back(output);
  return channel(std::ranges::find(wanted, output) - wanted.begin());
}

int PassBuilder::add(PassPlan plan) {
  constexpr std::size_t most_passes = 64;
  if (plans_.size() == most_passes) throw InputError("the formulas' derivatives are nested too deeply");
  plan.pass.inputs = static_cast<int>(plan.inputs.size());
  plan.pass.outputs = static_cast<int>(plan.outputs.size());
  plan.pass.tallies = static_cast<int>(plan.tallies.size());
  plans_.push_back(std::move(plan));
  return static_cast<int>(plans_.size()) - 1;
}

Chain PassBuilder::add_chain(const std::vector<Output>& outputs, const std::vector<Expr>& tallies,
                             bool all_fields) {
  std::vector<Expr> roots = tallies;
  for (const Output& output : outputs) roots.push_back(output.expression);
  const std::vector<Expr> leaves = leaves_of(roots);

  PassPlan plan;
  std::vector<Output> earlier;
  std::map<Expr, Expr> at_cells;
  const auto add_input = [&](Expr leaf, Expr series, unsigned turned) {
    const Expr value = channel(plan.inputs.size());
    mark_turned(plan.pass.turned_inputs, plan.inputs.size(), turned);
    plan.inputs.push_back(series);
    Expr& sum = at_cells[leaf];
    sum = sum ? sum + value : value;
  };
  for (const Field& field : system_.fields) {
    if (all_fields || std::ranges::count(leaves, field.value) > 0) add_input(field.value, field.value, 0);
  }
  for (const Expr leaf : leaves) {
    if (leaf->kind != formula::Kind::Operator) continue;
    std::map<unsigned, Expr> by_turn;
    for (const Term& term : terms_.of(leaf)) {
      const Expr series = term.symbol * series_of(term, earlier);
      Expr& sum = by_turn[term.turned_after];
      sum = sum ? sum + series : series;
    }
    at_cells[leaf] = system_.graph->literal(0);
    for (const auto& [turned, series] : by_turn) add_input(leaf, series, turned);
  }
  for (const Output& output : outputs) {
    mark_turned(plan.pass.turned_outputs, plan.outputs.size(), output.turned);
    plan.outputs.push_back(formula::substitute(output.expression, at_cells));
  }
  for (const Expr tally : tallies) plan.tallies.push_back(formula::substitute(tally, at_cells));

  const int number = add(std::move(plan));
  Chain chain = earlier.empty() ? Chain() : add_chain(earlier, {});
  chain.push_back(number);
  return chain;
}

unsigned PassBuilder::turned_periodic_axes() const {
  unsigned axes = 0;
  for (const PassPlan& plan : plans_) {
    for (unsigned axis = 0; axis < 3; ++axis) {
      const bool is_turned = (plan.pass.turned_inputs[axis] | plan.pass.turned_outputs[axis]) != 0;
      if (is_turned && !system_.no_flux[axis]) axes |= 1U << axis;
    }
  }
  return axes;
}

}  // namespace fieldwalk::phase_field
