#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "frameworks/formula/graph.hpp"
#include "frameworks/formula/scope.hpp"
#include "frameworks/formula/text.hpp"

namespace fieldwalk::formula {

/// Reads a user's formula, checking its names, shapes and indices. Errors carry file, line and column.
Expr parse(Graph& graph, const Text& text, const Scope& scope);

/// A formula that is one call, such as "normal(0, sigma)".
struct Call {
  std::string name;
  std::vector<Expr> arguments;
};
Call parse_call(Graph& graph, const Text& text, const Scope& scope);

using Names = std::map<std::string, Expr, std::less<>>;

/// Reads one of fieldwalk's own formulas, whose numbers are literals. It may call the library's helpers and
/// begin with definitions: "h = b / 2; a + h * h".
Expr expand(Graph& graph, std::string_view code, Names names);

}  // namespace fieldwalk::formula
