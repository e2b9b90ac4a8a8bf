// PNG: the samples as stored, with no gamma applied. A palette gives its colours.
#include <fmt/core.h>
#include <png.h>

#include <array>
#include <bit>
#include <cstring>

#include "frameworks/io/binary_file.hpp"
#include "frameworks/io/formats.hpp"
#include "frameworks/io/writers.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::io {
namespace {

/// libpng's state. Its errors arrive as InputErrors that name the file.
struct Png {
  Png(const std::filesystem::path& path, bool writes) : where{path.string()}, is_writer(writes) {
    const auto raise = [](png_structp png, const char* cause) {
      throw InputError(*static_cast<Location*>(png_get_error_ptr(png)), fmt::format("PNG: {}", cause));
    };
    state = (writes ? png_create_write_struct : png_create_read_struct)(PNG_LIBPNG_VER_STRING, &where, raise,
                                                                        [](png_structp, const char*) {});
    info = png_create_info_struct(state);
  }
  Png(const Png&) = delete;
  Png& operator=(const Png&) = delete;
  ~Png() {
    is_writer ? png_destroy_write_struct(&state, &info) : png_destroy_read_struct(&state, &info, nullptr);
  }

  void use_host_order() const {
    if (std::endian::native == std::endian::little) png_set_swap(state);
  }

  Location where;
  bool is_writer;
  png_structp state;
  png_infop info;
};

Array decode_png(const std::filesystem::path& path) {
  const std::string bytes = BinaryFile(path).read_all();
  std::string_view rest = bytes;
  const Png png(path, false);
  png_set_read_fn(png.state, &rest, [](png_structp state, png_bytep out, std::size_t count) {
    auto& unread = *static_cast<std::string_view*>(png_get_io_ptr(state));
    if (count > unread.size()) png_error(state, "the file is cut off");
    std::memcpy(out, unread.data(), count);
    unread.remove_prefix(count);
  });
  png_read_info(png.state, png.info);
  const std::size_t height = png_get_image_height(png.state, png.info);
  // Deflate packs by at most 1032 to 1.
  if (height * png_get_rowbytes(png.state, png.info) / 1100 > bytes.size())
    png_error(png.state, "the header claims more pixels than the file can hold");
  if (png_get_color_type(png.state, png.info) == PNG_COLOR_TYPE_PALETTE) png_set_palette_to_rgb(png.state);
  png_set_packing(png.state);
  png.use_host_order();
  png_set_interlace_handling(png.state);
  png_read_update_info(png.state, png.info);

  const std::size_t row_bytes = png_get_rowbytes(png.state, png.info);
  const auto pixels = std::make_shared<std::vector<png_byte>>(height * row_bytes);
  std::vector<png_bytep> rows(height);
  for (std::size_t row = 0; row < height; ++row) rows[row] = &(*pixels)[row * row_bytes];
  png_read_image(png.state, rows.data());
  const Type type = png_get_bit_depth(png.state, png.info) == 16 ? Type::UInt16 : Type::UInt8;
  return {{height, png_get_image_width(png.state, png.info), png_get_channels(png.state, png.info)},
          type,
          [pixels, type](std::size_t first, std::span<std::byte> out) {
            std::memcpy(out.data(), pixels->data() + first * size_of(type), out.size());
          }};
}

}  // namespace

std::unique_ptr<DataFile> open_png(const std::filesystem::path& path) {
  return open_picture(path, decode_png(path));
}

void write_png(const NewFile& file, const Array& pixels) {
  const Shape& shape = pixels.shape();
  const Png png(file.path(), true);
  const NewFile* destination = &file;
  png_set_write_fn(
      png.state, static_cast<void*>(&destination),
      [](png_structp state, png_bytep bytes, std::size_t count) {
        (*static_cast<const NewFile**>(png_get_io_ptr(state)))->write(std::as_bytes(std::span(bytes, count)));
      },
      [](png_structp) {});
  constexpr std::array kinds{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
  png_set_IHDR(png.state, png.info, shape[2], shape[1], 8 * static_cast<int>(size_of(pixels.type())),
               kinds.at(shape[3] - 1), PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
               PNG_FILTER_TYPE_DEFAULT);
  png_set_compression_level(png.state, 3);
  png_write_info(png.state, png.info);
  png.use_host_order();
  std::vector<png_byte> row(shape[2] * shape[3] * size_of(pixels.type()));
  for (std::size_t y = 0; y < shape[1]; ++y) {
    pixels.read_bytes(y * shape[2] * shape[3], std::as_writable_bytes(std::span(row)));
    png_write_row(png.state, row.data());
  }
  png_write_end(png.state, nullptr);
}

}  // namespace fieldwalk::io
