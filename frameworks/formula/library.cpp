#include "frameworks/formula/library.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "frameworks/formula/multi_normal.hpp"
#include "frameworks/formula/parse.hpp"
#include "frameworks/formula/scope.hpp"

namespace fieldwalk::formula {
namespace {

/// 1 + x r(1) (1 + x r(2) (1 + ...)): a power series given the ratios of its coefficients.
std::string series(std::string_view x, int terms, const std::function<double(double)>& ratio) {
  std::string text = "1";
  for (int k = terms; k > 0; --k) text = fmt::format("1 + {} * {} * ({})", x, ratio(k), text);
  return text;
}

// clang-format off
const std::vector<LibraryFunction>& helpers() {
  static const std::vector<LibraryFunction> functions{
    // Terms of a log density: outside the support it is -inf; with impossible arguments it is NaN.
    {"support", {"holds"}, "if(holds, 0, -inf)"},
    {"require", {"holds"}, "if(holds, 0, inf - inf)"},
    {"counts", {"n"}, "support(n >= 0 && n == floor(n))"},
    {"xlogy", {"x", "y"}, "if(x == 0, 0, x * log(y))"},
    {"step", {"a", "b"}, "if(a > b, 1, if(a == b, 0.5, 0))"},
    // Recurrence up to x + 10, the asymptotic series there, and reflection below 0.
    {"digamma", {"a"},
     "x = if(a < 0, 1 - a, a); y = x + 10; w = 1 / y^2;"
     "steps = 1/x + 1/(x+1) + 1/(x+2) + 1/(x+3) + 1/(x+4) + 1/(x+5) + 1/(x+6) + 1/(x+7) + 1/(x+8) + 1/(x+9);"
     "tail = w * (1/12 - w * (1/120 - w * (1/252 - w * (1/240 - w * (1/132 - w * 691/32760)))));"
     "log(y) - 0.5 / y - tail - steps - if(a < 0, pi / tan(pi * a), 0)"},
    // log(I0(x)) - x, by the power series below 15 and the asymptotic one above.
    {"log_scaled_i0", {"x"},
     fmt::format("q = x^2; w = 1 / x; if(x < 15, log({}) - x, log({}) - 0.5 * log(2 * pi * x))",
                 series("q", 32, [](double k) { return 0.25 / (k * k); }),
                 series("w", 26, [](double k) { return (2 * k - 1) * (2 * k - 1) / (8 * k); }))},
  };
  return functions;
}

const std::vector<LibraryFunction>& public_functions() {
  static const std::vector<LibraryFunction> functions{
    {"mod", {"a", "b"}, "r = a - b * floor(a / b); if(r * b < 0, r + b, r)"},
    {"inv_logit", {"x"}, "e = exp(if(x < 0, x, -x)); if(x < 0, e, 1) / (1 + e)"},
    {"log_sum_exp", {"a", "b"}, "m = max(a, b); if(abs(m) == inf, m, m + log1p(exp(-abs(a - b))))"},
    {"normal_cdf", {"x"}, "0.5 * erfc(-x * sqrt(0.5))"},
    // The E with M = E - e sin E: Markley's (1995) cubic starter and one fifth-order correction.
    {"kepler", {"M", "e"},
     "turns = 2 * pi * floor(M * (0.5 / pi) + 0.5); m = M - turns;"
     "a = (3 * pi^2 + (pi - abs(m)) * (1.6 * pi / (1 + e))) * (1 / (pi^2 - 6)); d = 3 * (1 - e) + a * e;"
     "q = 2 * a * d * (1 - e) - m^2; r = 3 * a * d * (d - 1 + e) * m + m^3;"
     "w = exp(2 / 3 * log(abs(r) + sqrt(q^3 + r^2))); E = (2 * r * w / (w^2 + w * q + q^2) + m) / d;"
     "f2 = e * sin(E); f3 = e * cos(E); f0 = E - f2 - m; f1 = 1 - f3;"
     "d3 = -f0 / (f1 - 0.5 * f0 * f2 / f1); d4 = -f0 / (f1 + d3 * (0.5 * f2 + d3 * f3 * (1 / 6)));"
     "turns + E - f0 / (f1 + d4 * (0.5 * f2 + d4 * (f3 * (1 / 6) - d4 * f2 * (1 / 24)))) + require(e >= 0 && e < 1)"},

    {"normal_lpdf", {"y", "mu", "sigma"}, "-0.5 * ((y - mu) * (1 / sigma))^2 - (log(sigma) + 0.5 * log(2 * pi))"},
    {"lognormal_lpdf", {"y", "mu", "sigma"}, "if(y <= 0, -inf, normal_lpdf(log(y), mu, sigma) - log(y))"},
    {"student_t_lpdf", {"y", "nu", "mu", "sigma"},
     "-0.5 * (nu + 1) * log1p(((y - mu) * (1 / sigma))^2 * (1 / nu))"
     "+ (lgamma(0.5 * (nu + 1)) - lgamma(0.5 * nu) - 0.5 * log(nu * pi) - log(sigma))"},
    {"cauchy_lpdf", {"y", "mu", "sigma"}, "-log1p(((y - mu) * (1 / sigma))^2) - log(pi * sigma)"},
    {"double_exponential_lpdf", {"y", "mu", "sigma"}, "-abs(y - mu) * (1 / sigma) - log(2 * sigma)"},
    {"uniform_lpdf", {"y", "lower", "upper"}, "if(y < lower || y > upper, -inf, -log(upper - lower))"},
    {"loguniform_lpdf", {"y", "lower", "upper"},
     "if(y < lower || y > upper, -inf, -log(y) - log(log(upper) - log(lower)))"},
    {"exponential_lpdf", {"y", "rate"}, "support(y >= 0) - rate * y + log(rate)"},
    {"gamma_lpdf", {"y", "shape", "rate"},
     "if(y < 0, -inf, xlogy(shape - 1, y) - rate * y) + (shape * log(rate) - lgamma(shape) + require(shape > 0))"},
    {"beta_lpdf", {"y", "a", "b"},
     "if(y < 0 || y > 1, -inf, xlogy(a - 1, y) + xlogy(b - 1, 1 - y))"
     "+ (lgamma(a + b) - lgamma(a) - lgamma(b) + require(a > 0 && b > 0))"},
    {"von_mises_lpdf", {"y", "mu", "kappa"},
     "-2 * kappa * sin(0.5 * (y - mu))^2 - (log_scaled_i0(kappa) + log(2 * pi) + require(kappa >= 0))"},

    {"poisson_lpmf", {"n", "rate"}, "xlogy(n, rate) - rate + require(rate >= 0) + (counts(n) - lgamma(n + 1))"},
    {"binomial_lpmf", {"n", "trials", "p"},
     "xlogy(n, p) + xlogy(trials - n, 1 - p) + require(p >= 0 && p <= 1)"
     "+ (counts(n) + counts(trials - n) + lgamma(trials + 1) - lgamma(n + 1) - lgamma(trials - n + 1))"},
    {"bernoulli_logit_lpmf", {"n", "logit"},
     "s = (1 - 2 * n) * logit; support(n == 0 || n == 1) - (max(s, 0) + log1p(exp(-abs(s))))"},
    {"neg_binomial_2_lpmf", {"n", "mu", "phi"},
     "lgamma(n + phi) + xlogy(n, mu / (mu + phi)) - phi * log1p(mu / phi) - lgamma(phi)"
     "+ require(mu >= 0 && phi > 0) + (counts(n) - lgamma(n + 1))"},
  };
  return functions;
}
// clang-format on

Expr reduction(std::string_view name, Expr terms) {
  const Expr count = terms->graph->number(static_cast<double>(terms->size()));
  return name == "sum" ? sum(terms) : name == "mean" ? sum(terms) / count : count;
}

Expr inline_body(const LibraryFunction& function, const std::vector<Expr>& arguments) {
  std::string signature;
  for (const std::string& parameter : function.parameters)
    signature += (signature.empty() ? "" : ", ") + parameter;
  check_argument_count(fmt::format("{}({})", function.name, signature), function.parameters.size(),
                       arguments.size());
  Names names;
  Expr widest = arguments[0];
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    names[function.parameters[i]] = arguments[i];
    if (widest->is_scalar()) widest = arguments[i];
    if (arguments[i]->is_scalar() || arguments[i]->shape == widest->shape) continue;
    throw InputError(fmt::format("the arguments of {} have unequal shapes: {} and {}", function.name,
                                 io::to_string(widest->shape), io::to_string(arguments[i]->shape)));
  }
  return expand(*widest->graph, function.body, std::move(names));
}

}  // namespace

