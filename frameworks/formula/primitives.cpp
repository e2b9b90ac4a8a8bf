#include "frameworks/formula/primitives.hpp"

#include <algorithm>
#include <cmath>

namespace fieldwalk::formula {
namespace {

#define HOST(value)                                                                               \
  []([[maybe_unused]] double a, [[maybe_unused]] double b, [[maybe_unused]] double c) -> double { \
    return value;                                                                                 \
  }

// clang-format off
constexpr auto primitive_table = std::to_array<Primitive>({
  {Op::Add,       "+",      2, HOST(a + b),             "{0} + {1}",         {"1", "1"}},
  {Op::Subtract,  "-",      2, HOST(a - b),             "{0} - {1}",         {"1", "-1"}},
  {Op::Multiply,  "*",      2, HOST(a * b),             "{0} * {1}",         {"b", "a"}},
  {Op::Divide,    "/",      2, HOST(a / b),             "{0} / {1}",         {"1 / b", "-r / b"}},
  {Op::Negate,    "-",      1, HOST(-a),                "-{0}",              {"-1"}},
  {Op::Power,     "^",      2, HOST(std::pow(a, b)),    "pow({0}, {1})",     {"b * a^(b - 1)", "xlogy(r, a)"}},
  {Op::Less,      "<",      2, HOST(a < b),             "TRUTH({T}, {0} < {1})"},
  {Op::LessEqual, "<=",     2, HOST(a <= b),            "TRUTH({T}, {0} <= {1})"},
  {Op::Equal,     "==",     2, HOST(a == b),            "TRUTH({T}, {0} == {1})"},
  {Op::NotEqual,  "!=",     2, HOST(a != b),            "TRUTH({T}, {0} != {1})"},
  {Op::And,       "&&",     2, HOST(a != 0 && b != 0),  "TRUTH({T}, ({0} != 0) & ({1} != 0))"},
  {Op::Or,        "||",     2, HOST(a != 0 || b != 0),  "TRUTH({T}, ({0} != 0) | ({1} != 0))"},
  {Op::Not,       "!",      1, HOST(a == 0),            "TRUTH({T}, {0} == 0)"},
  {Op::If,        "if",     3, HOST(a != 0 ? b : c),    "{0} != 0 ? {1} : {2}", {"", "if(a, 1, 0)", "if(a, 0, 1)"}},
  {Op::Exp,       "exp",    1, HOST(std::exp(a)),       "{T}_exp({0})",      {"r"}},
  {Op::Log,       "log",    1, HOST(std::log(a)),       "{T}_log({0})",      {"1 / a"}},
  {Op::Log10,     "log10",  1, HOST(std::log10(a)),     "log10({0})",        {"1 / (a * log(10))"}},
  {Op::Log1p,     "log1p",  1, HOST(std::log1p(a)),     "{T}_log1p({0})",    {"1 / (1 + a)"}},
  {Op::Expm1,     "expm1",  1, HOST(std::expm1(a)),     "expm1({0})",        {"exp(a)"}},
  {Op::Sqrt,      "sqrt",   1, HOST(std::sqrt(a)),      "sqrt({0})",         {"0.5 / r"}},
  {Op::Abs,       "abs",    1, HOST(std::abs(a)),       "fabs({0})",         {"sign(a)"}},
  {Op::Sign,      "sign",   1, HOST(a > 0 ? 1 : a < 0 ? -1 : a), "{0} > 0 ? ({T})(1) : {0} < 0 ? ({T})(-1) : {0}"},
  {Op::Floor,     "floor",  1, HOST(std::floor(a)),     "floor({0})"},
  {Op::Ceil,      "ceil",   1, HOST(std::ceil(a)),      "ceil({0})"},
  {Op::Min,       "min",    2, HOST(a < b || a != a ? a : b), "({0} < {1}) | ({0} != {0}) ? {0} : {1}",
                                                                             {"step(b, a)", "step(a, b)"}},
  {Op::Max,       "max",    2, HOST(a > b || a != a ? a : b), "({0} > {1}) | ({0} != {0}) ? {0} : {1}",
                                                                             {"step(a, b)", "step(b, a)"}},
  {Op::Hypot,     "hypot",  2, HOST(std::hypot(a, b)),  "hypot({0}, {1})",   {"a / r", "b / r"}},
  {Op::Sin,       "sin",    1, HOST(std::sin(a)),       "{T}_sin({0})",      {"cos(a)"}},
  {Op::Cos,       "cos",    1, HOST(std::cos(a)),       "{T}_cos({0})",      {"-sin(a)"}},
  {Op::Tan,       "tan",    1, HOST(std::tan(a)),       "tan({0})",          {"1 + r^2"}},
  {Op::Asin,      "asin",   1, HOST(std::asin(a)),      "asin({0})",         {"1 / sqrt(1 - a^2)"}},
  {Op::Acos,      "acos",   1, HOST(std::acos(a)),      "acos({0})",         {"-1 / sqrt(1 - a^2)"}},
  {Op::Atan,      "atan",   1, HOST(std::atan(a)),      "atan({0})",         {"1 / (1 + a^2)"}},
  {Op::Atan2,     "atan2",  2, HOST(std::atan2(a, b)),  "atan2({0}, {1})",   {"b / (a^2 + b^2)", "-a / (a^2 + b^2)"}},
  {Op::Sinh,      "sinh",   1, HOST(std::sinh(a)),      "sinh({0})",         {"cosh(a)"}},
  {Op::Cosh,      "cosh",   1, HOST(std::cosh(a)),      "cosh({0})",         {"sinh(a)"}},
  {Op::Tanh,      "tanh",   1, HOST(std::tanh(a)),      "tanh({0})",         {"1 - r^2"}},
  {Op::Erf,       "erf",    1, HOST(std::erf(a)),       "erf({0})",          {"2 / sqrt(pi) * exp(-a^2)"}},
  {Op::Erfc,      "erfc",   1, HOST(std::erfc(a)),      "erfc({0})",         {"-2 / sqrt(pi) * exp(-a^2)"}},
  {Op::Lgamma,    "lgamma", 1, HOST(std::lgamma(a)),    "lgamma({0})",       {"digamma(a)"}},
});
// clang-format on

#undef HOST

static_assert(std::ranges::is_sorted(primitive_table, {}, &Primitive::op) &&
              primitive_table.size() == static_cast<std::size_t>(Op::Lgamma) + 1);

}  // namespace

std::span<const Primitive> primitives() { return primitive_table; }

}  // namespace fieldwalk::formula
