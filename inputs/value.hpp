#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "frameworks/support/error.hpp"

namespace fieldwalk::inputs {

/// A line and a column, from 1; 0 when the value came from no file.
struct Position {
  int line = 0;
  int column = 0;
};

/// A deck as plain data: a tree whose tables keep the order in which they were written.
struct Value {
  struct List {};
  struct Table {};

  std::variant<Table, List, bool, std::int64_t, double, std::string> content;
  std::vector<Value> items;  ///< Of a table or a list.
  std::string key;           ///< This value's name in its table.

  std::string source;  ///< The file, or the option, that it came from.
  Position position;
  Position key_position;
  std::vector<Position> text_positions;  ///< Of each byte of a text, and of its end.

  template <class T>
  bool is() const {
    return std::holds_alternative<T>(content);
  }
  /// A table's member, or null.
  const Value* find(std::string_view name) const;
  /// Replaces the table's member of that name where it stands, or adds it at the end.
  Value& set(std::string_view name, Value value);
};

/// Throws InputError with the position of a fault. A byte-order mark and CRLF line ends are accepted.
Value parse_toml(std::string_view text, const std::string& file_name);
std::string to_toml(const Value& table);
/// What follows the `=`.
std::string to_toml_value(const Value& value);

/// The parts of "filters[1].rise" or "filters.1.rise".
std::vector<std::string> split_key(std::string_view key);
/// Applies "KEY=VALUE", where VALUE is a TOML value, or else text.
void assign(Value& table, std::string_view assignment);

}  // namespace fieldwalk::inputs
