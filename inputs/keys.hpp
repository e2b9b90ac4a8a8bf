#pragma once

#include <concepts>
#include <deque>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "frameworks/formula/text.hpp"
#include "inputs/entry.hpp"

/// A component declares each of its keys once, by binding it to the member that takes its value:
///
///   struct Settings {
///     std::optional<std::size_t> steps;
///     double stretch_scale = 2;
///     Method method = Method::Auto;
///
///     void declare(inputs::Keys& keys) {
///       keys.add("steps", steps, "Steps after burn-in").at_least(1);
///       keys.add("stretch_scale", stretch_scale, "The stretch move's a").above(1);
///       keys.choice("method", method, {"auto", "exponential", "implicit"}, "The time stepper");
///     }
///   };
///   const auto settings = deck["mcmc"].as<Settings>();
///
/// That refuses unknown keys with a suggestion, checks types and ranges, and writes the defaults, which are
/// the members' initial values, into the result's /deck. An absent table reads as an empty one.
///
/// | Member                | The deck gives                                                              |
/// |-----------------------|-----------------------------------------------------------------------------|
/// | integers, double      | a number, or a formula of constants and data                                |
/// | bool, std::string     | itself                                                                      |
/// | formula::Text         | a formula or a number, with its exact place in the deck                     |
/// | std::filesystem::path | an existing file, relative to the deck; it is recorded among the inputs     |
/// | SourceFile            | the same, read, and stored in the result                                    |
/// | std::optional<T>      | a T, or nothing                                                             |
/// | std::vector<T>        | a list of T, or one T alone; for numbers also a formula that gives a vector |
/// | Named<T>              | a table of T under the user's names, in the deck's order                    |
/// | a struct with declare | a table                                                                     |
/// | Entry                 | anything or nothing, for the component to look at itself                    |
namespace fieldwalk::inputs {

template <class T>
struct NamedItem {
  std::string name;
  T value;
  Entry entry;
};
template <class T>
struct Named : std::vector<NamedItem<T>> {};

/// A text file that is part of the model, such as OpenCL C.
struct SourceFile {
  std::string name;  ///< As messages should show it.
  std::string text;
};

class Keys;
template <class T>
concept Declared = requires(T settings, Keys& keys) {
  settings.declare(keys);
};

/// One declared key. Limits apply to a number, or to each number of a list.
class Key {
 public:
  Key& required() { return set(required_, true); }
  Key& at_least(double limit) { return set(lower_, Limit{limit, true}); }
  Key& above(double limit) { return set(lower_, Limit{limit, false}); }
  Key& at_most(double limit) { return set(upper_, Limit{limit, true}); }
  Key& below(double limit) { return set(upper_, Limit{limit, false}); }
  Key& may_be_infinite() { return set(may_be_infinite_, true); }
  /// A value given in place of the whole table stands for this key: "..." for { prior = "..." }.
  Key& shorthand() { return set(shorthand_, true); }

 private:
  friend class Keys;
  struct Limit {
    double value;
    bool inclusive;
  };
  template <class Member, class T>
  Key& set(Member& member, T value) {
    member = value;
    return *this;
  }
  void check(const Entry& entry, double number) const;

  std::string name_, help_;
  std::function<void(const Entry&, const Key&)> assign_;
  std::optional<Value> default_;
  std::optional<Limit> lower_, upper_;
  bool required_ = false, may_be_infinite_ = false, shorthand_ = false;
  bool reads_absent_ = false;
};

class Keys {
 public:
  template <class T>
  Key& add(std::string_view name, T& target, std::string_view help) {
    Key& key = add_key(name, help, default_of(target));
    key.reads_absent_ = Declared<T> || std::same_as<T, Entry>;
    key.assign_ = [&target](const Entry& entry, const Key& rules) {
      read_into(entry, target);
      check(entry, rules, target);
    };
    return key;
  }
  /// One of some words, for an enum whose values 0, 1, ... they name.
  template <class Enum>
  Key& choice(std::string_view name, Enum& target, const std::vector<std::string>& words,
              std::string_view help) {
    Key& key = add_key(name, help, Value{words.at(static_cast<std::size_t>(target))});
    key.assign_ = [&target, words](const Entry& entry, const Key& /*rules*/) {
      target = static_cast<Enum>(choose(entry, words));
    };
    return key;
  }
  /// Hands over the table's own entry, for faults that show later.
  void place(Entry& target) { place_ = &target; }

