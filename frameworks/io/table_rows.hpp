#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fieldwalk::io {

/// Separators beside ',', ';', '\t' and '|'.
constexpr char any_spaces = ' ';
constexpr char one_column = '\x1f';

/// Removes the first line from `text` and returns it, without its LF, CRLF or CR.
std::string_view take_line(std::string_view& text);

/// The length of the "#", "%" or "//" that makes this line a comment, or 0.
std::size_t comment_mark(std::string_view line);

/// A stretch of a text table, split into cells. Blank rows and comments are left out.
class TableRows {
 public:
  /// `text` starts at line `first_line`. A row whose quote is still open at the end is left out.
  TableRows(std::string_view text, char separator, std::size_t first_line = 1);

  std::size_t size() const { return rows_.size(); }
  std::size_t line(std::size_t row) const { return rows_[row].line; }
  std::size_t width(std::size_t row) const { return rows_[row].width; }
  /// The width without empty cells at the end.
  std::size_t filled_width(std::size_t row) const;
  /// Without its quotes and the spaces around it; empty beyond the row's end.
  std::string_view cell(std::size_t row, std::size_t column) const;
  std::vector<std::string> cells(std::size_t row) const;

  /// Where the last whole row ends: the bytes before, and the line after.
  std::size_t bytes_used() const { return bytes_used_; }
  std::size_t next_line() const { return next_line_; }

  template <class Predicate>
  void erase_rows_if(Predicate unwanted) {
    std::size_t kept = 0;
    for (std::size_t row = 0; row < size(); ++row) {
      if (!unwanted(row)) rows_[kept++] = rows_[row];
    }
    rows_.resize(kept);
  }

 private:
  struct Row {
    std::size_t line;
    std::uint32_t first_cell;
    std::uint32_t width;
  };

  std::string letters_;
  std::vector<std::uint32_t> cell_starts_{0};
  std::vector<Row> rows_;
  std::size_t bytes_used_ = 0;
  std::size_t next_line_;
};

}  // namespace fieldwalk::io
