#include "frameworks/fft/layout.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "frameworks/support/rounding.hpp"

namespace fieldwalk::fft {
namespace {

constexpr std::array<std::size_t, 16> butterflies = {20, 19, 17, 16, 15, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3};

bool is_prime(std::size_t radix) { return radix <= 5 ? radix != 4 : std::gcd(radix, 30) == 1; }

std::size_t chosen(std::size_t given, std::size_t otherwise) { return given != 0 ? given : otherwise; }

/// Radices no larger than `ceiling`. Of equally many, the most even ones keep the most work-items busy.
std::vector<std::size_t> best_radices(std::size_t length, std::size_t largest, std::size_t ceiling) {
  if (length <= 2) return {length};
  std::vector<std::size_t> best;
  for (const std::size_t radix : butterflies) {
    if (radix > ceiling || length % radix != 0 || (radix > largest && !is_prime(radix))) continue;
    std::vector<std::size_t> radices = {radix};
    if (radix != length) {
      const std::vector<std::size_t> rest = best_radices(length / radix, largest, radix);
      if (rest.empty()) continue;
      radices.insert(radices.end(), rest.begin(), rest.end());
    }
    if (best.empty() || radices.size() <= best.size()) best = radices;
  }
  return best;
}

/// What one axis's choices depend on.
struct Conditions {
  const compute::DeviceInfo& device;
  std::size_t cells;
  std::size_t local_lanes;  ///< For each channel.
  std::size_t lines;        ///< Without padding.
  bool strided;
  bool is_middle;
};

void share_plain_axis(Axis& axis, const Conditions& given) {
  axis.radices.clear();
  axis.threads = axis.batch = axis.group_size = 1;
  if (!given.device.is_gpu) return;
  axis.batch = given.strided ? std::min<std::size_t>(8, std::bit_ceil(given.lines)) : 1;
  axis.threads = std::bit_ceil((axis.length + 7) / 8);
  axis.group_size =
      std::min({axis.threads * axis.batch, std::size_t{256}, std::bit_floor(given.device.largest_group)});
}

void share_axis(Axis& axis, const Conditions& given, const Tuning::PerAxis& tuning) {
  // A small grid is bound by latency, which more work-items with smaller butterflies shorten.
  const bool gpu = given.device.is_gpu, small = given.cells <= (1U << 18);
  constexpr std::size_t longest = 1U << 16;
  if (axis.length <= longest) {
    axis.radices = choose_radices(axis.length, chosen(tuning.largest_radix, !gpu || small ? 8 : 16));
  }
  if (!axis.fused() || axis.positions() > given.local_lanes) return share_plain_axis(axis, given);

  const std::size_t largest_group = std::min<std::size_t>(given.device.largest_group, 512);
  std::size_t threads = 1, batch = 1;
  if (gpu) {
    const std::size_t last = axis.radices.back();
    threads = last > largest_butterfly ? axis.length / last * (last / 2 / prime_width + 1)
                                       : axis.length / axis.radices[0];
    // Where the grid cannot fill the device, a line gets up to a work-item for each pair of modes.
    if (last <= largest_butterfly && (small || (given.strided && given.cells <= (3U << 19)))) {
      threads = std::min(std::max<std::size_t>(threads, 128), axis.slots() / 2);
    }
    while (threads > largest_group) threads = (threads + 1) / 2;
    // Fill a few warps, and across a strided axis a cache line, while leaving work-groups for the whole
    // device.
    const std::size_t least_batch = given.is_middle ? 8 : given.strided && !small ? 2 : 1;
    const auto wants_more = [&] {
      return batch < least_batch || threads * batch < (given.strided && batch < 8 ? 256 : 128);
    };
    const auto has_room = [&] {
      return 2 * batch * axis.positions() <= given.local_lanes && 2 * batch * threads <= largest_group &&
             2 * given.lines >= 3 * batch * std::min(given.device.compute_units, threads * batch);
    };
    while (wants_more() && has_room()) batch *= 2;
  }
  axis.threads = chosen(tuning.threads, threads);
  axis.batch = chosen(tuning.batch, batch);
  axis.group_size = axis.threads * axis.batch;
}

}  // namespace

std::vector<std::size_t> choose_radices(std::size_t length, std::size_t largest) {
  std::size_t rough = length;
  for (std::size_t factor = 2; factor <= largest_butterfly; ++factor) {
    while (rough % factor == 0) rough /= factor;
  }
  // No product of two such factors is as small as `largest_prime`.
  if (rough > largest_prime) return {};
  std::vector<std::size_t> radices = best_radices(length / rough, largest, largest_butterfly);
  if (rough > 1) radices.push_back(rough);
  return radices;
}

std::vector<std::size_t> Axis::strides() const {
  std::vector<std::size_t> result(radices.size(), 1);
  for (std::size_t stage = radices.size() - 1; stage > 0; --stage) {
    result[stage - 1] = (result[stage] * radices[stage]) | 1U;
  }
  return result;
}

long Axis::mode(std::size_t slot) const {
  if (slot >= slots() || (slot == 1 && length % 2 == 1)) return -1;
  if (slot == 1) return static_cast<long>(length / 2);
  return static_cast<long>(cosine && slot % 2 == 1 ? length - slot / 2 : slot / 2);
}

double Axis::band(std::size_t slot) const {
  return static_cast<double>(mode(slot)) * (cosine ? 1 : 2) / static_cast<double>(length);
}

double Axis::basis(std::size_t slot, double place) const {
  if (mode(slot) <= 0) return mode(slot) == 0 ? 1 : 0;
  const double half_periods = std::numbers::pi * static_cast<double>(mode(slot));
  if (cosine) return std::numbers::sqrt2 * std::cos(half_periods * place);
  // Phases count from the first cell's centre.
  const double phase = 2 * half_periods * (place - 0.5 / static_cast<double>(length));
  if (slot == 1) return std::cos(phase);
  return std::numbers::sqrt2 * (slot % 2 == 0 ? std::cos(phase) : std::sin(phase));
}

Layout::Layout(const compute::DeviceInfo& device, Precision precision, const Shape& shape,
               std::size_t channels, const Tuning& tuning)
    : dimensions(shape.dimensions), precision(precision) {
  const auto [nx, ny, nz] = shape.cells;
  const std::size_t local_bytes = chosen(tuning.local_bytes, device.local_memory_bytes);
  // A CPU takes two vectors of lines at a time, or fewer if they do not fit. VkFFT takes one complex line.
  lanes = std::min<std::size_t>({16, 2 * static_cast<std::size_t>(device.lanes(precision)),
                                 std::bit_ceil(std::max<std::size_t>(2, std::min(nx, ny)))});
  for (;; lanes /= 2) {
    const std::size_t local_lanes = local_bytes / (lanes * bytes_per_real(precision) * channels);
    for (int a = 0; a < 3; ++a) {
      axes[a] = {.length = shape.cells[a], .cosine = shape.cosine[a]};
      const std::size_t lines = (nx * ny * nz / shape.cells[a] + lanes - 1) / lanes;
      share_axis(axes[a], {device, nx * ny * nz, local_lanes, lines, a > 0, a == 1 && dimensions == 3},
                 tuning.axes[a]);
    }
    if (lanes == 2 || std::ranges::all_of(axes, &Axis::fused)) break;
  }

  // Square tiles let rows and columns both read whole sectors; a batch of columns can read across rows
  // instead.
  const bool tiled = !device.is_gpu || (dimensions == 2 && axes[1].batch < 4 && nx * ny > (1U << 21));
  tile_x = chosen(tuning.tile_x,
                  device.is_gpu && tiled && axes[1].batch > 1 ? (ny > 2048 ? 8 : 4) * lanes : lanes);
  tile_y = chosen(tuning.tile_y, tiled ? lanes : 1);
  const std::size_t column_batch = std::max(axes[1].batch, dimensions == 3 ? axes[2].batch : 1);
  padded_x = round_up(axes[0].slots(), std::max(tile_x, lanes * column_batch));
  padded_y = round_up(axes[1].slots(), std::max(tile_y, lanes * axes[0].batch));
  // On a CPU, planes a power of two apart would all fall in one cache set.
  plane_size = padded_x * padded_y + (!device.is_gpu && dimensions == 3 ? 3 * lanes : 0);
  axes[0].lines = padded_y / lanes * nz;
  axes[1].lines = padded_x / lanes * nz;
  axes[2].lines = padded_x / lanes * axes[1].slots();
  read_ahead = chosen(tuning.read_ahead, device.is_gpu ? 4 : 1);
  twiddle_run = chosen(tuning.twiddle_run, !device.is_gpu ? 1 : precision == Precision::Double ? 16 : 4);
}

}  // namespace fieldwalk::fft
