#include "frameworks/io/binary_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

#include "frameworks/support/error.hpp"

namespace fieldwalk::io {
namespace {

template <std::size_t Bytes>
void reverse_each(std::span<std::byte> elements) {
  for (std::size_t at = 0; at < elements.size(); at += Bytes) {
    for (std::size_t k = 0; k < Bytes / 2; ++k) std::swap(elements[at + k], elements[at + Bytes - 1 - k]);
  }
}

}  // namespace

BinaryFile::BinaryFile(const std::filesystem::path& path)
    : name_(path.string()), descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) throw InputError({name_}, fmt::format("cannot open it: {}", std::strerror(errno)));
  struct stat status {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    throw InputError({name_}, "it is not a regular file");
  }
  size_ = status.st_size;
}

BinaryFile::~BinaryFile() { close(descriptor_); }

void BinaryFile::read(std::size_t offset, std::span<std::byte> out) const {
  while (!out.empty()) {
    const ssize_t count = pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw InputError({name_}, fmt::format("cannot read it: {}", std::strerror(errno)));
    if (count == 0) throw InputError({name_}, fmt::format("the file ends early, at byte {}", offset));
    offset += count;
    out = out.subspan(count);
  }
}

std::string BinaryFile::read_all() const {
  std::string text(size_, '\0');
  read(0, std::as_writable_bytes(std::span(text)));
  return text;
}

void to_host_order(std::span<std::byte> elements, std::size_t element_bytes, std::endian order) {
  if (order == std::endian::native) return;
  if (element_bytes == 2) reverse_each<2>(elements);
  if (element_bytes == 4) reverse_each<4>(elements);
  if (element_bytes == 8) reverse_each<8>(elements);
}

Array contiguous_array(const std::filesystem::path& path, std::size_t offset, Shape shape, Type type,
                       std::endian order) {
  const auto file = std::make_shared<const BinaryFile>(path);
  const std::size_t end = offset + element_count(shape) * size_of(type);
  if (end > file->size()) {
    throw InputError({path.string()},
                     fmt::format("the file is cut off: {} values of {} need {} bytes, and it has {}",
                                 to_string(shape), name_of(type), end, file->size()));
  }
  return {std::move(shape), type, [=](std::size_t first, std::span<std::byte> out) {
            file->read(offset + first * size_of(type), out);
            to_host_order(out, size_of(type), order);
          }};
}

}  // namespace fieldwalk::io
