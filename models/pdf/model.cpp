#include "models/pdf/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frameworks/formula/library.hpp"
#include "frameworks/formula/parse.hpp"

namespace fieldwalk::pdf {
namespace {

using formula::Expr;
using formula::Op;

constexpr std::size_t most_derived_values = 4096;

struct ModelKeys {
  std::optional<formula::Text> log_likelihood, log_prior, constraint;
  std::optional<inputs::SourceFile> source;

  void declare(inputs::Keys& keys) {
    keys.add("log_likelihood", log_likelihood, "A scalar formula; absent: 0");
    keys.add("source", source, "An OpenCL C file that defines log_likelihood()");
    keys.add("log_prior", log_prior, "Added to the parameters' priors");
    keys.add("constraint", constraint, "The prior is zero where this is false");
  }
};

/// 0 where every element of `condition` holds, else -inf.
Expr all_hold(Expr condition) { return sum(formula::call("support", {condition})); }

std::vector<Term> bound_terms(const std::vector<Parameter>& parameters) {
  std::vector<Term> terms;
  for (const Parameter& parameter : parameters) {
    const Expr value = parameter.value;
    for (const std::vector<double>* limits : {&parameter.lower, &parameter.upper}) {
      if (parameter.is_periodic || std::ranges::all_of(*limits, [](double x) { return std::isinf(x); }))
        continue;
      const Expr limit = value->graph->data("", value->shape, *limits);
      const Expr inside = limits == &parameter.lower ? apply(Op::LessEqual, {limit, value})
                                                     : apply(Op::LessEqual, {value, limit});
      terms.push_back({"the prior", all_hold(inside), parameter.entry});
    }
  }
  return terms;
}

Expr log_density(const Parameter& parameter) {
  std::vector<Expr> arguments = parameter.prior->arguments;
  arguments.insert(arguments.begin(), parameter.value);
  return sum(formula::call(fmt::format("{}_lpdf", parameter.prior->distribution->name), arguments));
}

bool is_finite(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double x) { return std::isfinite(x); });
}

/// The deepest part of a formula that makes it infinite or NaN.
Expr culprit(Expr node, const formula::Values& values) {
  for (const Expr operand : node->operands) {
    if (is_finite(values.at(operand)) || operand->kind == formula::Kind::Literal) continue;
    return culprit(operand, values);
  }
  return node->is(Op::If) ? node->operands[0] : node;
}

void refuse_missing_data(const Term& term) {
  for (const Expr part : formula::nodes_below(term.value)) {
    if (part->kind != formula::Kind::Data || part->is_stand_in) continue;
    const std::vector<double> values = formula::evaluate(part);
    const auto missing = std::ranges::find_if(values, [](double x) { return std::isnan(x); });
    if (missing == values.end()) continue;
    term.entry.fail(fmt::format("element {} of the data '{}' is NaN", missing - values.begin(), part->name));
  }
}

Term scalar_term(const std::string& name, const formula::Text& text, const inputs::Entry& entry,
                 const Model& model) {
  Term term{name, parse(*model.graph, text, model.scope), entry};
  if (!term.value->is_scalar()) {
    entry.fail(fmt::format("must be one number but has shape {}; add its terms with sum()",
                           io::to_string(term.value->shape)));
  }
  refuse_missing_data(term);
  return term;
}

}  // namespace

