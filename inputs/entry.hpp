#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "inputs/value.hpp"

namespace fieldwalk::inputs {

class Deck;

/// A place in a deck, which may hold a value or be absent: `deck["mcmc"]["steps"]`. It lasts as long as the
/// deck. Keep one to report a fault that shows only later: `entry.fail("is outside the box")`.
class Entry {
 public:
  Entry() = default;
  /// The whole deck.
  explicit Entry(Deck& deck);

  explicit operator bool() const { return value_ != nullptr; }
  bool is_table() const { return holds<Value::Table>(); }
  bool is_list() const { return holds<Value::List>(); }
  bool is_text() const { return holds<std::string>(); }
  template <class T>
  bool holds() const {
    return value_ != nullptr && value_->is<T>();
  }

  /// A table's member. It is absent if the table is; it fails if this is something else than a table.
  Entry operator[](std::string_view key) const;
  /// A table's members or a list's elements, in the deck's order. None if absent.
  std::vector<Entry> items() const;
  /// Converts and checks, or fails; see inputs/keys.hpp for the types.
  template <class T>
  T as() const;

  /// The last part of the path: "rise".
  const std::string& key() const;
  /// "filters[1].rise"
  const std::string& path() const { return path_; }
  /// Where the value stands or, if it is absent, the table that lacks it.
  Location where() const;
  Location key_where() const;

  /// Throws InputError("deck.toml:12:8: filters[1].rise: CAUSE").
  [[noreturn]] void fail(std::string_view cause) const;
  /// Adds the same kind of message to the run's warnings.
  void warn(std::string_view cause) const;
  /// Shows a value that the solver chose for an absent key in the result's /deck: `entry.fill({walkers})`,
  /// with a bool, std::int64_t, double or std::string. Defaults that `Keys` knows are filled in anyway.
  void fill(Value chosen) const;

  /// Fails if absent.
  const Value& value() const;
  Deck& deck() const { return *deck_; }

 private:
  friend class Keys;
  Entry child(const Value* value, const std::string& part, bool is_index) const;
  std::string describe(std::string_view cause) const;
  /// The same place in the resolved deck, made if need be; null below a value that is no table.
  Value* resolved() const;

  Deck* deck_ = nullptr;
  const Value* value_ = nullptr;
  const Value* nearest_ = nullptr;  ///< The value, or its closest ancestor that is present.
  std::vector<std::string> parts_;
  std::string path_;
};

}  // namespace fieldwalk::inputs
