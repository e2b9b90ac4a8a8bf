#pragma once

#include <array>
#include <span>
#include <string_view>

namespace fieldwalk::formula {

// clang-format off
enum class Op {
  Add, Subtract, Multiply, Divide, Negate, Power,
  Less, LessEqual, Equal, NotEqual, And, Or, Not, If,
  Exp, Log, Log10, Log1p, Expm1, Sqrt, Abs, Sign, Floor, Ceil, Min, Max, Hypot,
  Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Erf, Erfc, Lgamma,
};
// clang-format on

/// All that the language knows about one elementwise operation.
struct Primitive {
  Op op;
  std::string_view name;  ///< A function's name, or an operator's symbol.
  int arity;
  double (*on_host)(double a, double b, double c);
  std::string_view opencl;                   ///< {0}, {1} and {2} are the operands and {T} their type.
  std::array<std::string_view, 3> partials;  ///< Formulas of the operands a, b, c and the result r; "" is 0.
};

/// In the order of Op.
std::span<const Primitive> primitives();
inline const Primitive& primitive(Op op) { return primitives()[static_cast<int>(op)]; }

}  // namespace fieldwalk::formula
