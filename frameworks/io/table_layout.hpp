#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fieldwalk::io {

/// How a text table is laid out.
struct TableLayout {
  char separator = ',';
  char decimal_mark = '.';
  std::size_t first_data_line = 1;
  std::size_t width = 0;            ///< Cells in a usual row, counting empty ones.
  std::vector<std::string> header;  ///< As written; empty if there is none.
  std::vector<std::string> names;
  bool starts_with_number = false;  ///< The first column is numeric.
};

/// Works the layout out from the first lines of a file. Throws InputError when they hold no table.
TableLayout find_layout(std::string_view head, const std::string& file);

}  // namespace fieldwalk::io
