#include "inputs/value.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <charconv>
#include <sstream>

namespace fieldwalk::inputs {
namespace {

constexpr int deepest_nesting = 32;

Position position_of(const toml::source_region& region) {
  return {static_cast<int>(region.begin.line), static_cast<int>(region.begin.column)};
}

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

/// Walks through a document, counting columns in characters as toml++ does.
struct Cursor {
  void step(std::size_t characters = 1) {
    for (; characters > 0 && !rest.empty(); --characters) {
      position =
          rest[0] == '\n' ? Position{position.line + 1, 1} : Position{position.line, position.column + 1};
      do {
        rest.remove_prefix(1);
      } while (!rest.empty() && continues_character(rest[0]));
    }
  }

  std::string_view rest;
  Position position;
};

/// Where each byte of `text` stands in the document, given a cursor on the string's opening quote.
std::vector<Position> locate_text(Cursor cursor, std::string_view text) {
  constexpr std::string_view blanks = " \t\n";
  const bool has_escapes = cursor.rest.starts_with('"');
  const bool multi_line = cursor.rest.starts_with(R"(""")") || cursor.rest.starts_with("'''");
  cursor.step(multi_line ? 3 : 1);
  if (multi_line && cursor.rest.starts_with('\n')) cursor.step();
  const auto escaped = [&] {
    return has_escapes && cursor.rest.size() > 1 && cursor.rest[0] == '\\' ? cursor.rest[1] : '\0';
  };
  std::vector<Position> positions;
  for (const char byte : text) {
    if (continues_character(byte)) {
      positions.push_back(positions.back());
      continue;
    }
    while (blanks.find(escaped()) != std::string_view::npos) {
      cursor.step(cursor.rest.find_first_not_of(blanks, 1));
    }
    positions.push_back(cursor.position);
    cursor.step(escaped() == '\0' ? 1 : escaped() == 'u' ? 6 : escaped() == 'U' ? 10 : 2);
  }
  positions.push_back(cursor.position);
  return positions;
}

class TomlDocument {
 public:
  TomlDocument(std::string_view text, std::string name) : name_(std::move(name)) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (text.substr(i, 2) != "\r\n") text_ += text[i];
      if (text[i] == '\n') line_starts_.push_back(text_.size());
    }
  }

  Value parse() {
    refuse_endless_keys();
    try {
      return convert(toml::parse(text_), 0);
    } catch (const toml::parse_error& error) {
      fail(position_of(error.source()), error.description());
    }
  }

 private:
  [[noreturn]] void fail(Position at, std::string_view cause) const {
    throw InputError({name_, at.line, at.column}, cause);
  }

  /// toml++ recurses once for each part of a dotted key, with no limit.
  void refuse_endless_keys() const {
    constexpr int most_dots = 1000;
    Position at{1, 0};
    int dots = 0;
    for (const char letter : text_) {
      if (letter == '\n') ++at.line;
      if (std::string_view("\n,=+*(#").find(letter) != std::string_view::npos) dots = 0;
      if (letter == '.' && ++dots > most_dots) fail_too_deep(at);
    }
  }
  [[noreturn]] void fail_too_deep(Position at) const {
    fail(at, fmt::format("more than {} levels deep", deepest_nesting));
  }

  /// Goes on from the last place asked for, so that a long line of texts takes linear time.
  Cursor cursor_at(Position at) {
    if (at.line != cursor_.position.line || at.column < cursor_.position.column) {
      cursor_ = {std::string_view(text_).substr(line_starts_.at(at.line - 1)), {at.line, 1}};
    }
    cursor_.step(at.column - cursor_.position.column);
    return cursor_;
  }

  Value convert(const toml::node& node, int depth) {
    Value value{.source = name_, .position = depth == 0 ? Position{} : position_of(node.source())};
    if (depth > deepest_nesting) fail_too_deep(value.position);
    if (const toml::table* table = node.as_table()) {
      for (const auto& [key, member] : *table) {
        value.items.push_back(convert(member, depth + 1));
        value.items.back().key = key.str();
        value.items.back().key_position = position_of(key.source());
      }
      std::sort(value.items.begin(), value.items.end(), [](const Value& a, const Value& b) {
        return std::pair(a.key_position.line, a.key_position.column) <
               std::pair(b.key_position.line, b.key_position.column);
      });
    } else if (const toml::array* list = node.as_array()) {
      value.content = Value::List{};
      for (const toml::node& item : *list) value.items.push_back(convert(item, depth + 1));
    } else if (const auto* text = node.as_string()) {
      value.content = text->get();
      value.text_positions = locate_text(cursor_at(value.position), text->get());
    } else if (const auto* integer = node.as_integer()) {
      value.content = integer->get();
    } else if (const auto* real = node.as_floating_point()) {
      value.content = real->get();
    } else if (const auto* boolean = node.as_boolean()) {
      value.content = boolean->get();
    } else {
      fail(value.position, "a deck holds no dates or times; put a formula in quotes");
    }
    return value;
  }

  std::string name_;
  std::string text_;
  std::vector<std::size_t> line_starts_{0};
  Cursor cursor_;
};

template <class Scalar>
std::string toml_scalar(const Scalar& scalar) {
  std::ostringstream text;
  text << toml::toml_formatter(toml::value<Scalar>(scalar), toml::format_flags::allow_unicode_strings);
  return text.str();
}

std::string toml_key(const std::string& key) {
  const auto is_bare = [](unsigned char c) {
    return c < 128 && (std::isalnum(c) != 0 || c == '_' || c == '-');
  };
  return !key.empty() && std::all_of(key.begin(), key.end(), is_bare) ? key : toml_scalar(key);
}

/// toml++ would sort the keys, and print 0.1 with seventeen digits.
std::string toml_inline(const Value& value) {
  if (value.is<std::string>()) return toml_scalar(std::get<std::string>(value.content));
  if (value.is<std::int64_t>()) return std::to_string(std::get<std::int64_t>(value.content));
  if (value.is<bool>()) return std::get<bool>(value.content) ? "true" : "false";
  if (value.is<double>()) {
    const std::string digits = fmt::format("{}", std::get<double>(value.content));
    return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
  }
  std::string text;
  for (const Value& item : value.items) {
    if (!text.empty()) text += ", ";
    if (value.is<Value::Table>()) text += toml_key(item.key) + " = ";
    text += toml_inline(item);
  }
  return value.is<Value::List>() ? "[" + text + "]" : text.empty() ? "{}" : "{ " + text + " }";
}

std::string toml_line(const Value& member) {
  return toml_key(member.key) + " = " + toml_inline(member) + "\n";
}

std::string toml_section(const std::string& header, const Value& table) {
  std::string text = "\n" + header + "\n";
  for (const Value& member : table.items) text += toml_line(member);
  return text;
}

void set_source(Value& value, const std::string& source) {
  value = {value.content, std::move(value.items), value.key, source};
  for (Value& item : value.items) set_source(item, source);
}

Value parse_assigned(std::string_view text) {
  try {
    const Value document = parse_toml(fmt::format("value = {}", text), "");
    if (document.items.size() == 1) return document.items[0];
  } catch (const InputError&) {
    return {std::string(text)};
  }
  return {std::string(text)};
}

}  // namespace

const Value* Value::find(std::string_view name) const {
  if (!is<Table>()) return nullptr;
  const auto found = std::find_if(items.begin(), items.end(), [&](const Value& v) { return v.key == name; });
  return found != items.end() ? &*found : nullptr;
}

Value& Value::set(std::string_view name, Value value) {
  value.key = name;
  const Value* old = find(name);
  return old != nullptr ? items[old - items.data()] = std::move(value) : items.emplace_back(std::move(value));
}

Value parse_toml(std::string_view text, const std::string& file_name) {
  return TomlDocument(text, file_name).parse();
}

std::string to_toml_value(const Value& value) { return toml_inline(value); }

std::string to_toml(const Value& table) {
  const auto is_table = [](const Value& value) { return value.is<Value::Table>(); };
  std::string keys;
  std::string sections;
  for (const Value& member : table.items) {
    if (is_table(member)) {
      if (!member.items.empty()) sections += toml_section("[" + toml_key(member.key) + "]", member);
    } else if (!member.items.empty() && std::all_of(member.items.begin(), member.items.end(), is_table)) {
      for (const Value& item : member.items)
        sections += toml_section("[[" + toml_key(member.key) + "]]", item);
    } else {
      keys += toml_line(member);
    }
  }
  return keys + sections;
}

std::vector<std::string> split_key(std::string_view key) {
  std::vector<std::string> parts(1);
  for (const char letter : key) {
    if (letter == '.' || letter == '[') {
      parts.emplace_back();
    } else if (letter != ']' && letter != ' ') {
      parts.back() += letter;
    }
  }
  return parts;
}

void assign(Value& table, std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  const std::string source = fmt::format("--set {}", assignment.substr(0, equals));
  const std::vector<std::string> path = split_key(assignment.substr(0, equals));
  if (equals == std::string_view::npos || std::count(path.begin(), path.end(), "") > 0 ||
      path.size() > deepest_nesting) {
    throw InputError({source}, "expected KEY=VALUE, such as mcmc.steps=5000");
  }
  Value* place = &table;
  for (const std::string& part : path) {
    if (place->is<Value::List>()) {
      std::size_t index = place->items.size();
      const char* end = std::from_chars(part.data(), part.data() + part.size(), index).ptr;
      if (index >= place->items.size() || end != part.data() + part.size()) {
        throw InputError({source}, fmt::format("'{}' is no index into a list of {}; indices start at 0", part,
                                               place->items.size()));
      }
      place = &place->items[index];
    } else if (!place->is<Value::Table>()) {
      throw InputError({source}, fmt::format("'{}' is not a table, so it has no '{}'", place->key, part));
    } else if (const Value* member = place->find(part)) {
      place = &place->items[member - place->items.data()];
    } else {
      place = &place->set(part, {.source = source});
    }
  }
  Value value = parse_assigned(assignment.substr(equals + 1));
  value.key = place->key;
  set_source(value, source);
  *place = std::move(value);
}

}  // namespace fieldwalk::inputs
