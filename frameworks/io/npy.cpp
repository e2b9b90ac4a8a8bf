#include "frameworks/io/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "frameworks/io/binary_file.hpp"
#include "frameworks/io/formats.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::io {
namespace {

/// Where the C-order index `rest` of the axes after the first lies among those axes in Fortran order.
std::size_t fortran_place(std::size_t rest, const Shape& shape) {
  std::size_t place = 0;
  for (std::size_t axis = shape.size(); axis-- > 1; rest /= shape[axis])
    place = place * shape[axis] + rest % shape[axis];
  return place;
}

/// In Fortran order a block's share of each column is one run. Short columns are fetched many at a time.
void read_transposed(const Array& stored, const Shape& shape, std::size_t first, std::span<std::byte> out) {
  const std::size_t item = size_of(stored.type());
  const std::size_t columns = stored.size() / shape[0];
  const std::size_t count = out.size() / item;
  const std::size_t least_fetch = shape.size() == 2 && shape[0] * item <= 4096 ? 1 << 16 : 0;
  std::vector<std::byte> window;
  std::size_t window_start = 0;
  for (std::size_t offset = 0; offset < std::min(columns, count); ++offset) {
    const std::size_t start =
        fortran_place((first + offset) % columns, shape) * shape[0] + (first + offset) / columns;
    const std::size_t length = (count - offset + columns - 1) / columns;
    if (start < window_start || (start + length - window_start) * item > window.size()) {
      window_start = start;
      window.resize(std::min(std::max(length, least_fetch), stored.size() - start) * item);
      stored.read_bytes(start, window);
    }
    for (std::size_t row = 0; row < length; ++row) {
      std::memcpy(&out[(offset + row * columns) * item], &window[(start + row - window_start) * item], item);
    }
  }
}

class NpyFile : public DataFile {
 public:
  NpyFile(const std::filesystem::path& path, const std::shared_ptr<const BinaryFile>& file)
      : DataFile(path),
        npy_({path.string(), file->size(),
              [file](std::size_t offset, std::span<std::byte> out) { file->read(offset, out); }}) {
    names_ = {path.stem().string()};
  }

 private:
  Array numbers(std::size_t /*position*/) const override { return npy_.numbers(); }
  std::vector<std::string> texts(std::size_t /*position*/) const override { return npy_.texts(); }

  Npy npy_;
};

}  // namespace

Npy::Npy(NpyBytes bytes) : bytes_(std::move(bytes)) {
  std::array<unsigned char, 12> start{};
  if (bytes_.size >= start.size()) bytes_.read(0, std::as_writable_bytes(std::span(start)));
  if (std::memcmp(start.data(), "\x93NUMPY", 6) != 0 || start[6] < 1 || start[6] > 3)
    fail("it is not in NumPy's NPY format");
  const std::size_t length_bytes = start[6] == 1 ? 2 : 4;
  std::size_t length = 0;
  for (std::size_t byte = length_bytes; byte-- > 0;) length = length << 8 | start[8 + byte];
  data_offset_ = 8 + length_bytes + length;
  if (data_offset_ > bytes_.size || length > 1 << 20) fail("the NPY header is damaged");
  std::string header(length, '\0');
  bytes_.read(8 + length_bytes, std::as_writable_bytes(std::span(header)));
  parse_header(header);
  if (element_count(shape_) > (bytes_.size - data_offset_) / item_bytes_) {
    fail(fmt::format("the file is cut off: its header promises {} values of '{}', and {} bytes follow",
                     to_string(shape_), descriptor_, bytes_.size - data_offset_));
  }
}

