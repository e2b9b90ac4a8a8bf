#include "frameworks/formula/tokens.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "frameworks/formula/scope.hpp"

namespace fieldwalk::formula {
namespace {

constexpr std::array<std::string_view, 22> symbols{"**", "<=", ">=", "==", "!=", "&&", "||", "+",
                                                   "-",  "*",  "/",  "^",  "@",  "<",  ">",  "!",
                                                   "(",  ")",  "[",  "]",  ",",  ":"};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_name_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
         is_digit(letter);
}

Token token_at(const Text& text, std::size_t offset) {
  const std::string_view rest = std::string_view(text.code).substr(offset);
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    double value = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
    if (error != std::errc()) throw InputError(text.at(offset), "this number is beyond the range of float64");
    return {Token::Type::Number, {rest.data(), end}, offset, value};
  }
  if (is_name_letter(rest[0])) {
    return {Token::Type::Name, {rest.begin(), std::ranges::find_if_not(rest, is_name_letter)}, offset};
  }
  for (const std::string_view symbol : symbols) {
    if (rest.starts_with(symbol)) return {Token::Type::Symbol, symbol, offset};
  }
  const std::string_view stray(rest.begin(), std::find_if(rest.begin() + 1, rest.end(),
                                                          [](char byte) { return (byte & 0xC0) != 0x80; }));
  const std::string_view hint = stray == "="       ? "; compare with '=='"
                                : stray == "%"     ? "; use mod(a, b)"
                                : stray == "."     ? "; functions have no prefix such as 'np.'"
                                : stray.size() > 1 ? "; formulas are written in ASCII"
                                                   : "";
  throw InputError(text.at(offset), fmt::format("unexpected character '{}'{}", stray, hint));
}

}  // namespace

bool is_name(std::string_view word) {
  return !word.empty() && !is_digit(word[0]) && std::ranges::all_of(word, is_name_letter);
}

std::vector<Token> tokenize(const Text& text) {
  std::vector<Token> tokens;
  for (std::size_t offset = 0;
       (offset = text.code.find_first_not_of(" \t\r\n", offset)) != std::string::npos;) {
    tokens.push_back(token_at(text, offset));
    offset += tokens.back().spelling.size();
  }
  tokens.push_back({Token::Type::End, "", text.code.size()});
  return tokens;
}

}  // namespace fieldwalk::formula
