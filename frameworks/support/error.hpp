#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace fieldwalk {

/// A place in a user's file. Lines and columns count from 1; 0 means unknown.
struct Location {
  std::string file;
  int line = 0;
  int column = 0;

  /// "file:line:column", without the parts that are unknown.
  std::string to_string() const;
};

/// A fault in what the user gave: a deck, a data file, an option. The program exits with status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  InputError(const Location& where, std::string_view cause);
};

/// "; did you mean 'x'?" for the candidate nearest to a misspelt word, or "" when none is near.
std::string suggestion(std::string_view word, std::span<const std::string> candidates);

}  // namespace fieldwalk
