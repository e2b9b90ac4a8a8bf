#include "inputs/keys.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frameworks/io/binary_file.hpp"
#include "inputs/deck.hpp"
#include "inputs/names.hpp"

namespace fieldwalk::inputs {
namespace {

std::string listed(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : ", ") + word;
  return text;
}

std::string kind_of(const Value& value) {
  if (value.is<Value::Table>()) return "a table";
  if (value.is<Value::List>()) return "a list";
  if (value.is<std::string>()) return "text";
  return value.is<bool>() ? "true or false" : "a number";
}

}  // namespace

void Key::check(const Entry& entry, double number) const {
  if (std::isinf(number) && !may_be_infinite_) entry.fail("must be finite");
  if (lower_ && (lower_->inclusive ? number < lower_->value : number <= lower_->value)) {
    entry.fail(fmt::format("must be {} {}, not {}", lower_->inclusive ? "at least" : "above", lower_->value,
                           number));
  }
  if (upper_ && (upper_->inclusive ? number > upper_->value : number >= upper_->value)) {
    entry.fail(
        fmt::format("must be {} {}, not {}", upper_->inclusive ? "at most" : "below", upper_->value, number));
  }
}

Key& Keys::add_key(std::string_view name, std::string_view help, std::optional<Value> fallback) {
  Key& key = keys_.emplace_back();
  key.name_ = name;
  key.help_ = help;
  key.default_ = std::move(fallback);
  return key;
}

void Keys::read(const Entry& table) const {
  if (place_ != nullptr) *place_ = table;
  const auto shorthand =
      std::find_if(keys_.begin(), keys_.end(), [](const Key& key) { return key.shorthand_; });
  const bool is_short = table && !table.is_table() && shorthand != keys_.end();
  if (is_short) {
    if (Value* resolved = table.resolved(); resolved != nullptr && !resolved->is<Value::Table>()) {
      *resolved = {.key = resolved->key};
      resolved->set(shorthand->name_, table.value());
    }
  } else {
    std::vector<std::string> names;
    for (const Key& key : keys_) names.push_back(key.name_);
    refuse_unknown(table, names);
  }
  for (const Key& key : keys_) {
    const Entry entry = !is_short        ? table[key.name_]
                        : key.shorthand_ ? table
                                         : table.child(nullptr, key.name_, false);
    if (!entry && key.required_) entry.fail(fmt::format("this key is required ({})", key.help_));
    if (entry || key.reads_absent_) {
      key.assign_(entry, key);
    } else if (key.default_) {
      entry.fill(*key.default_);
    }
  }
}

std::size_t Keys::choose(const Entry& entry, const std::vector<std::string>& words) {
  if (!entry) entry.fail("this key is required; it is one of " + listed(words));
  if (!entry.is_text()) expected(entry, "one of " + listed(words));
  const auto word = entry.as<std::string>();
  const auto found = std::find(words.begin(), words.end(), word);
  if (found == words.end()) {
    entry.fail(fmt::format("'{}' is not one of {}{}", word, listed(words), suggestion(word, words)));
  }
  return found - words.begin();
}

void Keys::refuse_unknown(const Entry& table, const std::vector<std::string>& names) {
  expect_table(table);
  for (const Entry& member : table.items()) {
    if (std::find(names.begin(), names.end(), member.key()) != names.end()) continue;
    std::string hint = suggestion(member.key(), names);
    const std::vector<std::string>& common = Deck::common_keys();
    if (std::find(common.begin(), common.end(), member.key()) != common.end()) {
      hint = "; it belongs at the top of the deck, before the first [table]";
    }
    throw InputError(member.key_where(),
                     fmt::format("unknown key '{}'{}{}", member.key(),
                                 table.path().empty() ? "" : " in [" + table.path() + "]",
                                 hint.empty() ? "; the keys here are " + listed(names) : hint));
  }
}

