#include "frameworks/image/convolution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "frameworks/filters/filter.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::image {
namespace {

/// The most taps along x or y for which a separable filter takes one pass.
constexpr int most_fused_taps = 129;

std::int32_t source_index(std::int64_t index, std::int64_t length, Edge edge) {
  if (index >= 0 && index < length) return static_cast<std::int32_t>(index);
  if (edge == Edge::Zero) return -1;
  if (edge == Edge::Nearest || length == 1) return static_cast<std::int32_t>(index < 0 ? 0 : length - 1);
  const std::int64_t period = edge == Edge::Wrap      ? length
                              : edge == Edge::Reflect ? 2 * length
                                                      : 2 * length - 2;
  index = (index % period + period) % period;
  return static_cast<std::int32_t>(index < length ? index : period - index - (edge == Edge::Reflect ? 1 : 0));
}

/// How kernels/image/correlate.cl shares out a volume.
struct Tiling {
  Tiling(const compute::DeviceInfo& device, Precision precision, const Extent& extent, const Extent& taps,
         bool is_separable)
      : lanes(device.lanes(precision)),
        rows(std::min<int>(device.is_gpu && precision == Precision::Single ? 16 : 8,
                           std::bit_ceil<unsigned>(extent[1]))),
        group(device.is_gpu
                  ? std::min<std::size_t>(is_separable ? 256 : 128, std::bit_floor(device.largest_group))
                  : 1),
        span(device.is_gpu && taps[0] <= 49 ? 256 : 512) {
    const int run = 4 * lanes;
    width = is_separable ? (span - taps[0] + 1) / run * run : device.is_gpu ? static_cast<int>(group) : 1024;
  }

  int lanes, rows;
  std::size_t group;
  int span, width;
};

}  // namespace

void Convolution::add_pass(const Volume& volume, const Extent& extent, const Stencil& stencil,
                           const Edges& edges) {
  const compute::Device& device = volume.device();
  const Extent& taps = stencil.taps;
  const Tiling tiling(device.info(), volume.precision(), extent, taps, stencil.is_separable);
  const bool is_gpu = device.info().is_gpu;
  compute::Source source("correlate", volume.precision(), tiling.lanes);
  source.define("SEPARABLE", stencil.is_separable)
      .define("ROWS", tiling.rows)
      .define("GROUP_SIZE", tiling.group)
      .define("SPAN", tiling.span)
      .define("TILE_WIDTH", tiling.width)
      .define("WEIGHT_SPACE", stencil.weights.size() <= 4096 ? "__constant" : "__global")
      .define("UNROLL_X", is_gpu && taps[0] * taps[1] <= 100 ? taps[0] : 1)
      .define("UNROLL_Y", taps[1] <= (is_gpu ? 49 : 17) ? taps[1] : tiling.rows);

  const compute::RealBuffer weights =
      device.allocate_real(stencil.weights.size(), volume.precision(), "weights");
  weights.write(stencil.weights);
  Pass pass{.arguments = {weights}};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const int before = (taps[axis] - 1) / 2;
    source.define(fmt::format("TAPS_{}", "XYZ"[axis]), taps[axis])
        .define(fmt::format("BEFORE_{}", "XYZ"[axis]), before);
    std::vector<std::int32_t> sources(extent[axis] + taps[axis] + std::max(tiling.lanes, tiling.rows));
    for (std::int64_t index = 0; index < std::ssize(sources); ++index)
      sources[index] = source_index(index - before, extent[axis], edges[axis]);
    pass.arguments.push_back(device.upload(sources, "the edges"));
  }
  pass.kernel = device.build(source.include("image/correlate.cl")).kernel("correlate");
  for (unsigned index = 0; index < 4; ++index) pass.kernel.set(2 + index, pass.arguments[index]);
  pass.kernel.set(6, extent[0]);
  pass.kernel.set(7, extent[1]);
  pass.launch = compute::Launch::groups(count_of({(extent[0] + tiling.width - 1) / tiling.width,
                                                  (extent[1] + tiling.rows - 1) / tiling.rows, extent[2]}),
                                        tiling.group);
  passes_.push_back(std::move(pass));
}

Convolution Convolution::with_kernel(const Volume& volume, const io::Array& kernel, const Edges& edges) {
  if (kernel.shape().size() > volume.shape().size() || kernel.size() > most_weights) {
    throw InputError(
        fmt::format("a kernel of shape {} cannot filter {}: it may have as many axes, and {} weights",
                    io::to_string(kernel.shape()), io::to_string(volume.shape()), most_weights));
  }
  Stencil stencil{extent_of(kernel.shape()), std::vector<double>(kernel.size())};
  const std::vector<double> weights = kernel.values();
  const std::size_t width = stencil.taps[0], height = stencil.taps[1];
  for (std::size_t index = 0; index < weights.size(); ++index) {
    if (!std::isfinite(weights[index]))
      throw InputError(fmt::format("weight {} of the kernel is not finite", index));
    const std::size_t x = index % width, y = index / width % height, z = index / width / height;
    stencil.weights[(z * width + x) * height + y] = weights[weights.size() - 1 - index];
  }
  Convolution convolution;
  convolution.add_pass(volume, volume.extent(), stencil, edges);
  return convolution;
}

Convolution Convolution::gaussian(const Volume& volume, const std::array<double, 3>& sigma,
                                  const Edges& edges) {
  std::array<std::vector<double>, 3> weights;
  Extent taps{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!(sigma[axis] >= 0 && sigma[axis] <= 1e4))
      throw InputError(fmt::format("a blur takes 0 to 10000 cells, not {}", sigma[axis]));
    const bool blurs = axis < volume.shape().size() && sigma[axis] > 0;
    weights[axis] = blurs ? filters::gaussian(sigma[axis]).weights : std::vector{1.0};
    taps[axis] = static_cast<std::int32_t>(weights[axis].size());
  }
  Convolution blur;
  const Extent extent = volume.extent();
  if (std::max(taps[0], taps[1]) <= most_fused_taps) {
    weights[1].insert(weights[1].end(), weights[0].begin(), weights[0].end());
    blur.add_pass(volume, extent, {{taps[0], taps[1], 1}, weights[1], true}, edges);
  } else {
    blur.add_pass(volume, extent, {{taps[0], 1, 1}, weights[0]}, edges);
    blur.add_pass(volume, extent, {{1, taps[1], 1}, weights[1]}, edges);
  }
  // Along z, each plane is one long row.
  if (taps[2] > 1)
    blur.add_pass(volume, {extent[0] * extent[1], extent[2], 1}, {{1, taps[2], 1}, weights[2]},
                  {edges[0], edges[2], edges[2]});
  return blur;
}

void Convolution::operator()(Volume& volume) const {
  for (const Pass& pass : passes_) {
    pass.kernel(pass.launch, volume.values(), volume.spare());
    volume.swap();
  }
}

}  // namespace fieldwalk::image
