#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "frameworks/compute/device.hpp"
#include "frameworks/formula/derivative.hpp"
#include "frameworks/formula/emit.hpp"
#include "frameworks/formula/evaluate.hpp"
#include "frameworks/formula/library.hpp"
#include "frameworks/formula/parse.hpp"
#include "frameworks/io/sparse_matrix.hpp"

namespace fieldwalk::formula {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Text text(std::string code) { return {std::move(code), {{0, {"deck.toml", 4, 10}}}}; }

/// Variables a, b and v[3]; data t[5], group[5], X[5, 3], the sparse S[5, 3] and the covariance C[5, 5].
struct Workbench {
  Workbench() {
    for (const Expr input : inputs) scope.define(input->name, input);
    add_data("t", {5}, {0.5, 1, 2, 3.5, 4});
    add_data("group", {5}, {2, 0, 1, 1, 2});
    add_data("X", {5, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
    scope.define_data("S", [] {
      return io::Array(
          {5, 3}, std::make_shared<const io::SparseMatrix>(io::SparseMatrix{
                      {{6}, {0, 2, 2, 3, 5, 6}}, {{6}, {2, 0, 1, 1, 2, 0}}, {{6}, {1, -2, 3, 0.5, 4, -1}}}));
    });
    add_data("C", {5, 5}, {3, 1, 0, 0, 1, 1, 3, 1, 0, 0, 0, 1, 3, 1, 0, 0, 0, 1, 3, 1, 1, 0, 0, 1, 3});
  }
  void add_data(const std::string& name, const Shape& shape, const std::vector<double>& values) {
    scope.define_data(name, [=] { return io::Array(shape, values); });
  }
  Expr read(const std::string& code) { return parse(graph, text(code), scope); }
  std::vector<double> at(Expr expression, const double* point) const {
    return evaluate(expression,
                    {{inputs[0], {point[0]}}, {inputs[1], {point[1]}}, {inputs[2], {point + 2, point + 5}}});
  }
  std::string code(const std::string& formula) {
    ConstantPool pool;
    return emit({"f", inputs, {read(formula)}}, pool);
  }

  Graph graph;
  Scope scope;
  std::vector<Expr> inputs{graph.variable("a"), graph.variable("b"), graph.variable("v", {3})};
};

std::vector<double> value(const std::string& code) {
  return evaluate(text(code), Workbench().scope).elements;
}

/// Runs a point function on the device, for a multiple of 16 points.
std::vector<double> on_device(const PointFunction& function, const std::vector<double>& points, int lanes) {
  std::size_t inputs = 0;
  std::size_t outputs = 0;
  for (const Expr input : function.inputs) inputs += input->size();
  for (const Expr output : function.outputs) outputs += output->size();
  ConstantPool pool;
  compute::Source source("formula", Precision::Double, lanes);
  source.define("INPUTS", inputs).define("OUTPUTS", outputs).include("formula/formula.cl");
  source.append(emit(function, pool)).append(R"(
    kernel void run(Constants constants, global const real* points, global real* results) {
      const int first = get_global_id(0) * LANES;
      lane in[INPUTS], out[OUTPUTS];
      real each[LANES];
      for (int k = 0; k < INPUTS; ++k) {
        for (int l = 0; l < LANES; ++l) each[l] = points[(first + l) * INPUTS + k];
        in[k] = LOAD_LANES(each);
      }
      f(constants, in, out);
      for (int k = 0; k < OUTPUTS; ++k) {
        STORE_LANES(out[k], each);
        for (int l = 0; l < LANES; ++l) results[(first + l) * OUTPUTS + k] = each[l];
      }
    })");
  const compute::Device device;
  const std::size_t count = points.size() / inputs;
  const auto results = device.allocate<double>(count * outputs, "a test");
  device.build(source).kernel("run")(compute::Launch::groups(count / lanes, 1),
                                     device.upload(pool.words(), "a test"), device.upload(points, "a test"),
                                     results);
  return results.read();
}

std::vector<double> random_points(std::size_t count) {
  std::mt19937 random(5);
  std::vector<double> points(5 * count);
  for (double& coordinate : points) coordinate = std::uniform_real_distribution(0.1, 0.9)(random);
  return points;
}

std::vector<std::string> array_formulas() {
  return {
      "sum(normal_lpdf(t, a * exp(-b * t), v[0]))",
      "sum((v[1:] - v[:-1])^2) + v[-1] * sum(v[::-1] * v)",
      "sum(sin((a + b * v)[group]) * t) - mean(v[group] / t)",
      "sum(tanh(X @ (v^2 / 30) - a)) + v @ v",
      "sum(sin(b * S @ v^2 - t)) + (S @ v)[3] + sum((S @ v)[1:]^2)",
      "multi_normal_lpdf(t, S @ v + X @ sin(v) + a * t - b, C) + multi_normal_lpdf(t, exp(a * t / 4), b * C)",
      "sum((a * t - mean(a * t + b))^2 / b)",
      "sum(if(t > 1.5, sqrt(t - 1 - a), b * t))",
      "sum((a * X)[1:, 2] * t[1:]) + (b * t)[3] + sum(a + 0 * t)"};
}

TEST(Parsing, FollowsTheStatedPrecedence) {
  const std::vector<std::pair<std::string, double>> cases{
      {"-2^2", -4},           {"2^3^2", 512},     {"2**-1", 0.5},
      {"1/2", 0.5},           {"2 - 3 - 4", -5},  {"1 + 2 * 3 < 8", 1},
      {"!0 + 1", 2},          {"1 || 0 && 0", 1}, {"if(3 >= 4, 1, 2)", 2},
      {"mod(-1, 3)", 2},      {"mod(1, -3)", -2}, {".5e1 + 1.", 6},
      {"4^0.5", 2},           {"(-2)^3", -8},     {"size(X)", 15},
      {"mean(t)", 2.2},       {"X[4, 0]", 13},    {"X[1][2]", 6},
      {"t[size(t) - 2]", 3.5}};
  for (const auto& [code, expected] : cases) EXPECT_DOUBLE_EQ(value(code).at(0), expected) << code;
}

TEST(Parsing, IndexesAsNumPyDoes) {
  EXPECT_THAT(value("t[1:] - t[:-1]"), ElementsAre(0.5, 1, 1.5, 0.5));
  EXPECT_THAT(value("t[::-2]"), ElementsAre(4, 2, 0.5));
  EXPECT_THAT(value("t[group]"), ElementsAre(2, 0.5, 1, 1, 2));
  EXPECT_THAT(value("X[:, 1]"), ElementsAre(2, 5, 8, 11, 14));
  EXPECT_THAT(value("X[group + 2, group]"), ElementsAre(15, 7, 11, 11, 15));
  EXPECT_THAT(value("X @ t[:3]"), ElementsAre(8.5, 19, 29.5, 40, 50.5));
  EXPECT_THAT(value("-2 * S @ t[:3]"), ElementsAre(-2, 0, -6, -17, 1));
}

TEST(Parsing, ErrorsNameThePlaceAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1 + gruop", "deck.toml:4:14: unknown name 'gruop'; did you mean 'group'?"},
      {"1 +\n  exq(a)", "deck.toml:5:3: unknown function 'exq'; did you mean 'exp'?"},
      {"t + v", "4:12: '+' cannot combine length 5 with length 3"},
      {"v[group + 1]", "4:11: index 3 (element 0 of the indices) is outside 0 to 2"},
      {"v[group - 1]", "index -1 (element 1 of the indices)"},
      {"v[t]", "is not a whole number"},
      {"t[a]", "only on constants and data"},
      {"normal_lpdf(t, 0)", "normal_lpdf(y, mu, sigma) takes 3 arguments, not 2"},
      {"normal_lpdf(t, v, 1)", "unequal shapes"},
      {"digamma(a)", "unknown function"},
      {"0 < a < 1", "4:16: comparisons do not chain"},
      {"2 a", "4:12: expected an operator"},
      {"(a", "expected ')', but the formula ends"},
      {"a = 1", "compare with '=='"},
      {"X @ t", "'@' needs a matrix and a vector"},
      {"1e999", "beyond the range"},
      {std::string(5000, '(') + "1", "nests more than 200 deep"}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { Workbench().read(bad.first); }, ThrowsMessage<InputError>(HasSubstr(bad.second)));
  }
}

TEST(Parsing, NamedFormulasExpandOnceAndCyclesAreRefused) {
  Workbench bench;
  bench.scope.define("f0", text("a * t"));
  for (int k = 1; k <= 60; ++k)
    bench.scope.define(fmt::format("f{}", k), text(fmt::format("f{0} + f{0}", k - 1)));
  EXPECT_EQ(bench.at(bench.read("sum(f60)"), std::vector{1.0, 0.0, 0.0, 0.0, 0.0}.data())[0], 11 * 0x1p60);
  bench.scope.define("f0", text("f2"));
  EXPECT_THAT([&] { bench.read("f3"); }, ThrowsMessage<InputError>(HasSubstr("f2 -> f1 -> f0 -> f2")));
}

TEST(Emitting, TheCodeDependsOnStructureAlone) {
  Workbench other;
  other.add_data("t", {7}, {1, 2, 3, 4, 5, 6, 7});
  EXPECT_EQ(Workbench().code("sum(normal_lpdf(t, 0 + 1 * a, 1)) + sum((b * t)[1:]) * 5"),
            other.code("sum(normal_lpdf(t, 2.5 + 7 * a, 0.1)) + sum((b * t)[1:]) * 3"));
}

TEST(Emitting, SharesPartsAndHoistsScalars) {
  const std::string code = Workbench().code("sum(sin(a * t) * cos(b) + sin(a * t)^2 * log(t))");
  EXPECT_EQ(code.find("_sin("), code.rfind("_sin("));
  EXPECT_EQ(code.find("for ("), code.rfind("for ("));
  EXPECT_GT(code.find("_cos("), code.find("\n  }"));
  EXPECT_EQ(code.find("_log("), std::string::npos);
}

TEST(Derivatives, AgreeWithCentralDifferences) {
  std::vector<std::string> formulas = array_formulas();
  const std::vector<std::string> arguments{"a", "b", "(1 + v[0])", "v[1]"};
  const auto add_call = [&](std::string_view name, std::size_t arity) {
    std::string list = name.ends_with("lpmf") ? "1" : arguments[0];
    for (std::size_t k = 1; k < arity; ++k)
      list += ", " + (name == "binomial_lpmf" && k == 1 ? "4" : arguments[k]);
    formulas.push_back(fmt::format("{}({})", name, list));
  };
  for (const Primitive& entry : primitives()) {
    if (is_name(entry.name)) add_call(entry.name, entry.arity);
  }
  for (const LibraryFunction& function : library()) add_call(function.name, function.parameters.size());
  formulas.insert(formulas.end(), {"a^b / v[2]", "lgamma(a - 3)", "von_mises_lpdf(a, b, 40 * v[0])",
                                   "binomial_lpmf(1, 4, a)"});

  std::vector<double> points = random_points(8);
  for (const std::string& formula : formulas) {
    Workbench bench;
    const Expr f = bench.read(formula);
    const std::vector<Expr> slopes = gradient(f, bench.inputs);
    for (double* point = points.data(); point < points.data() + points.size(); point += 5) {
      if (!std::isfinite(bench.at(f, point)[0])) continue;
      for (int k = 0; k < 5; ++k) {
        const double h = 1e-6;
        point[k] += h;
        const double above = bench.at(f, point)[0];
        point[k] -= 2 * h;
        const double difference = (above - bench.at(f, point)[0]) / (2 * h);
        point[k] += h;
        EXPECT_NEAR(bench.at(slopes[std::min(k, 2)], point)[std::max(k - 2, 0)], difference,
                    1e-6 * (1 + std::abs(difference)))
            << formula << ", input " << k;
      }
    }
  }
}

std::string random_formula(std::mt19937& random, int depth) {
  const std::vector<std::string_view> leaves{"a", "b", "v[1]", "0.75", "sum(a * t)"};
  const std::vector<std::string_view> forms{"({} + {})",
                                            "({} - {})",
                                            "({} * {})",
                                            "({} / (1 + {}^2))",
                                            "sin({} - {})",
                                            "min({}, {})",
                                            "if({} < 0.5 || !b, {}, 2)",
                                            "atan2({}, 1 + abs({}))"};
  if (depth == 0) return std::string(leaves[random() % leaves.size()]);
  const std::string left = random_formula(random, depth - 1);
  const std::string right = random_formula(random, depth - 1);
  return fmt::format(fmt::runtime(forms[random() % forms.size()]), left, right);
}

TEST(Emitting, TheDeviceAgreesWithTheHostOnValuesAndGradients) {
  std::vector<std::string> formulas = array_formulas();
  std::mt19937 random(11);
  for (int i = 0; i < 6; ++i) formulas.push_back(random_formula(random, 3));
  Workbench bench;
  PointFunction function{"f", bench.inputs};
  for (const std::string& formula : formulas) {
    function.outputs.push_back(bench.read(formula));
    for (const Expr slope : gradient(function.outputs.back(), bench.inputs))
      function.outputs.push_back(slope);
  }
  const std::vector<double> points = random_points(16);
  for (const int lanes : {1, 4}) {
    const std::vector<double> results = on_device(function, points, lanes);
    auto result = results.begin();
    for (std::size_t i = 0; i < points.size(); i += 5) {
      for (const Expr output : function.outputs) {
        for (const double expected : bench.at(output, &points[i]))
          ASSERT_NEAR(*result++, expected, 1e-11 * (1 + std::abs(expected)));
      }
    }
  }
}

TEST(Emitting, ElementaryFunctionsAreWithinThreeUlpEverywhere) {
  std::vector<double> points{0,     -1,  1,    INFINITY, -INFINITY, NAN,  5e-324, 1e-310,
                             709.7, 710, -745, -800,     1e14,      M_PI, M_PI_2, -2};
  std::mt19937_64 random(3);
  for (int i = 0; i < 64'000; ++i) {
    points.push_back(
        std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random), i % 2 == 0 ? i % 46 : -(i % 60)));
  }
  Workbench bench;
  PointFunction function{"f", {bench.inputs[0]}};
  for (const char* code : {"exp(a)", "log(a)", "log1p(a)", "sin(a)", "cos(a)"})
    function.outputs.push_back(bench.read(code));
  const std::vector<double> results = on_device(function, points, 8);
  for (std::size_t k = 0; k < 5; ++k) {
    const std::vector<double> expected = evaluate(function.outputs[k], {{bench.inputs[0], points}});
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double got = results[5 * i + k];
      if (got == expected[i] || (std::isnan(got) && std::isnan(expected[i]))) continue;
      ASSERT_NEAR(got, expected[i], 3 * std::abs(std::nextafter(expected[i], INFINITY) - expected[i]))
          << k << " at " << points[i];
    }
  }
}

}  // namespace
}  // namespace fieldwalk::formula
