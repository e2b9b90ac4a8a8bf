#pragma once

#include <bit>
#include <filesystem>
#include <span>
#include <string>

#include "frameworks/io/array.hpp"

namespace fieldwalk::io {

/// A regular file, open for reading at any offset from any thread. Faults are InputErrors.
class BinaryFile {
 public:
  explicit BinaryFile(const std::filesystem::path& path);
  BinaryFile(const BinaryFile&) = delete;
  BinaryFile& operator=(const BinaryFile&) = delete;
  ~BinaryFile();

  std::size_t size() const { return size_; }
  void read(std::size_t offset, std::span<std::byte> out) const;
  std::string read_all() const;

 private:
  std::string name_;
  int descriptor_;
  std::size_t size_ = 0;
};

/// Puts elements that are stored in `order` into the host's order.
void to_host_order(std::span<std::byte> elements, std::size_t element_bytes, std::endian order);

/// An array that lies in one piece in a file, from `offset` on.
Array contiguous_array(const std::filesystem::path& path, std::size_t offset, Shape shape, Type type,
                       std::endian order);

}  // namespace fieldwalk::io
