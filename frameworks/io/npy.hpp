#pragma once

#include <bit>
#include <functional>
#include <string>
#include <vector>

#include "frameworks/io/array.hpp"

namespace fieldwalk::io {

/// The bytes of one NPY stream: a file, or a member of an archive.
struct NpyBytes {
  std::string name;
  std::size_t size;
  std::function<void(std::size_t offset, std::span<std::byte> out)> read;
  Array::Access access = Array::Access::Parallel;
};

/// NumPy's format, versions 1 to 3, in either order of axes and of bytes.
class Npy {
 public:
  explicit Npy(NpyBytes bytes);

  Array numbers() const;
  std::vector<std::string> texts() const;

 private:
  void parse_header(std::string_view header);
  [[noreturn]] void fail(std::string_view cause) const;

  NpyBytes bytes_;
  std::size_t data_offset_ = 0;
  std::string descriptor_;
  char kind_ = 0;
  std::size_t item_bytes_ = 0;
  std::endian order_ = std::endian::little;
  bool is_fortran_ = false;
  Shape shape_;
};

}  // namespace fieldwalk::io
