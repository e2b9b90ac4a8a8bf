#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "frameworks/formula/text.hpp"

namespace fieldwalk::formula {

struct Token {
  enum class Type { Number, Name, Symbol, End };

  Type type;
  std::string_view spelling;  ///< Refers to the Text.
  std::size_t offset;
  double value = 0;
};

/// The tokens of a formula, ending with one of type End. Throws InputError at a stray character.
std::vector<Token> tokenize(const Text& text);

}  // namespace fieldwalk::formula
