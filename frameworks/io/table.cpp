// Text tables. The file is indexed in blocks of whole rows; a small file keeps them split into cells, and
// a large one splits them again on demand, so that a trace of any length takes bounded memory.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "frameworks/io/binary_file.hpp"
#include "frameworks/io/formats.hpp"
#include "frameworks/io/table_cell.hpp"
#include "frameworks/io/table_layout.hpp"
#include "frameworks/io/table_rows.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::io {
namespace {

constexpr std::size_t table_block_bytes = std::size_t{4} << 20;
constexpr std::size_t largest_kept_table = std::size_t{128} << 20;
constexpr int layout_lines = 1000;

class TableText {
 public:
  explicit TableText(const std::filesystem::path& path) : file_(path), name_(path.string()) {
    const std::size_t start = text_at(0, 3) == "\xEF\xBB\xBF" ? 3 : 0;
    const std::string head = whole_lines_at(start);
    std::string_view rest = head;
    for (int line = 0; line < layout_lines; ++line) take_line(rest);
    layout_ = find_layout(std::string_view(head).substr(0, head.size() - rest.size()), name_);
    index_blocks(start);
  }

  const TableLayout& layout() const { return layout_; }
  std::size_t row_count() const { return row_count_; }
  bool is_kept() const { return file_.size() <= largest_kept_table; }

  /// Calls `visit(rows, row, index)` for the data rows with indices from `first` up to `last`.
  template <class Visitor>
  void for_rows(std::size_t first, std::size_t last, Visitor visit) const {
    auto block = std::ranges::upper_bound(blocks_, first, {}, &Block::first_row) - 1;
    for (std::size_t index = first; index < last; ++block) {
      const auto rows = block->rows ? block->rows : data_rows(text_at(block->offset, block->bytes), *block);
      for (; index < std::min(last, block->first_row + rows->size()); ++index) {
        visit(*rows, index - block->first_row, index);
      }
    }
  }

  std::string_view cell(const TableRows& rows, std::size_t row, std::size_t column) const {
    const bool has_shifted =
        layout_.separator == any_spaces
            ? rows.width(row) != layout_.width
            : rows.width(row) > layout_.width && rows.filled_width(row) > layout_.names.size();
    if (has_shifted) {
      fail(rows.line(row), fmt::format("the row has {} cells where the others have {}",
                                       rows.filled_width(row), layout_.names.size()));
    }
    return rows.cell(row, column);
  }

  double number(const TableRows& rows, std::size_t row, std::size_t column) const {
    const std::string_view text = cell(rows, row, column);
    const std::optional<CellNumber> number = parse_number(text);
    if (number && (!number->may_be_grouped || number->mark == layout_.decimal_mark)) return number->value;
    std::string cause = fmt::format("'{:.60}' is not a number; to number a column of text, list its `levels`",
                                    text.substr(0, text.find('\n')));
    if (is_missing(text))
      cause = text.empty() ? "the value is missing" : fmt::format("the value is missing ('{}')", text);
    if (number) {
      cause = fmt::format(
          "the '{}' in '{}' may mark decimals or thousands; save the table without thousands "
          "separators and with one decimal mark",
          number->mark, text);
    }
    fail(rows.line(row),
         fmt::format("row {}, column '{}': {}", rows.line(row), layout_.names[column], cause));
  }

 private:
  struct Block {
    std::size_t offset;
    std::size_t bytes;
    std::size_t first_line;
    std::size_t first_row;
    std::shared_ptr<const TableRows> rows;
  };

  [[noreturn]] void fail(std::size_t line, std::string_view cause) const {
    throw InputError({name_, static_cast<int>(line)}, cause);
  }

  std::string text_at(std::size_t offset, std::size_t bytes) const {
    std::string text(std::min(bytes, file_.size() - offset), '\0');
    file_.read(offset, std::as_writable_bytes(std::span(text)));
    return text;
  }

