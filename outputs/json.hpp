#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fieldwalk::outputs {

/// A JSON value whose objects keep their order: `json["probes"]["edge"] = 18.25`. A number that is not
/// finite is written as null. It spares every user of a summary the weight of the JSON library's header.
class Json {
 public:
  Json() = default;
  Json(bool value) : kind_(Kind::Boolean), integer_(value ? 1 : 0) {}
  template <std::integral T>
  Json(T value) : kind_(Kind::Integer), integer_(static_cast<std::int64_t>(value)) {}
  Json(double value) : kind_(Kind::Real), real_(value) {}
  Json(std::string value) : kind_(Kind::Text), text_(std::move(value)) {}
  Json(const char* value) : Json(std::string(value)) {}
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  template <class T>
  Json(const std::vector<T>& values) : kind_(Kind::List), items_(values.begin(), values.end()) {}
  static Json object();
  static Json list();

  static Json parse(std::string_view text);
  /// On one line, or indented.
  std::string dump(bool indented = false) const;

  /// The member of that name, added as null if it is new. A null becomes an object.
  Json& operator[](std::string_view key);
  /// The member of that name, or null.
  const Json& operator[](std::string_view key) const;
  /// Adds to a list. A null becomes a list.
  void push_back(Json item);

  bool is_null() const { return kind_ == Kind::Null; }
  bool is_real() const { return kind_ == Kind::Real; }
  /// NaN unless this is a number.
  double number() const;
  std::int64_t integer() const { return integer_; }
  const std::string& text() const { return text_; }
  /// A list's elements, or an object's members in the order of `keys()`.
  const std::vector<Json>& items() const { return items_; }
  const std::vector<std::string>& keys() const { return keys_; }

 private:
  friend struct JsonCodec;
  enum class Kind { Null, Boolean, Integer, Real, Text, List, Object };

  Kind kind_ = Kind::Null;
  std::int64_t integer_ = 0;
  double real_ = 0;
  std::string text_;
  std::vector<std::string> keys_;
  std::vector<Json> items_;
};

}  // namespace fieldwalk::outputs
