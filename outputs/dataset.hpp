#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <string>
#include <type_traits>

#include "frameworks/io/array.hpp"

namespace fieldwalk::outputs {

/// The stored type of a C++ number.
template <class T>
requires std::is_arithmetic_v<T> io::Type type_for() {
  return *io::type_of(std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u', sizeof(T));
}

class StoredRows;

/// An array in a result that is being written. It starts with no rows and grows along its first axis, so a
/// reader never sees a row that was not written. Copies refer to the same dataset, and any thread may write.
///
/// Values are a run of the flattened array, in any contiguous container of any number type. A run may begin
/// or end inside a row, so a large field can arrive in blocks; rows must be whole at the next checkpoint.
class Dataset {
 public:
  Dataset() = default;
  explicit Dataset(std::shared_ptr<StoredRows> rows) : rows_(std::move(rows)) {}

  template <class Values>
  void append(const Values& values) const {
    write(size(), values);
  }
  /// Writes from element `first` on, which is at most `size()`. Overwritten values are not rolled back on
  /// resume: what a solver accumulates belongs in its state, and is only shown here.
  template <class Values>
  void write(std::size_t first, const Values& values) const {
    using Number = std::remove_cvref_t<decltype(*std::data(values))>;
    write(first, type_for<Number>(), std::data(values), std::size(values));
  }
  void write(std::size_t first, io::Type type, const void* values, std::size_t count) const;
  /// Forgets the rows after the first `rows`, so that the next ones appended replace them.
  void keep_rows(std::size_t rows) const;

  const std::string& path() const;
  /// The elements written so far; after a resume, those that the checkpoint counted.
  std::size_t size() const;
  /// The whole rows among them.
  std::size_t rows() const;
  /// Those rows, for reading in blocks.
  io::Array array() const;

 private:
  friend class ResultFile;
  std::shared_ptr<StoredRows> rows_;
};

}  // namespace fieldwalk::outputs