Model::Model(inputs::Deck& deck, const inputs::Entry& batched) {
  for (const char* table : {"parameters", "derived"}) {
    if (deck[table].is_list()) deck[table].fail("must be a table");
    for (const inputs::Entry& entry : deck[table].items()) deck.declare(entry);
  }
  scope = deck.scope();
  batch = Batch(batched, *graph, scope);
  const auto derived_texts = deck["derived"].as<inputs::Named<formula::Text>>();
  for (const auto& item : derived_texts) scope.define(item.name, item.value);
  parameters = read_parameters(deck["parameters"], *graph, scope);

  std::size_t derived_values = 0;
  for (const auto& [name, text, entry] : derived_texts) {
    derived.push_back({name, parse(*graph, text, scope), entry});
    if (derived.back().value->size() == 0) entry.fail("has no elements");
    derived_values += derived.back().value->size();
    if (derived_values > most_derived_values) {
      entry.fail(fmt::format(
          "passes the limit of {} derived values; a formula that need not be stored belongs in [define]",
          most_derived_values));
    }
  }

  const inputs::Entry table = deck["model"];
  const auto keys = table.as<ModelKeys>();
  if (keys.source && keys.log_likelihood)
    table["source"].fail("cannot stand beside log_likelihood; give one of them");
  user_code = keys.source;
  log_likelihood = {"the likelihood", keys.source ? Expr() : graph->literal(0), table["source"]};
  if (keys.log_likelihood)
    log_likelihood = scalar_term("the likelihood", *keys.log_likelihood, table["log_likelihood"], *this);

  prior_terms = bound_terms(parameters);
  if (keys.constraint) {
    prior_terms.push_back(
        {"the constraint", all_hold(parse(*graph, *keys.constraint, scope)), table["constraint"]});
  }
  log_jacobian = graph->literal(0);
  for (const Parameter& parameter : parameters) {
    if (parameter.prior) prior_terms.push_back({"the prior", log_density(parameter), parameter.entry});
    if (parameter.is_logarithmic()) log_jacobian = log_jacobian + sum(parameter.coordinate);
  }
  if (keys.log_prior)
    prior_terms.push_back(scalar_term("the prior", *keys.log_prior, table["log_prior"], *this));

  // Once a term is -inf, a later one may be NaN for that very reason, as normal(0, sigma) is for sigma < 0.
  log_prior = graph->literal(0);
  for (const Term& term : prior_terms) {
    log_prior = formula::expand(*graph, "if(a == -inf, a, a + b)", {{"a", log_prior}, {"b", term.value}});
  }
}

std::vector<Expr> Model::coordinates() const {
  std::vector<Expr> all;
  all.reserve(parameters.size());
  for (const Parameter& parameter : parameters) all.push_back(parameter.coordinate);
  return all;
}

std::vector<std::string> Model::coordinate_names() const {
  std::vector<std::string> names;
  for (const Parameter& parameter : parameters) {
    for (std::size_t k = 0; k < parameter.size(); ++k) names.push_back(parameter.element_name(k));
  }
  return names;
}

const Parameter* Model::improper_parameter() const {
  const auto found = std::ranges::find_if(parameters, [](const Parameter& parameter) {
    return !parameter.prior && !(is_finite(parameter.lower) && is_finite(parameter.upper));
  });
  return found == parameters.end() ? nullptr : &*found;
}

std::vector<double> Model::parameter_values(std::span<const double> position) const {
  std::vector<double> values(position.begin(), position.end());
  for (const Parameter& parameter : parameters) {
    if (!parameter.is_logarithmic()) continue;
    for (double& value : std::span(values).subspan(parameter.offset, parameter.size()))
      value = std::exp(value);
  }
  return values;
}

std::string Model::describe(std::span<const double> position) const {
  constexpr std::size_t most_shown = 50;
  const std::vector<std::string> names = coordinate_names();
  const std::vector<double> values = parameter_values(position);
  std::string text;
  for (std::size_t k = 0; k < std::min(names.size(), most_shown); ++k) {
    text += fmt::format("{}{} = {:.8g}", k == 0 ? "" : ", ", names[k], values[k]);
  }
  return names.size() > most_shown ? text + ", ..." : text;
}

formula::Values Model::values_at(std::span<const double> position) const {
  formula::Values known;
  for (const Parameter& parameter : parameters) {
    const auto own = position.subspan(parameter.offset, parameter.size());
    known[parameter.coordinate].assign(own.begin(), own.end());
  }
  return known;
}

void Model::refuse_start(std::span<const double> position) const {
  std::vector<Term> terms = prior_terms;
  if (!user_code) terms.push_back(log_likelihood);
  for (const Term& term : terms) {
    const formula::Values values = formula::evaluate_parts(term.value, values_at(position));
    const double value = values.at(term.value)[0];
    if (std::isfinite(value)) continue;
    std::string names;
    for (const Expr part : formula::nodes_below(culprit(term.value, values))) {
      if (part->kind == formula::Kind::Variable)
        names += fmt::format("{}'{}'", names.empty() ? "" : ", ", part->name);
    }
    term.entry.fail(fmt::format("found no start: {} is {} at {}. {}", term.name,
                                std::isnan(value) ? "NaN"
                                : value < 0       ? "zero"
                                                  : "infinite",
                                describe(position),
                                names.empty() ? "No parameter can change that: check its constants and data"
                                              : "Check the prior, bounds or start of " + names));
  }
  log_likelihood.entry.fail(
      fmt::format("found no start: the likelihood is zero or NaN at every point tried, such as {}. Check "
                  "these parameters' priors, bounds or starts",
                  describe(position)));
}

}  // namespace fieldwalk::pdf
