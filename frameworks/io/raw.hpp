#pragma once

#include <bit>
#include <filesystem>
#include <memory>

#include "frameworks/io/array.hpp"
#include "frameworks/io/binary_file.hpp"

namespace fieldwalk::io {

/// A file header, then records, each a header followed by its samples.
struct RawLayout {
  Type type = Type::Int16;
  std::endian byte_order = std::endian::little;
  std::size_t file_header_bytes = 0;
  std::size_t record_header_bytes = 0;
  std::size_t record_samples = 0;  ///< 0: one record, to the end of the file.
};

/// Binary samples as digitisers write them.
class RawFile {
 public:
  RawFile(const std::filesystem::path& path, const RawLayout& layout);

  /// [records, samples], or [samples] when the layout gives no record length.
  Array samples() const;
  /// One value for each record, from this place in its header.
  Array header_field(std::size_t offset, Type type) const;
  /// The bytes after the last whole record or sample.
  std::size_t leftover_bytes() const { return leftover_bytes_; }

 private:
  /// `count` values of `type` at `offset` in each record.
  Array strided(Shape shape, std::size_t offset, std::size_t count, Type type) const;

  std::shared_ptr<const BinaryFile> file_;
  RawLayout layout_;
  std::size_t record_samples_ = 0;
  std::size_t record_bytes_ = 0;
  std::size_t records_ = 0;
  std::size_t leftover_bytes_ = 0;
};

}  // namespace fieldwalk::io
