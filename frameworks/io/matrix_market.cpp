// NIST's Matrix Market format: a banner, comments, a line of sizes, and one entry on each line after it.

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>

#include "frameworks/io/binary_file.hpp"
#include "frameworks/io/formats.hpp"
#include "frameworks/io/sparse_matrix.hpp"
#include "frameworks/io/table_cell.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::io {
namespace {

class MatrixMarketReader {
 public:
  explicit MatrixMarketReader(const std::filesystem::path& path)
      : file_(path.string()), text_(BinaryFile(path).read_all()), rest_(text_) {
    if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  }

  Array read() {
    read_banner();
    if (!next_record()) fail("the file ends before the line of sizes");
    expect_words(is_coordinate_ ? 3 : 2, is_coordinate_ ? "rows, columns and entries" : "rows and columns");
    rows_ = whole(0, "the number of rows", 1, longest_side);
    columns_ = whole(1, "the number of columns", 1, longest_side);
    if (mirror_ != 0 && rows_ != columns_) fail("a symmetric matrix must be square");
    Array matrix = is_coordinate_ ? read_coordinates(whole(2, "the number of entries", 0, most_entries))
                                  : read_columns();
    if (next_record()) fail("there are more entries than the line of sizes states");
    return matrix;
  }

 private:
  static constexpr std::size_t longest_side = 100'000'000;
  static constexpr std::size_t most_entries = 500'000'000;

  struct Entry {
    std::uint32_t row, column;
    double value;
  };

  [[noreturn]] void fail(std::string_view cause) const { throw InputError({file_, line_}, cause); }

