#include "frameworks/io/hdf5_chunks.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

namespace fieldwalk::io::hdf5 {
namespace {

/// A band of chunks across the rows is unpacked whole, so it must be small beside what readers ask for.
constexpr std::size_t largest_band_bytes = std::size_t{8} << 20;

/// A dataset seen as rows and columns; one axis is one row.
struct ChunkGrid {
  Handle dataset;
  bool is_matrix;
  std::size_t item;
  std::size_t columns;
  std::array<hsize_t, 2> chunk;
  std::vector<H5Z_filter_t> filters;

  /// False if the chunk was never written or is damaged, which HDF5 itself must deal with.
  bool unpack(std::array<hsize_t, 2> corner, std::vector<Bytef>& bytes, std::vector<Bytef>& spare) const {
    const hsize_t* offset = is_matrix ? corner.data() : &corner[1];
    const std::size_t size = chunk[0] * chunk[1] * item;
    hsize_t stored = 0;
    std::uint32_t skipped = 0;
    if (H5Dget_chunk_storage_size(dataset, offset, &stored) < 0 || stored == 0 || stored > 2 * size + 64)
      return false;
    bytes.resize(stored);
    if (H5Dread_chunk(dataset, H5P_DEFAULT, offset, &skipped, bytes.data()) < 0) return false;
    for (std::size_t index = filters.size(); index-- > 0;) {
      if ((skipped >> index & 1) != 0) continue;
      spare.resize(size);
      if (filters[index] == H5Z_FILTER_DEFLATE) {
        uLongf inflated = size;
        if (uncompress(spare.data(), &inflated, bytes.data(), bytes.size()) != Z_OK || inflated != size)
          return false;
      } else {
        if (bytes.size() != size) return false;
        unshuffle(bytes.data(), spare.data(), size / item, item);
      }
      std::swap(bytes, spare);
    }
    return bytes.size() == size;
  }

  static void unshuffle(const Bytef* from, Bytef* to, std::size_t count, std::size_t item) {
    for (std::size_t byte = 0; byte < item; ++byte) {
      for (std::size_t element = 0; element < count; ++element)
        to[element * item + byte] = from[byte * count + element];
    }
  }

  bool read(std::size_t first, std::span<std::byte> out) const {
    const std::size_t last = first + out.size() / item;
    const std::size_t top = first / columns;
    const std::size_t bottom = (last - 1) / columns;
    const std::size_t left = top == bottom ? first % columns : 0;
    const std::size_t right = top == bottom ? (last - 1) % columns : columns - 1;
    std::vector<Bytef> bytes;
    std::vector<Bytef> spare;
    for (std::size_t y = top - top % chunk[0]; y <= bottom; y += chunk[0]) {
      for (std::size_t x = left - left % chunk[1]; x <= right; x += chunk[1]) {
        if (!unpack({y, x}, bytes, spare)) return false;
        for (std::size_t row = 0; row < chunk[0]; ++row) {
          const std::size_t start = (y + row) * columns + x;
          const std::size_t from = std::max(start, first);
          const std::size_t to = std::min(start + std::min<std::size_t>(chunk[1], columns - x), last);
          if (from < to)
            std::memcpy(&out[(from - first) * item], &bytes[(row * chunk[1] + from - start) * item],
                        (to - from) * item);
        }
      }
    }
    return true;
  }
};

}  // namespace

Array with_parallel_chunks(Handle dataset, const Array& plain) {
  const Handle creation(H5Dget_create_plist(dataset), "read a dataset's properties");
  const int rank = static_cast<int>(plain.shape().size());
  unsigned options = 0;
  if (rank > 2 || H5Pget_layout(creation) != H5D_CHUNKED || H5Pget_chunk_opts(creation, &options) < 0 ||
      options != 0) {
    return plain;
  }
  const auto grid = std::make_shared<ChunkGrid>(
      ChunkGrid{std::move(dataset), rank == 2, size_of(plain.type()), plain.shape().back(), {1, 1}});
  check(H5Pget_chunk(creation, rank, &grid->chunk[2 - rank]), "read a dataset's chunks");
  for (int index = 0; index < H5Pget_nfilters(creation); ++index) {
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, index, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
    if (filter != H5Z_FILTER_DEFLATE && filter != H5Z_FILTER_SHUFFLE) return plain;
    grid->filters.push_back(filter);
  }
  const std::size_t band = grid->chunk[0] > 1 ? grid->chunk[0] * grid->columns
                                              : std::min<std::size_t>(grid->chunk[1], grid->columns);
  if (plain.size() == 0 ||
      std::max<std::size_t>(band, grid->chunk[0] * grid->chunk[1]) * grid->item > largest_band_bytes)
    return plain;
  return {plain.shape(), plain.type(),
          [grid, plain](std::size_t first, std::span<std::byte> out) {
            silence();
            if (!grid->read(first, out)) plain.read_bytes(first, out);
          },
          Array::Access::Parallel, band};
}

}  // namespace fieldwalk::io::hdf5
