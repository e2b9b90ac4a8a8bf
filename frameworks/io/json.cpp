// JSON: an object of numbers and nested lists, a list of records, or one bare list. Nested objects give
// names such as "run/t".
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "frameworks/io/binary_file.hpp"
#include "frameworks/io/formats.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::io {
namespace {

using Json = nlohmann::ordered_json;

/// Finds what the parser would let pass: a repeated key, of which it keeps the last, and endless nesting.
struct JsonChecker : nlohmann::json_sax<Json> {
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(std::size_t /*size*/) override {
    keys.emplace_back();
    return keys.size() <= 32 || stop("it is nested more than 32 levels deep");
  }
  bool end_object() override {
    keys.pop_back();
    return true;
  }
  bool start_array(std::size_t size) override { return start_object(size); }
  bool end_array() override { return end_object(); }
  bool key(string_t& name) override {
    return keys.back().insert(name).second || stop(fmt::format("the key '{}' appears twice", name));
  }
  bool parse_error(std::size_t /*byte*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string_view message = error.what();
    return stop(message.substr(message.find(' ') + 1));
  }
  bool stop(std::string_view cause) {
    fault = cause;
    return false;
  }

  std::vector<std::set<std::string>> keys;
  std::string fault;
};

class JsonFile : public DataFile {
 public:
  explicit JsonFile(const std::filesystem::path& path) : DataFile(path) {
    const std::string text = BinaryFile(path).read_all();
    JsonChecker checker;
    if (!Json::sax_parse(text, &checker, Json::input_format_t::json, true, true)) fail(checker.fault);
    add("", Json::parse(text, nullptr, true, true));
  }

 private:
  void add(const std::string& name, Json value) {
    if (value.is_array() && !value.empty() && value[0].is_object()) value = columns_of(value);
    if (value.is_object()) {
      for (const auto& item : value.items()) {
        add(name.empty() ? item.key() : name + "/" + item.key(), std::move(item.value()));
      }
      return;
    }
    names_.push_back(name.empty() ? path().stem().string() : name);
    values_.push_back(std::move(value));
  }

  static Json columns_of(const Json& records) {
    Json columns = Json::object();
    for (std::size_t row = 0; row < records.size(); ++row) {
      if (!records[row].is_object()) continue;
      for (const auto& item : records[row].items()) columns[item.key()][row] = item.value();
    }
    for (Json& column : columns) column.get_ref<Json::array_t&>().resize(records.size());
    return columns;
  }

  /// `index` leads from the named value down to `value`.
  void flatten(const Json& value, const Shape& shape, const std::string& name, Shape& index,
               std::vector<double>& out) const {
    const auto refuse = [&](std::string_view cause) {
      fail(fmt::format("'{}'{} {}", name, index.empty() ? "" : to_string(index), cause));
    };
    if (value.is_null()) refuse("is missing");
    if (index.size() == shape.size()) {
      if (value.is_string())
        refuse(fmt::format("is the text {:.60}; to number text, list its `levels`", value.dump()));
      if (value.is_structured()) refuse("is not a number, unlike the first element");
      out.push_back(value.is_boolean() ? static_cast<double>(value.get<bool>()) : value.get<double>());
      return;
    }
    const std::size_t length = shape[index.size()];
    if (!value.is_array() || value.size() != length)
      refuse(fmt::format("is not a list of {}, unlike the first", length));
    for (index.push_back(0); index.back() < length; ++index.back())
      flatten(value[index.back()], shape, name, index, out);
    index.pop_back();
  }

  static Shape shape_of(const Json& value) {
    Shape shape;
    for (const Json* level = &value; level->is_array(); level = &level->front()) {
      shape.push_back(level->size());
      if (level->empty()) break;
    }
    return shape;
  }

  Array numbers(std::size_t position) const override {
    const Shape shape = shape_of(values_[position]);
    Shape index;
    std::vector<double> flat;
    flatten(values_[position], shape, names_[position], index, flat);
    return {shape, std::move(flat)};
  }

  Array numbers_in_rows(std::size_t position, std::span<const std::size_t> rows) const override {
    const Json& list = values_[position];
    Shape shape = shape_of(list);
    if (shape.empty()) return numbers(position);
    std::vector<double> flat;
    for (const std::size_t row : rows) {
      if (row >= list.size()) fail(fmt::format("'{}' has only {} rows", names_[position], list.size()));
      Shape index{row};
      flatten(list[row], shape, names_[position], index, flat);
    }
    shape[0] = rows.size();
    return {shape, std::move(flat)};
  }

  std::vector<std::string> texts(std::size_t position) const override {
    if (!values_[position].is_array()) return DataFile::texts(position);
    std::vector<std::string> words;
    for (const Json& value : values_[position])
      words.push_back(value.is_string() ? value.get<std::string>() : value.dump());
    return words;
  }

  std::vector<Json> values_;
};

}  // namespace

std::unique_ptr<DataFile> open_json(const std::filesystem::path& path) {
  return std::make_unique<JsonFile>(path);
}

}  // namespace fieldwalk::io