const std::vector<LibraryFunction>& library() { return public_functions(); }

std::vector<std::string> function_names() {
  std::vector<std::string> names{"sum", "mean", "size", "multi_normal_lpdf"};
  for (const Primitive& entry : primitives()) {
    if (is_name(entry.name)) names.emplace_back(entry.name);
  }
  for (const LibraryFunction& function : library()) names.push_back(function.name);
  return names;
}

bool is_function(std::string_view name) {
  static const std::vector<std::string> names = function_names();
  return std::ranges::find(names, name) != names.end();
}

void check_argument_count(std::string_view function, std::size_t wanted, std::size_t given) {
  if (wanted == given) return;
  throw InputError(
      fmt::format("{} takes {} argument{}, not {}", function, wanted, wanted == 1 ? "" : "s", given));
}

Expr call(std::string_view name, const std::vector<Expr>& arguments) {
  if (const auto entry = std::ranges::find(primitives(), name, &Primitive::name);
      entry != primitives().end()) {
    check_argument_count(name, entry->arity, arguments.size());
    return apply(entry->op, arguments);
  }
  for (const auto* functions : {&library(), &helpers()}) {
    const auto function = std::ranges::find(*functions, name, &LibraryFunction::name);
    if (function != functions->end()) return inline_body(*function, arguments);
  }
  if (name == "multi_normal_lpdf") {
    check_argument_count("multi_normal_lpdf(y, mu, Sigma)", 3, arguments.size());
    return multi_normal_lpdf(arguments[0], arguments[1], arguments[2]);
  }
  if (!is_function(name)) throw std::logic_error(fmt::format("there is no function '{}'", name));
  check_argument_count(name, 1, arguments.size());
  return reduction(name, arguments[0]);
}

}  // namespace fieldwalk::formula
