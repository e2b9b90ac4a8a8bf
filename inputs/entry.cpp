#include "inputs/entry.hpp"

#include <fmt/core.h>

#include "inputs/deck.hpp"

namespace fieldwalk::inputs {

Entry::Entry(Deck& deck) : deck_(&deck), value_(&deck.tree_), nearest_(value_) {}

Entry Entry::child(const Value* value, const std::string& part, bool is_index) const {
  Entry entry = *this;
  entry.value_ = value;
  if (value != nullptr) entry.nearest_ = value;
  entry.parts_.push_back(part);
  entry.path_ += is_index ? "[" + part + "]" : path_.empty() ? part : "." + part;
  return entry;
}

Entry Entry::operator[](std::string_view key) const {
  Keys::expect_table(*this);
  return child(value_ != nullptr ? value_->find(key) : nullptr, std::string(key), false);
}

std::vector<Entry> Entry::items() const {
  if (value_ == nullptr) return {};
  if (!is_table() && !is_list()) Keys::expected(*this, "a table or a list");
  std::vector<Entry> entries;
  for (const Value& item : value_->items) {
    entries.push_back(child(&item, is_list() ? std::to_string(entries.size()) : item.key, is_list()));
  }
  return entries;
}

const std::string& Entry::key() const { return parts_.empty() ? path_ : parts_.back(); }

Location Entry::where() const {
  if (nearest_ == nullptr) return {};
  return {nearest_->source, nearest_->position.line, nearest_->position.column};
}

Location Entry::key_where() const {
  if (value_ == nullptr || value_->key_position.line == 0) return where();
  return {value_->source, value_->key_position.line, value_->key_position.column};
}

std::string Entry::describe(std::string_view cause) const {
  const bool path_shown = path_.empty() || where().file == "--set " + path_;
  return path_shown ? std::string(cause) : fmt::format("{}: {}", path_, cause);
}

void Entry::fail(std::string_view cause) const { throw InputError(where(), describe(cause)); }

void Entry::warn(std::string_view cause) const { deck_->warn(InputError(where(), describe(cause)).what()); }

const Value& Entry::value() const {
  if (value_ == nullptr) fail("this key is required");
  return *value_;
}

Value* Entry::resolved() const {
  Value* place = &deck_->resolved_;
  for (const std::string& part : parts_) {
    if (place->is<Value::List>()) {
      place = &place->items.at(std::stoul(part));
    } else if (!place->is<Value::Table>()) {
      return nullptr;
    } else {
      const Value* member = place->find(part);
      place = member != nullptr ? &place->items[member - place->items.data()] : &place->set(part, {});
    }
  }
  return place;
}

void Entry::fill(Value chosen) const {
  if (Value* place = value_ == nullptr ? resolved() : nullptr) {
    chosen.key = place->key;
    *place = std::move(chosen);
  }
}

}  // namespace fieldwalk::inputs
