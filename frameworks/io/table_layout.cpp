// The numbers show the layout. Each line votes for the separator that turns most of it into numbers; the
// commonest pattern of numeric cells then marks the data rows; the header is among the rows just above.
#include "frameworks/io/table_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "frameworks/io/table_cell.hpp"
#include "frameworks/io/table_rows.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::io {
namespace {

using Columns = std::vector<std::size_t>;

struct CellCounts {
  std::size_t numbers = 0;
  std::size_t words = 0;
};

CellCounts count_cells(const TableRows& rows, std::size_t row, const Columns& columns) {
  CellCounts counts;
  for (const std::size_t column : columns) {
    const std::string_view cell = rows.cell(row, column);
    if (parse_number(cell)) {
      ++counts.numbers;
    } else if (!is_missing(cell)) {
      ++counts.words;
    }
  }
  return counts;
}

Columns first_columns(std::size_t count) {
  Columns columns(count);
  for (std::size_t column = 0; column < count; ++column) columns[column] = column;
  return columns;
}

/// The separator that suits one line, and whether it finds a number there.
std::pair<char, bool> vote(std::string_view line) {
  const auto counts_with = [&](char separator) {
    const TableRows rows(line, separator);
    return rows.size() == 0 ? CellCounts{} : count_cells(rows, 0, first_columns(rows.width(0)));
  };
  char best = one_column;
  CellCounts most = counts_with(one_column);
  for (const char separator : {'\t', ';', '|', ','}) {
    const TableRows rows(line, separator);
    if (rows.size() == 0 || rows.width(0) < 2) continue;
    const CellCounts counts = counts_with(separator);
    if (best == one_column || counts.numbers > most.numbers)
      std::tie(best, most) = std::pair(separator, counts);
  }
  // Spaces also occur inside text, so they must do clearly better.
  const CellCounts spaced = counts_with(any_spaces);
  if (best == one_column ? spaced.numbers > most.numbers
                         : spaced.words == 0 && most.words > 0 && spaced.numbers >= most.numbers) {
    return {any_spaces, true};
  }
  return {best, most.numbers > 0};
}

char find_separator(std::string_view head) {
  std::map<char, std::pair<int, int>> votes;
  while (!head.empty()) {
    const std::string_view line = take_line(head);
    if (TableRows(line, one_column).size() == 0 || std::ranges::count(line, '"') % 2 != 0) continue;
    const auto [separator, has_number] = vote(line);
    ++(has_number ? votes[separator].first : votes[separator].second);
  }
  const auto winner = std::ranges::max_element(votes, {}, [](const auto& entry) { return entry.second; });
  return winner != votes.end() ? winner->first : ',';
}

/// The numeric columns and the width that most rows have; on a tie, those of the later rows.
std::pair<Columns, std::size_t> usual_row(const TableRows& rows) {
  std::map<std::pair<Columns, std::size_t>, std::pair<std::size_t, std::size_t>> count_and_last;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Columns numeric = first_columns(rows.width(row));
    std::erase_if(numeric, [&](std::size_t column) { return !parse_number(rows.cell(row, column)); });
    if (numeric.empty()) continue;
    auto& entry = count_and_last[{numeric, rows.width(row)}];
    entry = {entry.first + 1, row};
  }
  if (count_and_last.empty()) return {{}, rows.width(0)};
  return std::ranges::max_element(count_and_last, {}, [](const auto& entry) { return entry.second; })->first;
}

/// The first usual row, or an earlier one that is data with gaps or slips: those must not pass as titles.
std::size_t first_data_row(const TableRows& rows, const Columns& numeric, std::size_t width, char separator) {
  if (numeric.empty()) return 1;
  std::size_t first = 0;
  while (rows.width(first) != width || count_cells(rows, first, numeric).numbers < numeric.size()) ++first;
  const auto is_header = [&](std::size_t row) {
    return count_cells(rows, row, numeric).words == numeric.size();
  };
  for (std::size_t row = first; row-- > 0;) {
    const CellCounts counts = count_cells(rows, row, numeric);
    const bool is_title = counts.numbers == 0 && rows.filled_width(row) == 1 && numeric[0] > 0 &&
                          (row == 0 || !is_header(row - 1));
    const bool has_no_units =
        numeric.size() > 1 &&
        std::ranges::all_of(rows.cells(row), [](const auto& cell) { return cell.empty() || cell == "-"; });
    if (has_no_units) break;
    if (counts.words == 0 && !is_title) {
      first = row;
    } else if (counts.numbers == 0 || (separator == any_spaces && rows.width(row) != width)) {
      if (is_header(row) && rows.filled_width(row) > numeric.back()) first = row + 1;
      break;
    }
  }
  return first;
}

/// Between spaces, "Time (s)" is one name, and a leading label such as "Data:" is none.
std::vector<std::string> join_spaced_names(const std::vector<std::string>& words, std::size_t width) {
  if (words.size() == width) return words;
  std::vector<std::string> names;
  for (const std::string& word : words) {
    if (&word == words.data() && word.ends_with(':')) continue;
    if (!names.empty() && (word.starts_with('(') || word.starts_with('['))) {
      names.back() += " " + word;
    } else {
      names.push_back(word);
    }
  }
  return names.size() == width ? names : std::vector<std::string>{};
}

