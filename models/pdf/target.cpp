#include "models/pdf/target.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frameworks/formula/derivative.hpp"
#include "frameworks/formula/matrix.hpp"
#include "models/pdf/user_code.hpp"

namespace fieldwalk::pdf {
namespace {

using formula::Expr;
using formula::Kind;
using formula::Op;

double operations_per_element(Expr node) {
  if (node->kind == Kind::MatVec)
    return static_cast<double>(entry_count(node)) / static_cast<double>(node->size());
  if (node->kind == Kind::Sum) return static_cast<double>(node->operands[0]->size());
  if (node->kind != Kind::Primitive) return 0;
  if (node->is(Op::Lgamma) || node->is(Op::Power)) return 80;
  const bool is_cheap = node->op <= Op::If || (node->op >= Op::Abs && node->op <= Op::Max);
  return node->is(Op::Divide) ? 8 : is_cheap ? 1 : 20;
}

/// Rounding that moves a value by more than this share of its array's range changes the problem.
constexpr double tolerable_rounding = 1e-5;

void refuse_rounded_data(Expr array) {
  std::vector<double> values = formula::evaluate(array);
  std::erase_if(values, [](double x) { return !std::isfinite(x); });
  if (values.empty()) return;
  const auto error = [](double x) { return std::abs(static_cast<float>(x) - x); };
  const double worst = std::ranges::max(values, {}, error);
  const auto [least, greatest] = std::ranges::minmax(values);
  if (error(worst) <= tolerable_rounding * (greatest > least ? greatest - least : std::abs(greatest))) return;
  std::string names;
  for (const Expr part : formula::nodes_below(array)) {
    if (part->kind == Kind::Data && !part->name.empty()) names += fmt::format(" '{}'", part->name);
  }
  throw InputError(fmt::format(
      "precision = \"single\" would round the data{} too much: {} becomes {}. Subtract an offset in the "
      "formula, as in (t - 2459000), which is done in float64, or use precision = \"double\"",
      names, worst, static_cast<double>(static_cast<float>(worst))));
}

}  // namespace

Workload workload_of(const Model& model) {
  Workload work{.dimension = model.dimension(), .is_user_code = model.user_code.has_value()};
  std::vector<Expr> roots{model.log_prior};
  if (!model.user_code) roots.push_back(model.log_likelihood.value);
  for (const Expr node : formula::nodes_below(roots)) {
    if (!node->varies) continue;
    work.operations += operations_per_element(node) * static_cast<double>(node->size());
    if (node->kind == Kind::Sum && node->operands[0]->has_rows)
      work.rows = std::max(work.rows, node->operands[0]->size());
  }
  if (model.user_code) {
    work.rows = 0;
    work.operations += 1000;
    for (const Term& datum : data_in_user_code(model))
      work.operations += 30.0 * static_cast<double>(datum.value->size());
  }
  return work;
}

Target make_target(const Model& model, const std::vector<Term>& stored_parameters,
                   const std::vector<Term>& stored_derived, Precision precision, Precision wide,
                   bool with_gradient) {
  constexpr std::size_t most_rows_in_float32 = 10'000;
  if (wide == Precision::Single && workload_of(model).rows > most_rows_in_float32) {
    throw InputError(
        fmt::format("a sum over more than {} rows needs a device with float64; choose one with --device",
                    most_rows_in_float32));
  }
  Target target{.dimension = model.dimension(), .user_code = model.user_code};
  const auto add_function = [&](std::string name, std::vector<Expr> outputs, bool shares_rows) {
    target.code +=
        emit({std::move(name), model.coordinates(), std::move(outputs), precision, wide, shares_rows},
             target.constants);
  };
  add_function("model_log_prior", {model.log_prior + model.log_jacobian}, false);
  if (model.user_code) {
    target.code += user_code_interface(model, precision, target.constants);
  } else {
    add_function("model_log_likelihood", {model.log_likelihood.value}, true);
  }

  if (with_gradient) {
    std::vector<Expr> inputs = model.coordinates();
    const Expr beta = model.graph->variable("likelihood power");
    const std::vector<Expr> slopes =
        gradient(model.log_prior + model.log_jacobian + beta * model.log_likelihood.value, inputs);
    inputs.push_back(beta);
    target.code += emit({"model_gradient", inputs, slopes, precision, wide, true}, target.constants);
  }

  std::vector<Expr> outputs{model.log_jacobian};
  for (const auto& [terms, columns] : {std::pair(&stored_parameters, &target.parameter_columns),
                                       std::pair(&stored_derived, &target.derived_columns)}) {
    for (const Term& term : *terms) {
      outputs.push_back(term.value);
      *columns += term.value->size();
    }
  }
  add_function("model_outputs", outputs, false);

  for (const Parameter& parameter : model.parameters) {
    for (std::size_t k = 0; k < parameter.size(); ++k) {
      target.wraps.push_back(parameter.is_periodic ? parameter.lower[k] : 0);
      target.wraps.push_back(parameter.is_periodic ? parameter.upper[k] - parameter.lower[k] : 0);
    }
  }
  if (precision == Precision::Single) std::ranges::for_each(target.constants.arrays(), refuse_rounded_data);
  return target;
}

}  // namespace fieldwalk::pdf
