#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "frameworks/formula/graph.hpp"

namespace fieldwalk::formula {

/// A function that is written in the formula language, so that the host, the device and derivatives all
/// follow from one definition.
struct LibraryFunction {
  std::string name;
  std::vector<std::string> parameters;
  std::string body;
};

/// The library functions that users may call.
const std::vector<LibraryFunction>& library();

/// Whether users may call this primitive, reduction or library function.
bool is_function(std::string_view name);
std::vector<std::string> function_names();

/// Applies one of those, or one of the library's helpers.
Expr call(std::string_view name, const std::vector<Expr>& arguments);

void check_argument_count(std::string_view function, std::size_t wanted, std::size_t given);

}  // namespace fieldwalk::formula