  /// Fills the members. `as` calls it; so may a component whose keys are known only at run time.
  void read(const Entry& table) const;
  /// The position of an entry's text among some words, or a failure that lists them.
  static std::size_t choose(const Entry& entry, const std::vector<std::string>& words);
  /// Fails at the first member of a table that has none of these names.
  static void refuse_unknown(const Entry& table, const std::vector<std::string>& names);

 private:
  friend class Entry;
  Key& add_key(std::string_view name, std::string_view help, std::optional<Value> fallback);

  static void read_into(const Entry& entry, Entry& target) { target = entry; }
  static void read_into(const Entry& entry, bool& target);
  static void read_into(const Entry& entry, double& target);
  static void read_into(const Entry& entry, std::string& target);
  static void read_into(const Entry& entry, formula::Text& target);
  static void read_into(const Entry& entry, std::filesystem::path& target);
  static void read_into(const Entry& entry, SourceFile& target);
  static std::vector<double> numbers(const Entry& entry);
  static std::int64_t whole(const Entry& entry, double number, double least, double most);
  [[noreturn]] static void expected(const Entry& entry, const std::string& what);
  static void expect_formula(const Entry& entry);
  static void expect_table(const Entry& entry);

  template <class T>
  static T converted(const Entry& entry, double number) {
    if constexpr (std::integral<T>) {
      return static_cast<T>(whole(entry, number, static_cast<double>(std::numeric_limits<T>::min()),
                                  static_cast<double>(std::numeric_limits<T>::max())));
    }
    return static_cast<T>(number);
  }
  template <std::integral T>
  static void read_into(const Entry& entry, T& target) {
    target = converted<T>(entry, entry.as<double>());
  }
  template <class T>
  static void read_into(const Entry& entry, std::optional<T>& target) {
    if (entry) read_into(entry, target.emplace());
  }
  template <class T>
  static void read_into(const Entry& entry, std::vector<T>& target) {
    target.clear();
    if constexpr (std::is_arithmetic_v<T> && !std::same_as<T, bool>) {
      if (entry.is_text()) {
        for (const double number : numbers(entry)) target.push_back(converted<T>(entry, number));
        return;
      }
    }
    for (const Entry& item : entry && !entry.is_list() ? std::vector{entry} : entry.items()) {
      target.push_back(item.as<T>());
    }
  }
  template <class T>
  static void read_into(const Entry& entry, Named<T>& target) {
    expect_table(entry);
    target.clear();
    for (const Entry& item : entry.items()) target.push_back({item.key(), item.as<T>(), item});
  }
  template <Declared T>
  static void read_into(const Entry& entry, T& target) {
    Keys keys;
    target.declare(keys);
    keys.read(entry);
  }

  template <class T>
  static void check(const Entry& entry, const Key& key, const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      key.check(entry, static_cast<double>(value));
    } else if constexpr (requires { value.has_value(); }) {
      if (value) check(entry, key, *value);
    } else if constexpr (requires { value.front().entry, value.front().value; }) {
      for (const auto& item : value) check(item.entry, key, item.value);
    } else if constexpr (requires { value.front(), value.capacity(); } && !std::same_as<T, std::string>) {
      for (const auto& item : value) check(entry, key, item);
    }
  }

  template <class T>
  static std::optional<Value> default_of(const T& value) {
    if constexpr (std::same_as<T, bool> || std::same_as<T, double>) {
      return Value{value};
    } else if constexpr (std::integral<T>) {
      return Value{static_cast<std::int64_t>(value)};
    } else if constexpr (std::same_as<T, std::string>) {
      return value.empty() ? std::nullopt : std::optional(Value{value});
    } else if constexpr (std::same_as<T, formula::Text>) {
      return default_of(value.code);
    } else {
      return std::nullopt;
    }
  }
  template <class T>
  static std::optional<Value> default_of(const std::vector<T>& values) {
    Value list{Value::List{}};
    for (const T& value : values) {
      if (std::optional<Value> item = default_of(value)) list.items.push_back(*item);
    }
    return list.items.empty() ? std::nullopt : std::optional(list);
  }

  std::deque<Key> keys_;
  Entry* place_ = nullptr;
};

template <class T>
T Entry::as() const {
  T value{};
  Keys::read_into(*this, value);
  return value;
}

}  // namespace fieldwalk::inputs
