#include "analysis/table/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "frameworks/io/writers.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::analysis {
namespace {

constexpr std::size_t bytes_per_write = 1 << 20;

std::string csv_cell(const std::string& name) {
  if (name.find_first_of(",\"\r\n") == std::string::npos) return name;
  std::string quoted = "\"";
  for (const char letter : name) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

/// In ASCII, whatever the name holds.
std::string python_literal(const std::string& name) {
  std::string literal = "'";
  for (const char32_t letter : std::filesystem::path(name).u32string()) {
    const bool is_plain = letter >= ' ' && letter < 127 && letter != '\'' && letter != '\\';
    literal += is_plain ? std::string(1, static_cast<char>(letter))
                        : fmt::format("\\U{:08x}", std::uint32_t{letter});
  }
  return literal + "'";
}

}  // namespace

Table Table::read(const outputs::ResultReader& result, const std::string& group) {
  Table table;
  for (const std::string& name : result.datasets_in(group))
    table.add({name}, result.array(fmt::format("{}/{}", group, name)));
  return table;
}

void Table::add(std::vector<std::string> names, const io::Array& values, std::optional<io::Type> type) {
  const std::size_t rows = values.size() / names.size();
  rows_ = parts_.empty() ? rows : std::min(rows_, rows);
  parts_.push_back({values.reshaped({rows, names.size()}), type.value_or(values.type())});
  for (std::string& name : names) {
    while (has(name)) name += '_';
    names_.push_back(name);
  }
}

void Table::add(const std::string& name, std::size_t rows, io::Type type,
                std::function<double(std::size_t)> value) {
  add({name},
      io::Array::computed({rows},
                          [value = std::move(value)](std::size_t first, std::span<double> out) {
                            for (double& number : out) number = value(first++);
                          }),
      type);
}

bool Table::has(const std::string& name) const { return std::ranges::count(names_, name) > 0; }

io::Array Table::column(const std::string& name) const {
  std::size_t place = std::ranges::find(names_, name) - names_.begin();
  for (const Part& part : parts_) {
    if (place < part.values.shape()[1]) return part.values.channel(place).rows(0, rows_);
    place -= part.values.shape()[1];
  }
  throw InputError(fmt::format("there is no column '{}'{}", name, suggestion(name, names_)));
}

Table Table::select(const std::vector<std::string>& names) const {
  Table table;
  for (const std::string& name : names) {
    const io::Array values = column(name);
    table.add({name}, values, types()[std::ranges::find(names_, name) - names_.begin()]);
  }
  return table;
}

std::vector<io::Type> Table::types() const {
  std::vector<io::Type> types;
  for (const Part& part : parts_) types.insert(types.end(), part.values.shape()[1], part.type);
  return types;
}

void Table::for_each_row(const std::function<void(std::span<const double>)>& visit) const {
  const std::size_t block_rows = (1 << 18) / (names_.size() + 1) + 1;
  std::vector<std::vector<double>> blocks(parts_.size());
  std::vector<double> row(names_.size());
  for (std::size_t first = 0; first < rows_; first += block_rows) {
    const std::size_t count = std::min(block_rows, rows_ - first);
    for (std::size_t p = 0; p < parts_.size(); ++p) {
      const std::size_t width = parts_[p].values.shape()[1];
      blocks[p].resize(count * width);
      parts_[p].values.read(first * width, blocks[p]);
    }
    for (std::size_t r = 0; r < count; ++r) {
      double* next = row.data();
      for (std::size_t p = 0; p < parts_.size(); ++p) {
        const std::size_t width = parts_[p].values.shape()[1];
        next = std::copy_n(&blocks[p][r * width], width, next);
      }
      visit(row);
    }
  }
}

void Table::write_csv(const io::NewFile& file) const {
  std::string text;
  for (const std::string& name : names_) text += csv_cell(name) + ',';
  text.back() = '\n';
  std::array<char, 32> digits{};
  for_each_row([&, types = types()](std::span<const double> row) {
    for (std::size_t k = 0; k < row.size(); ++k) {
      char* end = io::visit_type(types[k], [&](auto zero) {
        return std::to_chars(digits.begin(), digits.end(), static_cast<decltype(zero)>(row[k])).ptr;
      });
      text.append(digits.data(), end) += k + 1 < row.size() ? ',' : '\n';
    }
    if (text.size() > bytes_per_write) file.write(std::exchange(text, {}));
  });
  file.write(text);
}

void Table::write_npy(const io::NewFile& file) const {
  const std::vector<io::Type> stored = types();
  std::string fields;
  for (std::size_t k = 0; k < names_.size(); ++k)
    fields += fmt::format("({}, {}), ", python_literal(names_[k]), io::npy_descriptor(stored[k]));
  io::write_npy_header(file, "[" + fields + "]", {rows_});
  std::string bytes;
  for_each_row([&](std::span<const double> row) {
    for (std::size_t k = 0; k < row.size(); ++k) {
      io::visit_type(stored[k], [&](auto value) {
        value = static_cast<decltype(value)>(row[k]);
        bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
      });
    }
    if (bytes.size() > bytes_per_write) file.write(std::exchange(bytes, {}));
  });
  file.write(bytes);
}

std::string aligned(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (std::size_t k = 0; k < row.size(); ++k) widths[k] = std::max(widths[k], row[k].size());
  }
  std::string text;
  for (const auto& row : rows) {
    text += fmt::format("{:<{}}", row[0], widths[0]);
    for (std::size_t k = 1; k < row.size(); ++k) text += fmt::format("  {:>{}}", row[k], widths[k]);
    text += '\n';
  }
  return text;
}

}  // namespace fieldwalk::analysis