  /// Splits the next line that is not blank into words.
  bool next_line() {
    const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
    for (words_.clear(); words_.empty() && !rest_.empty(); ++line_) {
      const auto* end = std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; });
      for (const auto* at = rest_.begin(); (at = std::find_if_not(at, end, is_blank)) != end;) {
        at += words_.emplace_back(at, std::find_if(at, end, is_blank)).size();
      }
      rest_ = {end, rest_.end()};
      rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));
    }
    return !words_.empty();
  }

  bool next_record() {
    while (next_line()) {
      if (!words_[0].starts_with('%')) return true;
    }
    return false;
  }

  void expect_words(std::size_t count, std::string_view meaning) const {
    if (words_.size() != count)
      fail(fmt::format("expected {}, but found {} item(s)", meaning, words_.size()));
  }

  void next_entry(std::size_t done, std::size_t count) {
    if (!next_record()) fail(fmt::format("the file ends after {} of its {} entries", done, count));
  }

  double number(std::size_t word) const {
    const auto cell = parse_number(words_[word]);
    if (!cell || !std::isfinite(cell->value))
      fail(fmt::format("'{:.40}' is not a finite number", words_[word]));
    if (cell->mark == ',')
      fail(fmt::format("'{:.40}' has a comma; this format takes a decimal point", words_[word]));
    return cell->value;
  }

  std::size_t whole(std::size_t word, std::string_view meaning, std::size_t least, std::size_t most) const {
    const double value = number(word);
    if (value != std::trunc(value) || value < static_cast<double>(least) ||
        value > static_cast<double>(most)) {
      fail(fmt::format("{} must be a whole number from {} to {}, not {:.40}", meaning, least, most,
                       words_[word]));
    }
    return static_cast<std::size_t>(value);
  }

  /// The place among `choices` of a word of the banner, in any case.
  std::size_t choice(std::size_t word, const std::vector<std::string_view>& choices) const {
    std::string listed;
    for (std::size_t k = 0; k < choices.size(); ++k) {
      const auto lower = [](unsigned char letter) { return std::tolower(letter); };
      if (std::ranges::equal(words_[word], choices[k], {}, lower, lower)) return k;
      listed += fmt::format("{}'{}'", k == 0 ? "" : " or ", choices[k]);
    }
    fail(fmt::format("the banner has '{:.40}' where {} is needed", words_[word], listed));
  }

  void read_banner() {
    if (!next_line() || words_.size() != 5 || !words_[0].starts_with('%')) {
      fail("expected a banner such as '%%MatrixMarket matrix coordinate real general', in UTF-8");
    }
    choice(0, {"%%MatrixMarket", "%MatrixMarket"});
    choice(1, {"matrix"});
    is_coordinate_ = choice(2, {"coordinate", "array"}) == 0;
    is_pattern_ = choice(3, {"pattern", "real", "double", "integer", "unsigned-integer"}) == 0;
    mirror_ = static_cast<int>(choice(4, {"skew-symmetric", "general", "symmetric"})) - 1;
    if (is_pattern_ && !is_coordinate_) fail("a pattern needs the coordinate format");
  }

  /// The array format goes down each column, from the diagonal if the matrix is mirrored.
  Array read_columns() {
    const std::size_t count = mirror_ == 0 ? rows_ * columns_ : rows_ * (rows_ + mirror_) / 2;
    std::vector<double> listed;
    while (listed.size() < count) {
      next_entry(listed.size(), count);
      expect_words(1, "one value");
      listed.push_back(number(0));
    }
    std::vector<double> values(rows_ * columns_);
    auto value = listed.begin();
    for (std::size_t j = 0; j < columns_; ++j) {
      for (std::size_t i = mirror_ == 0 ? 0 : j + (mirror_ < 0); i < rows_; ++i, ++value) {
        values[i * columns_ + j] = *value;
        if (mirror_ != 0) values[j * columns_ + i] = mirror_ * *value;
      }
    }
    // The format has no other way to write a vector.
    return {columns_ == 1 ? Shape{rows_} : Shape{rows_, columns_}, std::move(values)};
  }

  Array read_coordinates(std::size_t count) {
    std::vector<Entry> entries;
    std::optional<bool> lists_lower_triangle;
    for (std::size_t done = 0; done < count; ++done) {
      next_entry(done, count);
      expect_words(is_pattern_ ? 2 : 3, is_pattern_ ? "a row and a column" : "a row, a column and a value");
      const auto row = static_cast<std::uint32_t>(whole(0, "the row", 1, rows_) - 1);
      const auto column = static_cast<std::uint32_t>(whole(1, "the column", 1, columns_) - 1);
      const double value = is_pattern_ ? 1 : number(2);
      entries.push_back({row, column, value});
      if (mirror_ < 0 && row == column && value != 0) fail("a skew-symmetric matrix has a zero diagonal");
      if (mirror_ == 0 || row == column) continue;
      if (lists_lower_triangle.value_or(row > column) != (row > column)) {
        fail(
            "a symmetric file lists one triangle, but this entry is in the other; if both are listed, the "
            "banner must say 'general'");
      }
      lists_lower_triangle = row > column;
      entries.push_back({column, row, mirror_ * value});
    }
    return compressed(entries);
  }

  /// Repeated entries stay apart, and so add up in a product.
  Array compressed(const std::vector<Entry>& entries) const {
    std::vector<double> starts(rows_ + 1);
    for (const Entry& entry : entries) ++starts[entry.row + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<double> columns(entries.size());
    std::vector<double> values(entries.size());
    std::vector<std::size_t> next(starts.begin(), starts.end());
    for (const Entry& entry : entries) {
      const std::size_t place = next[entry.row]++;
      columns[place] = entry.column;
      values[place] = entry.value;
    }
    return {{rows_, columns_},
            std::make_shared<const SparseMatrix>(SparseMatrix{{{rows_ + 1}, std::move(starts)},
                                                              {{entries.size()}, std::move(columns)},
                                                              {{entries.size()}, std::move(values)}})};
  }

  std::string file_;
  std::string text_;
  std::string_view rest_;
  std::vector<std::string_view> words_;
  int line_ = 0;

  bool is_coordinate_ = false;
  bool is_pattern_ = false;
  int mirror_ = 0;  ///< Entry (j, i) is entry (i, j) times this; 0 if it is listed itself.
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
};

class MatrixMarketFile final : public DataFile {
 public:
  explicit MatrixMarketFile(const std::filesystem::path& path)
      : DataFile(path), matrix_(MatrixMarketReader(path).read()) {
    names_ = {path.stem().string()};
  }

 private:
  Array numbers(std::size_t /*position*/) const override { return matrix_; }

  Array matrix_;
};

}  // namespace

std::unique_ptr<DataFile> open_matrix_market(const std::filesystem::path& path) {
  return std::make_unique<MatrixMarketFile>(path);
}

}  // namespace fieldwalk::io
