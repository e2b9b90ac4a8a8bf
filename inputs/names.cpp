#include "inputs/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frameworks/formula/evaluate.hpp"
#include "inputs/deck.hpp"

namespace fieldwalk::inputs {
namespace {

/// A [data] entry that names an array in a file.
struct FileDatum {
  std::filesystem::path file;
  Entry column, dataset;
  std::vector<std::string> levels;

  void declare(Keys& keys) {
    keys.add("file", file, "The file; data.file if absent");
    keys.add("column", column, "A header, or a position from 0");
    keys.add("dataset", dataset, "A path in an HDF5 file, or a member of an NPZ or JSON file");
    keys.add("levels", levels, "The texts that stand for 0, 1, ...");
  }

  io::Selection selection() const {
    if (column && dataset) dataset.fail("give `column` or `dataset`, not both");
    const Entry& which = column ? column : dataset;
    io::Selection selection{.levels = levels};
    if (which.is_text()) {
      selection.name = which.as<std::string>();
    } else if (which) {
      selection.position = which.as<std::size_t>();
    }
    return selection;
  }
};

}  // namespace

void Names::read(const std::map<std::string, io::Array>& arrays) {
  for (const char* constant : {"pi", "inf"}) declare(constant, "a constant", {});
  const Entry table = deck_["data"];
  if (const Entry file = table["file"]) {
    const auto path = file.as<std::filesystem::path>();
    main_file_ = &open_file(path);
    std::set<std::string> seen;
    for (const std::string& name : main_file_->names()) {
      if (!formula::is_name(name) || declared_.contains(name) || !seen.insert(name).second) continue;
      data_.push_back({name, file, [=, this] { return select(path, {.name = name}); }, true});
    }
  }
  for (const auto& definition : deck_["define"].as<Named<Entry>>()) read_definition(definition.entry);
  for (const Entry& entry : table.items()) {
    if (entry.key() != "file" && entry.key() != "where") read_datum(entry);
  }
  for (const auto& given : arrays) {
    declare(given.first, "an array from memory", {});
    data_.push_back({given.first, table, [array = given.second] { return array; }});
  }
  if (const Entry where = table["where"]) read_condition(where);
  // Faults in the deck's own text show whether or not the name is used.
  for (const Datum& datum : data_) {
    if (!datum.is_column && !datum.entry.is_table()) data(datum.name);
  }
  scope();
}

void Names::read_definition(const Entry& entry) {
  if (entry.is_list() || entry.is_table())
    entry.fail("expected a number or a formula; arrays belong in [data]");
  deck_.declare(entry);
  definitions_.emplace_back(entry.key(), entry.as<formula::Text>());
}

void Names::read_datum(const Entry& entry) {
  std::function<io::Array()> open = [=, this] { return evaluate(entry); };
  if (entry.is_table()) {
    const auto datum = entry.as<FileDatum>();
    if (datum.file.empty() && main_file_ == nullptr) entry["file"].fail("this key is required");
    const std::filesystem::path path = datum.file.empty() ? main_file_->path() : datum.file;
    const io::Selection selection = datum.selection();
    open = [=, this] { return select(path, selection); };
    // An entry that only says how to read the column of its own name hides nothing.
    if (main_file_ != nullptr && std::filesystem::equivalent(path, main_file_->path()) &&
        selection.name == entry.key()) {
      std::erase_if(data_, [&](const Datum& column) { return column.name == entry.key(); });
    }
  } else if (std::error_code absent;
             entry.is_text() &&
             std::filesystem::is_regular_file(deck_.folder() / entry.as<std::string>(), absent)) {
    entry.fail(fmt::format("text is a formula here; for the file write {} = {{ file = \"{}\" }}", entry.key(),
                           entry.as<std::string>()));
  }
  deck_.declare(entry);
  data_.push_back({entry.key(), entry, open});
}

void Names::read_condition(const Entry& where) {
  if (main_file_ == nullptr) where.fail("needs data.file, whose rows it chooses");
  const io::Array condition = evaluate(where);
  if (condition.shape().size() != 1 || !lengths_seen_.contains(condition.size())) {
    where.fail("must give one value for each row of data.file, from its columns");
  }
  const std::vector<double> keep = condition.values();
  all_rows_ = keep.size();
  kept_rows_.emplace();
  for (std::size_t row = 0; row < all_rows_; ++row) {
    if (std::isnan(keep[row])) where.fail(fmt::format("is not a number for row {}, counting from 0", row));
    if (keep[row] != 0) kept_rows_->push_back(row);
  }
  if (kept_rows_->empty()) where.fail(fmt::format("keeps none of the {} rows", all_rows_));
  for (Datum& datum : data_) datum.array.reset();
  scope_.reset();
}

void Names::declare(const std::string& name, const std::string& meaning, const Entry& entry) {
  if (!formula::is_name(name)) {
    throw InputError(entry.key_where(),
                     fmt::format("'{}' cannot be used in a formula: a name has letters, digits "
                                 "and _, and does not start with a digit",
                                 name));
  }
  if (const auto [other, is_new] = declared_.try_emplace(name, Declaration{meaning, entry}); !is_new) {
    if (!entry && other->second.meaning == meaning) return;
    // The fault is shown at the user's declaration.
    throw InputError((entry ? entry : other->second.entry).key_where(),
                     fmt::format("'{}' is already {}", name, entry ? other->second.meaning : meaning));
  }
  if (std::erase_if(data_, [&](const Datum& datum) { return datum.name == name; }) > 0) {
    deck_.warn(fmt::format("'{}' is {}, which hides the column '{}' of {}", name, meaning, name,
                           deck_["data"]["file"].as<std::string>()));
  }
  scope_.reset();
}

const formula::Scope& Names::scope() {
  if (!scope_) {
    formula::Scope scope;
    for (const auto& [name, source] : definitions_) scope.define(name, source);
    for (const Datum& datum : data_)
      scope.define_data(datum.name, [this, name = datum.name] { return data(name); });
    scope_ = std::move(scope);
  }
  return *scope_;
}

std::vector<std::string> Names::data_names() const {
  std::vector<std::string> names;
  for (const Datum& datum : data_) names.push_back(datum.name);
  return names;
}

io::Array Names::data(const std::string& name) {
  const auto datum = std::find_if(data_.begin(), data_.end(), [&](const Datum& d) { return d.name == name; });
  if (datum == data_.end()) {
    deck_["data"].fail(fmt::format("has no '{}'{}", name, suggestion(name, data_names())));
  }
  if (!datum->array) {
    constexpr std::size_t longest_chain = 64;
    if (!opening_.insert(name).second) datum->entry.fail("depends on itself");
    const auto done = [&](const void*) { opening_.erase(name); };
    const std::unique_ptr<const void, decltype(done)> while_opening(this, done);
    if (opening_.size() > longest_chain) {
      datum->entry.fail(
          fmt::format("ends a chain of more than {} data that depend on each other", longest_chain));
    }
    datum->array = datum->open();
  }
  return *datum->array;
}

io::Array Names::evaluate(const Entry& entry) {
  const Value& value = entry.value();
  if (const auto* real = std::get_if<double>(&value.content)) return {{}, {*real}};
  if (const auto* whole = std::get_if<std::int64_t>(&value.content))
    return {{}, {static_cast<double>(*whole)}};
  if (const auto* truth = std::get_if<bool>(&value.content)) return {{}, {*truth ? 1.0 : 0.0}};
  if (!entry.is_list()) {
    formula::Value result = formula::evaluate(entry.as<formula::Text>(), scope());
    return {{result.shape.begin(), result.shape.end()}, std::move(result.elements)};
  }

  std::optional<io::Shape> item_shape;
  std::vector<double> values;
  for (const Entry& item : entry.items()) {
    const io::Array part = evaluate(item);
    if (!item_shape) item_shape = part.shape();
    if (part.shape() != *item_shape) {
      item.fail(fmt::format("has the shape {}, but the first has {}", io::to_string(part.shape()),
                            io::to_string(*item_shape)));
    }
    for (const double number : part.values()) values.push_back(number);
  }
  io::Shape shape = item_shape.value_or(io::Shape());
  shape.insert(shape.begin(), value.items.size());
  return {shape, std::move(values)};
}

const io::DataFile& Names::open_file(const std::filesystem::path& path) {
  std::unique_ptr<io::DataFile>& file = files_[std::filesystem::canonical(path)];
  if (!file) file = io::DataFile::open(path);
  return *file;
}

io::Array Names::select(const std::filesystem::path& path, io::Selection selection) {
  const io::DataFile& file = open_file(path);
  if (&file != main_file_) return file.select(selection);
  try {
    io::Array whole = file.select(selection);
    if (whole.shape().empty()) return whole;
    lengths_seen_.insert(whole.shape()[0]);
    if (!kept_rows_ || whole.shape()[0] != all_rows_) return whole;
  } catch (const InputError&) {
    // The fault may lie in a row that is dropped; if not, it shows again below.
    if (!kept_rows_) throw;
  }
  selection.rows = kept_rows_;
  return file.select(selection);
}

}  // namespace fieldwalk::inputs