void Npy::parse_header(std::string_view header) {
  const auto after = [&](std::string_view key) {
    const std::size_t at = header.find(key);
    const std::size_t value =
        at == std::string_view::npos ? at : header.find_first_not_of("'\": ", at + key.size());
    if (value == std::string_view::npos) fail("the NPY header is damaged");
    return header.substr(value);
  };
  const std::string_view type = after("descr");
  if (type.starts_with('['))
    fail("it holds a structured array; save its fields as an NPZ file with numpy.savez");
  descriptor_ = type.substr(0, type.find_first_of("'\""));
  if (descriptor_.size() > 2) {
    order_ = descriptor_[0] == '>' ? std::endian::big : std::endian::little;
    kind_ = descriptor_[1];
    std::uint32_t length = 0;
    std::from_chars(&descriptor_[2], descriptor_.data() + descriptor_.size(), length);
    item_bytes_ = std::size_t{length} * (kind_ == 'U' ? 4 : 1);
  }
  if (item_bytes_ == 0) fail(fmt::format("its type '{}' holds neither numbers nor text", descriptor_));
  is_fortran_ = after("fortran_order").starts_with("True");
  std::string_view lengths = after("shape");
  while (!lengths.starts_with(')')) {
    lengths.remove_prefix(std::min(lengths.find_first_not_of("(L, "), lengths.size()));
    if (lengths.starts_with(')')) break;
    const auto [end, error] = std::from_chars(lengths.begin(), lengths.end(), shape_.emplace_back());
    if (error != std::errc{}) fail("the NPY header is damaged");
    lengths = {end, lengths.end()};
  }
}

Array Npy::numbers() const {
  if (kind_ == 'U' || kind_ == 'S') fail("it holds text; list its values in `levels` to number them");
  const std::optional<Type> type = type_of(kind_ == 'b' ? 'u' : kind_, item_bytes_);
  if (!type)
    fail(fmt::format("its type '{}' is not supported; save it as float32, float64 or integers", descriptor_));
  Array stored(
      shape_, *type,
      [npy = *this](std::size_t first, std::span<std::byte> out) {
        npy.bytes_.read(npy.data_offset_ + first * npy.item_bytes_, out);
        to_host_order(out, npy.item_bytes_, npy.order_);
      },
      bytes_.access);
  if (!is_fortran_ || shape_.size() < 2) return stored;
  Array columns = stored;
  if (bytes_.access ==
      Array::Access::Sequential) {  // It cannot be read out of order, so it is held in memory.
    const auto held = std::make_shared<std::vector<std::byte>>(stored.size() * item_bytes_);
    stored.read_bytes(0, *held);
    columns = Array(shape_, *type, [held, item = item_bytes_](std::size_t first, std::span<std::byte> out) {
      std::memcpy(out.data(), held->data() + first * item, out.size());
    });
  }
  return {shape_, *type, [columns](std::size_t first, std::span<std::byte> out) {
            read_transposed(columns, columns.shape(), first, out);
          }};
}

std::vector<std::string> Npy::texts() const {
  if ((kind_ != 'U' && kind_ != 'S') || shape_.size() != 1)
    fail("it is not a list of text, so `levels` does not apply");
  std::vector<std::string> words(shape_[0]);
  std::vector<std::byte> item(words.empty() ? 0 : item_bytes_);
  for (std::size_t index = 0; index < words.size(); ++index) {
    bytes_.read(data_offset_ + index * item_bytes_, item);
    if (kind_ == 'S') {
      words[index].assign(reinterpret_cast<const char*>(item.data()), item.size());
    } else {
      to_host_order(item, 4, order_);
      const std::u32string_view letters(reinterpret_cast<const char32_t*>(item.data()), item.size() / 4);
      words[index] = std::filesystem::path(letters).string();  // The standard library's UTF-32 to UTF-8.
    }
    words[index].resize(std::strlen(words[index].c_str()));
  }
  return words;
}

void Npy::fail(std::string_view cause) const { throw InputError({bytes_.name}, cause); }

std::unique_ptr<DataFile> open_npy(const std::filesystem::path& path) {
  return std::make_unique<NpyFile>(path, std::make_shared<const BinaryFile>(path));
}

}  // namespace fieldwalk::io
