#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "frameworks/compute/device_info.hpp"
#include "frameworks/support/precision.hpp"

/// Real orthonormal series on a grid, by the kernels of kernels/fft/. Each axis is a Fourier series or a
/// cosine series, whose coefficients lie in `slots` (kernels/fft/pairs.cl).
namespace fieldwalk::fft {

struct Shape {
  int dimensions = 1;
  std::array<std::size_t, 3> cells = {1, 1, 1};
  std::array<bool, 3> cosine = {false, false, false};
};

/// Choices that change the speed alone. A 0 is chosen from the device and the shape.
struct Tuning {
  struct PerAxis {
    std::size_t largest_radix = 0;
    std::size_t threads = 0;
    std::size_t batch = 0;
  };
  std::array<PerAxis, 3> axes;
  std::size_t tile_x = 0;
  std::size_t tile_y = 0;
  std::size_t read_ahead = 0;
  std::size_t twiddle_run = 0;
  std::size_t local_bytes = 0;  ///< That a work-group may use. With 1, VkFFT does every transform.
};

/// Larger radices are primes that kernels/fft/prime_stage.cl sums directly, `prime_width` results at a time.
constexpr std::size_t largest_butterfly = 20;
constexpr std::size_t largest_prime = 521;
constexpr std::size_t prime_width = 4;

/// How the lines along one axis are transformed.
struct Axis {
  std::size_t length = 1;
  bool cosine = false;
  std::vector<std::size_t> radices;  ///< None if VkFFT does it.
  std::size_t lines = 0;             ///< In lanes, with the padding.
  std::size_t threads = 1;           ///< For each line.
  std::size_t batch = 1;             ///< Lines side by side in a work-group.
  std::size_t group_size = 1;

  bool fused() const { return !radices.empty(); }
  std::size_t groups() const { return lines * threads / group_size; }
  std::size_t slots() const { return (length + 1) / 2 * 2; }
  /// The distance in memory between a butterfly's values, for each stage.
  std::vector<std::size_t> strides() const;
  /// The lanes of local memory that a line takes.
  std::size_t positions() const { return fused() ? radices[0] * strides()[0] : length; }

  /// A slot's mode: periods along a periodic axis, half-periods along another; -1 if it holds none.
  long mode(std::size_t slot) const;
  /// That over the highest mode that the cells can carry.
  double band(std::size_t slot) const;
  /// A slot's basis function at a place from 0 to 1 along the axis. Its mean square over the cells is 1.
  double basis(std::size_t slot, double place) const;
};

/// How a grid is laid out and shared among work-items. A 1-D grid is a 2-D one with one row.
struct Layout {
  /// `channels` lines of each axis must fit in a work-group's local memory for that axis to be fused.
  Layout(const compute::DeviceInfo& device, Precision precision, const Shape& shape, std::size_t channels,
         const Tuning& tuning = {});

  int last_axis() const { return dimensions == 3 ? 2 : 1; }
  /// The values of one channel of the work array.
  std::size_t work_size() const { return plane_size * axes[2].length; }
  /// The values of one field's series, in the layout of the last axis's kernel.
  std::size_t series_size() const { return axes[last_axis()].lines * axes[last_axis()].slots() * lanes; }

  int dimensions;
  Precision precision;
  std::size_t lanes = 2;
  std::array<Axis, 3> axes;
  std::size_t padded_x = 0, padded_y = 0, plane_size = 0;
  std::size_t tile_x = 0, tile_y = 0;
  std::size_t read_ahead = 1, twiddle_run = 1;
};

/// The fewest radices, none above `largest` unless it is prime, whose product is `length`, largest first.
/// One prime above `largest_butterfly` may follow them. None if that is not enough.
std::vector<std::size_t> choose_radices(std::size_t length, std::size_t largest);

}  // namespace fieldwalk::fft
