#include "frameworks/io/writers.hpp"

#include <fmt/core.h>
#include <tiffio.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <memory>
#include <stdexcept>

namespace fieldwalk::io {
namespace {

/// NumPy's 'i', 'u' or 'f'.
char kind_of(Type type) { return name_of(type).front(); }

}  // namespace

std::string npy_descriptor(Type type) {
  return fmt::format("'{}{}{}'", std::endian::native == std::endian::little ? '<' : '>', kind_of(type),
                     size_of(type));
}

void write_npy_header(const NewFile& file, const std::string& descriptor, const Shape& shape) {
  std::string header = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': (", descriptor);
  for (const std::size_t length : shape) header += fmt::format("{}, ", length);
  header += ")}";
  const std::size_t length_bytes = header.size() < 60000 ? 2 : 4;
  std::string start = fmt::format("\x93NUMPY{}{}", static_cast<char>(length_bytes / 2), '\0');
  header.append(63 - (start.size() + length_bytes + header.size()) % 64, ' ') += '\n';
  for (std::size_t byte = 0; byte < length_bytes; ++byte)
    start += static_cast<char>(header.size() >> 8 * byte);
  file.write(start + header);
}

void write_npy(const NewFile& file, const Array& array) {
  write_npy_header(file, npy_descriptor(array.type()), array.shape());
  constexpr std::size_t block_size = 1 << 20;
  std::vector<std::byte> block;
  for (std::size_t first = 0; first < array.size(); first += block_size) {
    block.resize(std::min(block_size, array.size() - first) * size_of(array.type()));
    array.read_bytes(first, block);
    file.write(block);
  }
}

void write_tiff(const NewFile& file, const Array& pixels) {
  const Shape& shape = pixels.shape();
  const std::size_t item = size_of(pixels.type()), row_size = shape[2] * shape[3];
  const auto check = [&](bool done) {
    if (!done) throw std::runtime_error("cannot write " + file.path().string());
  };
  const bool is_big = pixels.size() * item + 4096 * shape[0] > 4'000'000'000;
  const std::unique_ptr<TIFF, decltype(&TIFFClose)> owner(
      TIFFFdOpen(dup(file.descriptor()), file.path().c_str(), is_big ? "w8" : "w"), TIFFClose);
  TIFF* tiff = owner.get();
  check(tiff != nullptr);
  const char kind = kind_of(pixels.type());
  const std::size_t strip_rows = std::clamp<std::size_t>((1 << 20) / row_size, 1, shape[1]);
  const auto set = [&](std::uint32_t tag, std::size_t value) {
    check(TIFFSetField(tiff, tag, static_cast<std::uint32_t>(value)) != 0);
  };
  std::vector<std::byte> strip;
  for (std::size_t page = 0; page < shape[0]; ++page) {
    set(TIFFTAG_IMAGELENGTH, shape[1]);
    set(TIFFTAG_IMAGEWIDTH, shape[2]);
    set(TIFFTAG_SAMPLESPERPIXEL, shape[3]);
    set(TIFFTAG_BITSPERSAMPLE, 8 * item);
    set(TIFFTAG_SAMPLEFORMAT, kind == 'f'   ? SAMPLEFORMAT_IEEEFP
                              : kind == 'i' ? SAMPLEFORMAT_INT
                                            : SAMPLEFORMAT_UINT);
    set(TIFFTAG_PHOTOMETRIC, shape[3] >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    set(TIFFTAG_ROWSPERSTRIP, strip_rows);
    const std::array<std::uint16_t, 1> alpha{EXTRASAMPLE_UNASSALPHA};
    if (shape[3] % 2 == 0) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, alpha.data());
    for (std::size_t row = 0; row < shape[1]; row += strip_rows) {
      strip.resize(std::min(strip_rows, shape[1] - row) * row_size * item);
      pixels.read_bytes((page * shape[1] + row) * row_size, strip);
      check(TIFFWriteEncodedStrip(tiff, row / strip_rows, strip.data(), std::ssize(strip)) >= 0);
    }
    check(TIFFWriteDirectory(tiff) != 0);
  }
}

}  // namespace fieldwalk::io
