#include "frameworks/io/table_rows.hpp"

#include <csv.h>

#include <algorithm>
#include <memory>

#include "frameworks/io/table_cell.hpp"

namespace fieldwalk::io {
namespace {

std::string_view trimmed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\u00a0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

/// "1 2  # remark" loses its remark.
std::string_view without_remark(std::string_view line) {
  const std::size_t mark = line.find(" # ");
  if (mark == std::string_view::npos || line.find('"') != std::string_view::npos) return line;
  const std::string_view before = trimmed(line.substr(0, mark));
  return parse_number(before.substr(before.find_last_of(" \t,;|") + 1)) ? line.substr(0, mark) : line;
}

}  // namespace

std::string_view take_line(std::string_view& text) {
  const auto end = std::ranges::find_if(text, [](char letter) { return letter == '\n' || letter == '\r'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return line;
}

std::size_t comment_mark(std::string_view line) {
  const std::size_t start = line.find_first_not_of(" \t");
  if (start == std::string_view::npos) return 0;
  line.remove_prefix(start);
  if (line.starts_with("//")) return start + 2;
  if (line.front() != '#' && line.front() != '%') return 0;
  return is_missing(line.substr(0, line.find_first_of(" \t,;|"))) ? 0 : start + 1;
}

TableRows::TableRows(std::string_view text, char separator, std::size_t first_line) : next_line_(first_line) {
  struct Progress {
    TableRows* rows;
    bool keeps_empty_cells;
    bool row_is_open = false;
  } progress{this, separator != any_spaces};
  const auto add_cell = [](void* letters, std::size_t count, void* context) {
    const auto& state = *static_cast<Progress*>(context);
    if (count == 0 && !state.keeps_empty_cells) return;
    state.rows->letters_ += trimmed({static_cast<const char*>(letters), count});
    state.rows->cell_starts_.push_back(state.rows->letters_.size());
  };
  const auto end_row = [](int /*ending*/, void* context) {
    static_cast<Progress*>(context)->row_is_open = false;
  };

  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, csv_free);
  csv_set_delim(&parser, separator);
  csv_set_blk_size(&parser, 1 << 16);

  std::string_view rest = text;
  std::string line;
  Row row{};
  for (std::size_t number = first_line; !rest.empty(); ++number) {
    line = take_line(rest);
    if (progress.row_is_open || comment_mark(line) == 0) {
      if (!progress.row_is_open) {
        row = {number, static_cast<std::uint32_t>(cell_starts_.size() - 1), 0};
        line.resize(without_remark(line).size());
      }
      if (separator == any_spaces) std::ranges::replace(line, '\t', ' ');
      line += '\n';
      progress.row_is_open = true;
      csv_parse(&parser, line.data(), line.size(), add_cell, end_row, &progress);
      if (progress.row_is_open) continue;
      row.width = cell_starts_.size() - 1 - row.first_cell;
      // A lone "" is how a table of one column writes a missing value.
      if (letters_.size() > cell_starts_[row.first_cell] || line == "\"\"\n") rows_.push_back(row);
    }
    bytes_used_ = text.size() - rest.size();
    next_line_ = number + 1;
  }
}

std::size_t TableRows::filled_width(std::size_t row) const {
  std::size_t filled = width(row);
  while (filled > 0 && cell(row, filled - 1).empty()) --filled;
  return filled;
}

std::string_view TableRows::cell(std::size_t row, std::size_t column) const {
  if (column >= width(row)) return {};
  const std::size_t index = rows_[row].first_cell + column;
  return std::string_view(letters_).substr(cell_starts_[index],
                                           cell_starts_[index + 1] - cell_starts_[index]);
}

std::vector<std::string> TableRows::cells(std::size_t row) const {
  std::vector<std::string> all(filled_width(row));
  for (std::size_t column = 0; column < all.size(); ++column) all[column] = cell(row, column);
  return all;
}

}  // namespace fieldwalk::io