void Keys::expected(const Entry& entry, const std::string& what) {
  entry.fail(fmt::format("expected {}, not {}", what, kind_of(entry.value())));
}

void Keys::expect_table(const Entry& entry) {
  if (entry && !entry.is_table()) expected(entry, "a table");
}

void Keys::read_into(const Entry& entry, bool& target) {
  if (!entry.holds<bool>()) expected(entry, "true or false");
  target = std::get<bool>(entry.value().content);
}

void Keys::read_into(const Entry& entry, std::string& target) {
  if (!entry.is_text()) expected(entry, "text in quotes");
  target = std::get<std::string>(entry.value().content);
}

void Keys::expect_formula(const Entry& entry) {
  if (!entry.is_text() && !entry.holds<double>() && !entry.holds<std::int64_t>()) {
    expected(entry, "a number or a formula");
  }
}

void Keys::read_into(const Entry& entry, formula::Text& target) {
  expect_formula(entry);
  const Value& value = entry.value();
  if (entry.holds<double>() && std::isnan(std::get<double>(value.content))) entry.fail("is not a number");
  target = {entry.is_text() ? std::get<std::string>(value.content) : to_toml_value(value)};
  if (value.text_positions.empty()) target.anchors.push_back({0, entry.where()});
  Position next;
  for (std::size_t offset = 0; offset < value.text_positions.size(); ++offset) {
    const auto [line, column] = value.text_positions[offset];
    if (line != next.line || column != next.column)
      target.anchors.push_back({offset, {value.source, line, column}});
    next = {line, column + 1};
  }
}

std::vector<double> Keys::numbers(const Entry& entry) {
  expect_formula(entry);
  const io::Array array = entry.deck().names_->evaluate(entry);
  if (array.shape().size() > 1)
    entry.fail("the formula gives an array of shape " + io::to_string(array.shape()));
  std::vector<double> values = array.values();
  if (std::any_of(values.begin(), values.end(), [](double v) { return std::isnan(v); }))
    entry.fail("is not a number");
  return values;
}

void Keys::read_into(const Entry& entry, double& target) {
  const std::vector<double> values = numbers(entry);
  if (values.size() != 1)
    entry.fail(fmt::format("expected one number, but the formula gives {}", values.size()));
  target = values[0];
}

std::int64_t Keys::whole(const Entry& entry, double number, double least, double most) {
  const bool exact = entry.holds<std::int64_t>();
  // Allows for the rounding of a formula such as "0.3 / 0.1".
  const double nearest = std::round(number);
  if (!(std::abs(number - nearest) <= 1e-15 * std::abs(nearest))) {
    entry.fail(fmt::format("expected a whole number, not {}", number));
  }
  if (nearest < least) entry.fail(least == 0 ? "must not be negative" : "is too small");
  if (nearest > most || (!exact && nearest >= 0x1p63)) entry.fail("is too large");
  return exact ? std::get<std::int64_t>(entry.value().content) : static_cast<std::int64_t>(nearest);
}

void Keys::read_into(const Entry& entry, std::filesystem::path& target) {
  Deck& deck = entry.deck();
  const auto name = entry.as<std::string>();
  target = deck.folder() / name;
  if (std::error_code absent; !std::filesystem::is_regular_file(target, absent)) {
    entry.fail(
        fmt::format("there is no file '{}'{}", target.string(),
                    std::filesystem::path(name).is_relative() ? " (paths are relative to the deck)" : ""));
  }
  if (std::find(deck.files_.begin(), deck.files_.end(), name) == deck.files_.end())
    deck.files_.push_back(name);
}

void Keys::read_into(const Entry& entry, SourceFile& target) {
  const auto path = entry.as<std::filesystem::path>();
  target = {path.string(), io::BinaryFile(path).read_all()};
  if (target.text.starts_with("\xEF\xBB\xBF")) target.text.erase(0, 3);
  entry.deck().sources_.push_back(target);
}

}  // namespace fieldwalk::inputs
