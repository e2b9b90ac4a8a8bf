#include "models/pdf/parameter.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "frameworks/formula/evaluate.hpp"
#include "frameworks/formula/parse.hpp"
#include "frameworks/formula/tokens.hpp"
#include "inputs/keys.hpp"

namespace fieldwalk::pdf {
namespace {

struct ParameterKeys {
  std::optional<formula::Text> prior;
  std::optional<std::size_t> size;
  std::vector<double> lower, upper;
  bool periodic = false;
  inputs::Entry start;

  void declare(inputs::Keys& keys) {
    keys.add("prior", prior, "A distribution, such as normal(0, 1); absent: flat").shorthand();
    keys.add("size", size, "The length of a vector").at_least(1).at_most(most_dimensions);
    keys.add("lower", lower, "The least value").may_be_infinite();
    keys.add("upper", upper, "The greatest value").may_be_infinite();
    keys.add("periodic", periodic, "Whether lower and upper are the same point");
    keys.add("start", start, "A value to scatter the walkers around, or a distribution");
  }
};

/// The distribution that a text calls, if any.
const Distribution* distribution_of(const formula::Text& text) {
  const std::vector<formula::Token> tokens = formula::tokenize(text);
  return tokens.size() > 1 && tokens[1].spelling == "(" ? find_distribution(tokens[0].spelling) : nullptr;
}

std::vector<double> per_element(std::vector<double> values, double absent, const Parameter& parameter,
                                std::string_view key) {
  if (values.size() <= 1) values.assign(parameter.size(), values.empty() ? absent : double{values[0]});
  if (values.size() != parameter.size()) {
    parameter.entry[key].fail(
        fmt::format("has {} values, but the parameter has {}", values.size(), parameter.size()));
  }
  return values;
}

/// Without bounds, a von Mises prior means one turn, and a periodic uniform prior means its own range.
void set_bounds(Parameter& parameter, ParameterKeys keys) {
  const std::string_view prior =
      parameter.prior && keys.lower.empty() && keys.upper.empty() ? parameter.prior->distribution->name : "";
  if (prior == "von_mises")
    keys = {.lower = {-std::numbers::pi}, .upper = {std::numbers::pi}, .periodic = true};
  if (prior == "uniform" && keys.periodic) {
    const std::vector<formula::Expr>& ends = parameter.prior->arguments;
    if (!ends[0]->varies && !ends[1]->varies)
      keys = {.lower = evaluate(ends[0]), .upper = evaluate(ends[1]), .periodic = true};
  }
  parameter.lower = per_element(keys.lower, -INFINITY, parameter, "lower");
  parameter.upper = per_element(keys.upper, INFINITY, parameter, "upper");
  parameter.is_periodic = keys.periodic;
  for (std::size_t k = 0; k < parameter.size(); ++k) {
    const double width = parameter.upper[k] - parameter.lower[k];
    if (!(width > 0))
      parameter.entry.fail("lower must be less than upper; to fix a value, move it to [define]");
    if (keys.periodic && std::isinf(width))
      parameter.entry.fail("a periodic parameter needs lower and upper");
  }
}

Law read_law(const formula::Text& text, const Parameter& parameter, const formula::Scope& scope) {
  formula::Call call = formula::parse_call(*parameter.value->graph, text, scope);
  const Distribution* distribution = find_distribution(call.name);
  if (distribution == nullptr) {
    std::vector<std::string> names;
    for (const Distribution& known : distributions()) names.emplace_back(known.name);
    throw InputError(text.at(), fmt::format("'{}' is not a continuous distribution{}", call.name,
                                            suggestion(call.name, names)));
  }
  if (call.arguments.size() != distribution->arity) {
    throw InputError(text.at(), fmt::format("{} takes {} arguments, not {}", call.name, distribution->arity,
                                            call.arguments.size()));
  }
  for (const formula::Expr argument : call.arguments) {
    if (!argument->is_scalar() && argument->shape != parameter.value->shape) {
      throw InputError(text.at(), fmt::format("an argument has shape {}, so '{}' needs that size",
                                              io::to_string(argument->shape), parameter.name));
    }
    for (const formula::Expr part : formula::nodes_below(argument)) {
      if (part->kind != formula::Kind::Variable || part < parameter.coordinate) continue;
      throw InputError(text.at(),
                       fmt::format("the distribution of '{}' may use only earlier parameters, not '{}'",
                                   parameter.name, part->name));
    }
  }
  return {distribution, std::move(call.arguments)};
}

void read_start(Parameter& parameter, const inputs::Entry& start, const formula::Scope& scope) {
  if (start.is_text() && distribution_of(start.as<formula::Text>()) != nullptr) {
    parameter.start_law = read_law(start.as<formula::Text>(), parameter, scope);
    return;
  }
  parameter.start_values = per_element(start.as<std::vector<double>>(), NAN, parameter, "start");
  for (std::size_t k = 0; k < parameter.size(); ++k) {
    const double value = parameter.start_values[k];
    if (!std::isfinite(value)) start.fail("must be finite");
    if (parameter.is_logarithmic() && value <= 0) start.fail("must be positive under this prior");
    if (!parameter.is_periodic && (value < parameter.lower[k] || value > parameter.upper[k])) {
      start.fail(
          fmt::format("{} is outside the bounds {} to {}", value, parameter.lower[k], parameter.upper[k]));
    }
  }
}

}  // namespace

std::string Parameter::element_name(std::size_t element) const {
  return coordinate->is_scalar() ? name : fmt::format("{}[{}]", name, element);
}

std::vector<Parameter> read_parameters(const inputs::Entry& table, formula::Graph& graph,
                                       formula::Scope& scope) {
  const auto items = table.as<inputs::Named<ParameterKeys>>();
  if (items.empty()) table.fail("must name at least one parameter");
  std::vector<Parameter> parameters;
  std::size_t dimension = 0;
  for (const auto& [name, keys, entry] : items) {
    Parameter& parameter = parameters.emplace_back(Parameter{name, entry, dimension});
    parameter.coordinate = graph.variable(name, keys.size ? io::Shape{*keys.size} : io::Shape());
    dimension += parameter.size();
    if (dimension > most_dimensions)
      entry.fail(fmt::format("passes the limit of {} sampled values", most_dimensions));
    const Distribution* prior = keys.prior ? distribution_of(*keys.prior) : nullptr;
    const bool is_logarithmic = prior != nullptr && prior->spans_decades && !keys.periodic;
    parameter.value = is_logarithmic ? apply(formula::Op::Exp, {parameter.coordinate}) : parameter.coordinate;

    scope.define(name, parameter.value);
  }
  for (std::size_t i = 0; i < items.size(); ++i) {
    const ParameterKeys& keys = items[i].value;
    if (keys.prior) parameters[i].prior = read_law(*keys.prior, parameters[i], scope);
    set_bounds(parameters[i], keys);
    if (keys.start) read_start(parameters[i], keys.start, scope);
  }
  return parameters;
}

}  // namespace fieldwalk::pdf
