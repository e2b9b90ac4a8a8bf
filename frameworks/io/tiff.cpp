// TIFF: one image [y, x] or a stack [z, y, x] for each channel, in strips or tiles, with the values as
// stored.
#include <fmt/core.h>
#include <tiffio.h>

#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "frameworks/io/formats.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::io {
namespace {

struct PageFormat {
  std::uint32_t height = 0;
  std::uint32_t width = 0;
  std::uint16_t bits = 1;
  std::uint16_t channels = 1;
  std::uint16_t sample_format = SAMPLEFORMAT_UINT;
  std::uint16_t planar = PLANARCONFIG_CONTIG;
  std::uint16_t photometric = PHOTOMETRIC_MINISBLACK;

  bool operator==(const PageFormat&) const = default;
};

/// Sample `index` of a row that is packed from the most significant bit down. libtiff has already put
/// 24-bit samples into the host's byte order.
std::int64_t packed_sample(const std::byte* row, std::size_t index, const PageFormat& format) {
  std::int64_t value = 0;
  if (format.bits == 24) {
    std::memcpy(&value, row + 3 * index, 3);
  } else {
    for (std::size_t bit = index * format.bits; bit < (index + 1) * format.bits; ++bit) {
      value = value << 1 | (std::to_integer<int>(row[bit / 8]) >> (7 - bit % 8) & 1);
    }
  }
  const bool is_negative = format.sample_format == SAMPLEFORMAT_INT && value >> (format.bits - 1) != 0;
  return is_negative ? value - (std::int64_t{1} << format.bits) : value;
}

class TiffStack {
 public:
  explicit TiffStack(const std::filesystem::path& path) : name_(path.string()) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_message, &warning_);
    tiff_.reset(TIFFOpenExt(path.c_str(), "rm", options.get()));
    if (!tiff_) fail("cannot open it as TIFF");
    list_pages();
    choose_type();
    // No codec in use packs an image by more than this, so the header is wrong.
    if (element_count(shape()) / 1000000 > std::filesystem::file_size(path) || page_size() > std::size_t{1}
                                                                                                 << 32) {
      fail(fmt::format("its header claims {} pixels, more than the file can hold", to_string(shape())));
    }
  }

  Type type() const { return type_; }
  Shape shape() const {
    return pages_.size() == 1 ? Shape{format_.height, format_.width, format_.channels}
                              : Shape{pages_.size(), format_.height, format_.width, format_.channels};
  }

  void read(std::size_t first, std::span<std::byte> out) {
    const std::scoped_lock lock(mutex_);
    while (!out.empty()) {
      decode(first / page_size());
      const auto part = std::span(pixels_).subspan(first % page_size() * size_of(type_));
      const std::size_t bytes = std::min(part.size(), out.size());
      std::memcpy(out.data(), part.data(), bytes);
      out = out.subspan(bytes);
      first += bytes / size_of(type_);
    }
  }

 private:
  static int keep_message(TIFF* /*tiff*/, void* text, const char* /*module*/, const char* format,
                          va_list values) {
    std::array<char, 256> message{};
    std::vsnprintf(message.data(), message.size(), format, values);
    *static_cast<std::string*>(text) = message.data();
    return 1;
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError({name_}, error_.empty() ? std::string(cause) : fmt::format("{}: {}", cause, error_));
  }

  template <class Value>
  Value field(std::uint32_t tag) const {
    Value value{};
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }

  std::size_t page_size() const { return std::size_t{format_.height} * format_.width * format_.channels; }

  void list_pages() {
    const char* description = "";
    TIFFGetField(tiff_.get(), TIFFTAG_IMAGEDESCRIPTION, &description);
    const char* images = std::strstr(description, "\nimages=");
    const std::size_t promised = images != nullptr ? std::strtoull(images + 8, nullptr, 10) : 0;
    do {
      if ((field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0) continue;
      const PageFormat format{
          field<std::uint32_t>(TIFFTAG_IMAGELENGTH),   field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
          field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE), field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL),
          field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT),  field<std::uint16_t>(TIFFTAG_PLANARCONFIG),
          field<std::uint16_t>(TIFFTAG_PHOTOMETRIC)};
      if (pages_.empty()) format_ = format;
      if (format != format_)
        fail(fmt::format("page {} differs from the first in size or type", pages_.size()));
      pages_.push_back(TIFFCurrentDirOffset(tiff_.get()));
      error_.clear();
    } while (TIFFReadDirectory(tiff_.get()) != 0);
    if (!error_.empty() || pages_.empty()) fail(fmt::format("page {} is damaged or cut off", pages_.size()));
    if (promised > pages_.size()) {
      fail(fmt::format("it lists {} of the {} pages that ImageJ wrote; save it as BigTIFF", pages_.size(),
                       promised));
    }
  }

  void choose_type() {
    if (format_.photometric == PHOTOMETRIC_YCBCR ||
        (format_.channels > 2 && format_.photometric > PHOTOMETRIC_RGB))
      fail("its colours are neither grey nor RGB; save it as one of those");
    const char kind = format_.sample_format == SAMPLEFORMAT_IEEEFP ? 'f'
                      : format_.sample_format == SAMPLEFORMAT_INT  ? 'i'
                                                                   : 'u';
    const auto type = type_of(kind, std::bit_ceil((format_.bits + 7U) / 8));
    if (!type || format_.sample_format > SAMPLEFORMAT_VOID ||
        (is_packed(*type) && (kind == 'f' || format_.bits > 32))) {
      fail(fmt::format("its {}-bit samples of format {} are not supported", format_.bits,
                       format_.sample_format));
    }
    type_ = *type;
  }

  bool is_packed(Type type) const { return format_.bits != 8 * size_of(type); }

  /// Puts `count` samples `stride` elements apart.
  void unpack(const std::byte* row, std::size_t count, std::byte* out, std::size_t stride) const {
    if (!is_packed(type_) && stride == 1) {
      std::memcpy(out, row, count * size_of(type_));
      return;
    }
    visit_type(type_, [&](auto sample) {
      for (std::size_t index = 0; index < count; ++index) {
        if (is_packed(type_)) {
          sample = static_cast<decltype(sample)>(packed_sample(row, index, format_));
        } else {
          std::memcpy(&sample, row + index * sizeof sample, sizeof sample);
        }
        std::memcpy(out + index * stride * sizeof sample, &sample, sizeof sample);
      }
    });
  }

  /// A strip is a tile as wide as the image.
  void decode(std::size_t page) {
    if (decoded_ == page) return;
    decoded_.reset();
    TIFF* tiff = tiff_.get();
    if (TIFFSetSubDirectory(tiff, pages_[page]) == 0) fail(fmt::format("page {} is damaged", page));
    const bool is_tiled = TIFFIsTiled(tiff) != 0;
    const std::size_t width = is_tiled ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : format_.width;
    const std::size_t height = is_tiled
                                   ? field<std::uint32_t>(TIFFTAG_TILELENGTH)
                                   : std::min(field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), format_.height);
    if (width * height == 0 || width * height > 4 * page_size() + (1 << 24))
      fail(fmt::format("page {} is damaged", page));
    const std::size_t planes = format_.planar == PLANARCONFIG_SEPARATE ? format_.channels : 1;
    const std::size_t samples = format_.channels / planes;
    const std::size_t row_bytes = (width * samples * format_.bits + 7) / 8;
    std::vector<std::byte> tile(row_bytes * height);
    pixels_.resize(page_size() * size_of(type_));
    std::uint32_t index = 0;
    const std::size_t bands = (format_.height + height - 1) / height;
    for (std::size_t band = 0; band < planes * bands; ++band) {
      const std::size_t top = band % bands * height;
      const std::size_t rows = std::min(height, format_.height - top);
      for (std::size_t left = 0; left < format_.width; left += width) {
        const tmsize_t bytes = (is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
            tiff, index++, tile.data(), static_cast<tmsize_t>(tile.size()));
        if (bytes < static_cast<tmsize_t>(rows * row_bytes)) fail(fmt::format("cannot decode page {}", page));
        for (std::size_t row = 0; row < rows; ++row) {
          unpack(&tile[row * row_bytes], std::min(width, format_.width - left) * samples,
                 &pixels_[(((top + row) * format_.width + left) * format_.channels + band / bands) *
                          size_of(type_)],
                 planes);
        }
      }
    }
    decoded_ = page;
  }

  std::string name_;
  std::string error_;
  std::string warning_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
  PageFormat format_;
  Type type_ = Type::UInt8;
  std::vector<std::uint64_t> pages_;
  std::mutex mutex_;
  std::optional<std::size_t> decoded_;
  std::vector<std::byte> pixels_;
};

}  // namespace

std::unique_ptr<DataFile> open_tiff(const std::filesystem::path& path) {
  const auto stack = std::make_shared<TiffStack>(path);
  return open_picture(path,
                      {stack->shape(), stack->type(),
                       [stack](std::size_t first, std::span<std::byte> out) { stack->read(first, out); },
                       Array::Access::Sequential});
}

}  // namespace fieldwalk::io
