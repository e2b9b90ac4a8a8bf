#include "models/signal/formulas.hpp"

#include <bit>

#include "frameworks/formula/emit.hpp"
#include "frameworks/formula/evaluate.hpp"
#include "frameworks/formula/parse.hpp"
#include "inputs/deck.hpp"

namespace fieldwalk::signal {
namespace {

/// A formula of scalar variables, which hide the deck's own names.
struct ScalarFormula {
  ScalarFormula(const formula::Text& text, const inputs::Entry& entry,
                const std::vector<std::string>& names) {
    formula::Scope scope = entry.deck().scope();
    for (const std::string& name : names) scope.define(name, variables.emplace_back(graph.variable(name)));
    root = formula::parse(graph, text, scope);
    if (!root->is_scalar()) entry.fail("must give one number, not an array");
  }

  formula::Graph graph;
  std::vector<formula::Expr> variables;
  formula::Expr root;
};

}  // namespace

filters::Pointwise pointwise_formula(const formula::Text& text, const inputs::Entry& entry) {
  const auto parsed = std::make_shared<const ScalarFormula>(text, entry, std::vector<std::string>{"x"});
  const auto emit = [parsed](const std::string& name, formula::ConstantPool& pool) {
    return formula::emit(
        {.name = name, .inputs = parsed->variables, .outputs = {parsed->root}, .is_scalar = true}, pool);
  };
  filters::Pointwise filter{.makes_gaps = true};
  filter.define = [emit](compute::Source& source, const std::string& name) {
    formula::ConstantPool pool;
    source.include("formula/formula.cl").append(emit(name + "_point", pool));
    source.append("INLINE double " + name + "(double x, __global const double* numbers) {\n  double y;\n  " +
                  name + "_point((Constants)numbers, &x, &y);\n  return isnan(x) ? x : y;\n}");
  };
  formula::ConstantPool pool;
  emit("unused", pool);
  for (const std::uint64_t word : pool.words()) filter.numbers.push_back(std::bit_cast<double>(word));
  return filter;
}

Calibration::Calibration(const formula::Text& text, const inputs::Entry& entry, const Search& search) {
  std::vector<std::string> names{"height", "time", "record", "index"};
  if (search.measures_prominence()) names.emplace_back("prominence");
  if (search.width) names.emplace_back("width");
  const auto parsed = std::make_shared<const ScalarFormula>(text, entry, names);
  std::vector<formula::Expr> used;
  for (const formula::Expr variable : parsed->variables) {
    if (!formula::depends_on(parsed->root, variable)) continue;
    used.push_back(variable);
    columns_.push_back(variable->name);
  }
  if (used.empty()) entry.fail("must depend on the peak, as in \"0.5 * height + 2\"");
  evaluate_ = [parsed, used](std::vector<std::vector<double>> values) {
    formula::Values known;
    for (std::size_t column = 0; column < used.size(); ++column)
      known[used[column]] = std::move(values[column]);
    return formula::evaluate(parsed->root, std::move(known));
  };
}

}  // namespace fieldwalk::signal
