#pragma once

#include <optional>
#include <string_view>

namespace fieldwalk::io {

/// A number as tables write it: with a decimal point or comma, and an E or Fortran exponent.
struct CellNumber {
  double value;
  char mark;            ///< '.', ',' or 0 for none.
  bool may_be_grouped;  ///< The mark could also separate thousands, as in 1,234.
};

std::optional<CellNumber> parse_number(std::string_view cell);

/// Empty, or one of the words that programs write for "no value", such as NA.
bool is_missing(std::string_view cell);

/// Like "(ms)", "kg/m^3" or "Volt".
bool is_unit(std::string_view cell);

}  // namespace fieldwalk::io