  std::string whole_lines_at(std::size_t offset) const {
    std::string text = text_at(offset, table_block_bytes);
    if (text.find('\0') != std::string::npos) {
      fail(0,
           "it is not a table in UTF-8 text. Save UTF-16 as UTF-8 and a spreadsheet as CSV; "
           "a raw binary trace needs its `type`");
    }
    if (offset + text.size() == file_.size()) return text;
    const std::size_t end = text.find_last_of("\r\n", text.size() - 2);
    if (end == std::string::npos) fail(0, "a line is longer than the limit of 4 MiB");
    text.resize(end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1));
    return text;
  }

  /// Leaves out what lies above the data, repeats of the header, and a closing remark.
  std::shared_ptr<const TableRows> data_rows(std::string_view text, const Block& block) const {
    auto rows = std::make_shared<TableRows>(text, layout_.separator, block.first_line);
    const bool ends_file = block.offset + text.size() == file_.size();
    rows->erase_rows_if([&](std::size_t row) {
      const std::string_view start = rows->cell(row, 0);
      if (rows->line(row) < layout_.first_data_line) return true;
      if (!layout_.header.empty() && start == layout_.header[0] && rows->cells(row) == layout_.header)
        return true;
      return ends_file && row + 1 == rows->size() && layout_.starts_with_number && layout_.names.size() > 1 &&
             rows->filled_width(row) == 1 && !is_missing(start) && start.find_first_of("+-.0123456789") != 0;
    });
    return rows;
  }

  void index_blocks(std::size_t offset) {
    for (std::size_t line = 1; offset < file_.size();) {
      Block block{offset, 0, line, row_count_, nullptr};
      const auto rows = data_rows(whole_lines_at(offset), block);
      if (rows->bytes_used() == 0) fail(line, "a quote is opened and never closed");
      block.bytes = rows->bytes_used();
      if (is_kept()) block.rows = rows;
      blocks_.push_back(block);
      offset += block.bytes;
      line = rows->next_line();
      row_count_ += rows->size();
    }
  }

  BinaryFile file_;
  std::string name_;
  TableLayout layout_;
  std::vector<Block> blocks_;
  std::size_t row_count_ = 0;
};

class TableFile : public DataFile {
 public:
  explicit TableFile(const std::filesystem::path& path)
      : DataFile(path), text_(std::make_shared<TableText>(path)) {
    names_ = text_->layout().names;
  }

 private:
  Array numbers(std::size_t position) const override {
    const Array column({text_->row_count()}, Type::Float64,
                       [text = text_, position](std::size_t first, std::span<std::byte> out) {
                         text->for_rows(first, first + out.size() / sizeof(double),
                                        [&](const TableRows& rows, std::size_t row, std::size_t index) {
                                          const double value = text->number(rows, row, position);
                                          std::memcpy(&out[(index - first) * sizeof value], &value,
                                                      sizeof value);
                                        });
                       });
    return text_->is_kept() ? Array(column.shape(), column.values()) : column;
  }

  Array numbers_in_rows(std::size_t position, std::span<const std::size_t> kept) const override {
    std::vector<double> values;
    text_->for_rows(0, text_->row_count(), [&](const TableRows& rows, std::size_t row, std::size_t index) {
      if (values.size() < kept.size() && kept[values.size()] == index)
        values.push_back(text_->number(rows, row, position));
    });
    if (values.size() < kept.size()) fail(fmt::format("it has only {} rows", text_->row_count()));
    return {{kept.size()}, std::move(values)};
  }

  std::vector<std::string> texts(std::size_t position) const override {
    std::vector<std::string> words;
    text_->for_rows(0, text_->row_count(),
                    [&](const TableRows& rows, std::size_t row, std::size_t /*index*/) {
                      words.emplace_back(text_->cell(rows, row, position));
                    });
    return words;
  }

  std::string place(std::size_t position, std::size_t index) const override {
    std::size_t line = 0;
    text_->for_rows(index, index + 1, [&](const TableRows& rows, std::size_t row, std::size_t /*index*/) {
      line = rows.line(row);
    });
    return fmt::format("row {}, column '{}'", line, names_[position]);
  }

  std::shared_ptr<const TableText> text_;
};

}  // namespace

std::unique_ptr<DataFile> open_table(const std::filesystem::path& path) {
  return std::make_unique<TableFile>(path);
}

}  // namespace fieldwalk::io
