#include "frameworks/image/wavelet.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "frameworks/support/error.hpp"

namespace fieldwalk::image {
namespace {

std::int32_t smooth_half(std::int32_t length) { return (length + 1) / 2; }

}  // namespace

WaveletTransform::WaveletTransform(const Volume& volume, Wavelet wavelet, std::optional<int> levels) {
  Extent box = volume.extent();
  while (std::ssize(boxes_) < levels.value_or(4)) {
    const std::int32_t longest = std::ranges::max(box);
    if (!levels && !boxes_.empty() && longest < 16) break;
    if (longest < 2) {
      throw InputError(
          fmt::format("{} has room for {} levels of wavelets", io::to_string(volume.shape()), boxes_.size()));
    }
    boxes_.push_back(box);
    std::ranges::transform(box, box.begin(), smooth_half);
  }
  program_ = volume.device().build(volume.box_source()
                                       .define("WAVELET", wavelet == Wavelet::Cdf97 ? 97 : 53)
                                       .define("ROUNDS", wavelet == Wavelet::Integer53)
                                       .include("image/wavelet.cl"));
}

void WaveletTransform::transform_level(Volume& volume, const Extent& box, bool is_forward) const {
  const compute::Kernel kernel = program_.kernel(is_forward ? "analyse" : "synthesise");
  bool has_moved = false;
  for (std::size_t turn = 0; turn < 3; ++turn) {
    const std::size_t axis = is_forward ? 2 - turn : turn;
    if (box[axis] == 1) continue;
    Extent pairs = box, direction{};
    pairs[axis] = smooth_half(box[axis]);
    direction[axis] = 1;
    kernel(volume.over(pairs), volume.values(), volume.spare(), volume.extent(), pairs, direction, box[axis]);
    volume.swap();
    has_moved = !has_moved;
  }
  // The box must end beside the finer levels' details.
  if (has_moved && box != volume.extent()) {
    program_.kernel("copy_box")(volume.over(box), volume.values(), volume.spare(), volume.extent(), box);
    volume.swap();
  }
}

void WaveletTransform::forward(Volume& volume) const {
  for (const Extent& box : boxes_) transform_level(volume, box, true);
}

void WaveletTransform::inverse(Volume& volume) const {
  for (std::size_t level = boxes_.size(); level-- > 0;) transform_level(volume, boxes_[level], false);
}

std::vector<WaveletTransform::Band> WaveletTransform::details(std::size_t level) const {
  std::vector<Band> bands;
  for (unsigned detailed_axes = 1; detailed_axes < 8; ++detailed_axes) {
    Band band{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::int32_t length = boxes_[level][axis];
      band.corner[axis] = (detailed_axes >> axis & 1) != 0 ? smooth_half(length) : 0;
      band.box[axis] = band.corner[axis] > 0 ? length / 2 : smooth_half(length);
    }
    if (count_of(band.box) > 0) bands.push_back(band);
  }
  return bands;
}

double WaveletTransform::mean_square(const Volume& volume, const Band& band) const {
  const std::size_t rows = count_of(band.box) / band.box[0];
  const compute::RealBuffer sums =
      volume.device().allocate_real(rows, volume.device().info().wide_precision(), "sums");
  program_.kernel("row_squares")(compute::Launch::covering(rows, 64), volume.values(), volume.extent(),
                                 band.corner, band.box, sums);
  const std::vector<double> squares = sums.read();
  return std::accumulate(squares.begin(), squares.end(), 0.0) / static_cast<double>(count_of(band.box));
}

double WaveletTransform::noise_of(const Volume& volume, const Band& band) {
  const Extent size = volume.extent();
  const std::size_t width = band.box[0], rows = count_of(band.box) / width;
  std::vector<double> sample;
  for (std::size_t row = 0; row < rows; row += (rows + 1023) / 1024) {
    const std::size_t y = band.corner[1] + row % band.box[1], z = band.corner[2] + row / band.box[1];
    sample.resize(sample.size() + width);
    volume.values().read(std::span(sample).last(width), (z * size[1] + y) * size[0] + band.corner[0]);
  }
  // A masked or saturated background holds no noise, and would hide that of the rest.
  std::erase_if(sample, [](double value) { return !(std::abs(value) > 0); });
  if (sample.empty()) return 0;
  const auto middle = sample.begin() + std::ssize(sample) / 2;
  std::ranges::nth_element(sample, middle, {}, [](double value) { return std::abs(value); });
  constexpr double median_of_half_normal = 0.6744897501960817;
  return std::abs(*middle) / median_of_half_normal;
}

void WaveletTransform::shrink(Volume& volume, std::optional<double> threshold) const {
  const double variance = threshold ? 0 : std::pow(noise_of(volume, details(0).back()), 2);
  for (std::size_t level = 0; level < boxes_.size(); ++level) {
    for (const Band& band : details(level)) {
      const double signal = threshold ? 0 : mean_square(volume, band) - variance;
      if (!std::isfinite(signal))
        throw InputError("the noise cannot be measured: some values are not finite");
      const double amount = threshold.value_or(signal > 0 ? variance / std::sqrt(signal) : INFINITY);
      program_.kernel("shrink")(volume.over(band.box), volume.values(), volume.extent(), band.corner,
                                band.box, compute::Real{amount});
    }
  }
}

}  // namespace fieldwalk::image
