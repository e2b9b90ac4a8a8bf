#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "frameworks/compute/buffer.hpp"
#include "frameworks/grid/grid.hpp"

namespace fieldwalk::grid {

/// Hands a field's values to `take(std::span<const T>)` in [z, y, x] order, in blocks and without padding.
template <class T, class Take>
void read_field(const Grid& grid, const compute::Buffer<T>& field, Take take) {
  const std::size_t pitch = grid.pitch(), size = grid.field_size();
  std::vector<T> block(std::min(size, std::size_t{1} << 20));
  for (std::size_t first = 0; first < size; first += block.size()) {
    const std::size_t end = std::min(size, first + block.size());
    field.read({block.data(), end - first}, first);
    T* kept = block.data();
    for (std::size_t row = first / pitch * pitch; row < end; row += pitch) {
      for (std::size_t index = std::max(row, first); index < std::min(row + grid.cells[0], end); ++index)
        *kept++ = block[index - first];
    }
    take(std::span<const T>(block.data(), kept));
  }
}

}  // namespace fieldwalk::grid
