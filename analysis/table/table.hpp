#pragma once

#include <string>
#include <vector>

#include "frameworks/io/new_file.hpp"
#include "outputs/result_reader.hpp"

namespace fieldwalk::analysis {

/// Named columns of equal length, read some rows at a time.
class Table {
 public:
  /// Each dataset below a group, named by its path from there.
  static Table read(const outputs::ResultReader& result, const std::string& group);

  /// Adds columns that lie side by side in `values`, the last axis fastest. They are read as doubles, and
  /// written as `type`, by default their own. The table is as long as its shortest column.
  void add(std::vector<std::string> names, const io::Array& values, std::optional<io::Type> type = {});
  void add(const std::string& name, std::size_t rows, io::Type type,
           std::function<double(std::size_t row)> value);

  const std::vector<std::string>& names() const { return names_; }
  std::size_t rows() const { return rows_; }
  bool has(const std::string& name) const;
  io::Array column(const std::string& name) const;
  /// Only these columns, in this order.
  Table select(const std::vector<std::string>& names) const;
  /// Gives each row in turn.
  void for_each_row(const std::function<void(std::span<const double>)>& visit) const;

  /// With a header, and each number to the digits that read back as the same number.
  void write_csv(const io::NewFile& file) const;
  /// As a structured array.
  void write_npy(const io::NewFile& file) const;

 private:
  struct Part {
    io::Array values;  ///< [row, column]
    io::Type type;
  };
  std::vector<io::Type> types() const;

  std::vector<std::string> names_;
  std::vector<Part> parts_;
  std::size_t rows_ = 0;
};

/// Lines of cells, the first column flush left and the others flush right.
std::string aligned(const std::vector<std::vector<std::string>>& rows);

}  // namespace fieldwalk::analysis