/// The row's cells if they could name the numeric columns. An index column may have no name.
std::vector<std::string> as_header(const TableRows& rows, std::size_t row, const Columns& numeric,
                                   const TableLayout& layout) {
  std::vector<std::string> cells = rows.cells(row);
  if (layout.separator == any_spaces) cells = join_spaced_names(cells, layout.width);
  const bool names_all = std::ranges::all_of(numeric, [&](std::size_t column) {
    return column < cells.size() && (column == 0 || !cells[column].empty());
  });
  const bool has_word =
      std::ranges::any_of(cells, [](const std::string& cell) { return !parse_number(cell); });
  return names_all && has_word ? cells : std::vector<std::string>{};
}

/// NumPy and gnuplot write the header as a comment, which may have another for the units below it.
std::vector<std::string> commented_header(std::string_view head, const Columns& numeric,
                                          const TableLayout& layout) {
  std::vector<std::string> header;
  std::size_t header_line = 0;
  for (std::size_t number = 1; number < layout.first_data_line; ++number) {
    const std::string_view line = take_line(head);
    if (comment_mark(line) == 0) continue;
    for (const char separator : {layout.separator, any_spaces}) {
      const TableRows rows(line.substr(comment_mark(line)), separator);
      if (rows.size() == 0) continue;
      const std::vector<std::string> cells = as_header(rows, 0, numeric, layout);
      if (cells.empty() || cells.size() > layout.width) continue;
      if (header.empty() || header_line + 1 < number || !std::ranges::all_of(cells, is_unit)) header = cells;
      header_line = number;
      break;
    }
  }
  return header;
}

std::vector<std::string> find_header(const TableRows& rows, std::size_t first, const Columns& numeric,
                                     const TableLayout& layout) {
  if (first == 0) return {};
  std::vector<std::string> lower = as_header(rows, first - 1, numeric, layout);
  if (first == 1) return lower;
  std::vector<std::string> upper = as_header(rows, first - 2, numeric, layout);
  const auto units = std::ranges::count_if(
      numeric, [&](std::size_t column) { return column >= lower.size() || is_unit(lower[column]); });
  // A title spans a table of one column too, so there only a bracket marks a unit for certain.
  if (layout.width == 1 && !lower.empty() && lower[0].find_first_of("([") != 0 && !upper.empty() &&
      upper[0].find(' ') != std::string::npos) {
    return lower;
  }
  return !upper.empty() && 2 * static_cast<std::size_t>(units) > numeric.size() ? upper : lower;
}

char find_decimal_mark(const TableRows& rows, std::size_t first, char separator) {
  std::set<std::pair<char, bool>> seen;
  for (std::size_t row = first; row < rows.size(); ++row) {
    for (std::size_t column = 0; column < rows.width(row); ++column) {
      if (const auto number = parse_number(rows.cell(row, column)))
        seen.emplace(number->mark, number->may_be_grouped);
    }
  }
  if (seen.contains({',', false}) && !seen.contains({'.', false})) return ',';
  const bool has_point = seen.contains({'.', false}) || seen.contains({'.', true});
  return separator == ';' && seen.contains({',', true}) && !has_point ? ',' : '.';
}

/// One name above rows such as 1,5 and 2,25: the commas are decimal marks.
bool is_one_column_of_decimals(const TableRows& rows, std::size_t first) {
  if (first == 0 || rows.width(first - 1) != 1) return false;
  for (std::size_t row = first; row < rows.size(); ++row) {
    const std::string joined = fmt::format("{},{}", rows.cell(row, 0), rows.cell(row, 1));
    if (rows.width(row) > 2 || (!parse_number(joined) && rows.width(row) == 2)) return false;
  }
  return true;
}

TableLayout layout_with(char separator, std::string_view head, const std::string& file) {
  const TableRows rows(head, separator);
  if (rows.size() == 0) throw InputError({file}, "it holds no rows of data");
  const auto [numeric, width] = usual_row(rows);
  const std::size_t first = first_data_row(rows, numeric, width, separator);
  if (first >= rows.size()) throw InputError({file}, "it holds no rows of data");
  if (separator == ',' && is_one_column_of_decimals(rows, first) && !numeric.empty()) {
    return layout_with(one_column, head, file);
  }

  TableLayout layout{.separator = separator,
                     .decimal_mark = find_decimal_mark(rows, first, separator),
                     .first_data_line = rows.line(first),
                     .width = width,
                     .starts_with_number = !numeric.empty() && numeric[0] == 0};
  layout.header = find_header(rows, first, numeric, layout);
  if (layout.header.empty()) layout.header = commented_header(head, numeric, layout);
  if (layout.header.empty() && first > 0 && separator != any_spaces && rows.filled_width(first - 1) > 1 &&
      rows.width(first - 1) < width && count_cells(rows, first - 1, first_columns(width)).numbers == 0) {
    throw InputError({file, static_cast<int>(rows.line(first))},
                     fmt::format("the row has {} cells, and the header above it has {}",
                                 rows.filled_width(first), rows.filled_width(first - 1)));
  }
  std::size_t filled = 0;
  for (std::size_t row = first; row < rows.size(); ++row) filled = std::max(filled, rows.filled_width(row));
  layout.names = layout.header;
  layout.names.resize(std::max(layout.header.size(), std::min(filled, width)));
  for (std::size_t column = 0; column < layout.names.size(); ++column) {
    if (layout.names[column].empty()) layout.names[column] = fmt::format("column{}", column);
  }
  return layout;
}

}  // namespace

TableLayout find_layout(std::string_view head, const std::string& file) {
  return layout_with(find_separator(head), head, file);
}

}  // namespace fieldwalk::io
