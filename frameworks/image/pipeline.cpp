#include "frameworks/image/pipeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frameworks/grid/evaluator.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::image {
namespace {

bool maps_integers(const Step& step) {
  const auto* transform = std::get_if<Transform>(&step);
  const auto* blocks = std::get_if<Downsample>(&step);
  return (transform != nullptr && transform->wavelet == Wavelet::Cdf53) ||
         (blocks != nullptr && blocks->picks);
}

/// Applies steps to one volume.
struct Run {
  void operator()(const Convolve& step) {
    Convolution::with_kernel(volume, step.kernel, pipeline.edges)(volume);
  }
  void operator()(const Blur& step) {
    Convolution::gaussian(volume, by_axis(step.sigma, 0), pipeline.edges)(volume);
  }
  void operator()(const Shrink& step) { transform(Wavelet::Cdf97).shrink(volume, step.threshold); }

  void operator()(const Downsample& step) {
    Extent factor{1, 1, 1, 1};
    const std::array<double, 3> factors = by_axis(step.factor, 1);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (!(factors[axis] >= 1 && factors[axis] <= 1e9) || factors[axis] != std::floor(factors[axis]))
        throw InputError(
            fmt::format("cannot shrink by {}: the factor is a whole number from 1", factors[axis]));
      factor[axis] = static_cast<std::int32_t>(factors[axis]);
      spacing[axis] *= factors[axis];
    }
    downsample(volume, factor, step.picks);
  }

  void operator()(const Pointwise& step) {
    grid::Grid grid{
        .dimensions = static_cast<int>(volume.shape().size()), .lower = pipeline.lower, .spacing = spacing};
    std::copy_n(volume.extent().begin(), 3, grid.cells.begin());
    if (grid.cell_count() > 2'000'000'000)
      throw InputError(step.formula.at(), "a formula takes at most 2e9 values");
    grid::Formulas formulas(grid, {}, {"u"});
    const grid::Formula formula = formulas.add(step.formula, {.fields = true});
    grid::Evaluator(volume.device(), formulas, volume.precision(), ++formulas_done)(
        formula, {.out = volume.spare(), .fields = {volume.values()}});
    volume.swap();
  }

  void operator()(const Transform& step) {
    const bool rounds = has_integers && step.wavelet == Wavelet::Cdf53;
    const WaveletTransform wavelets = transform(rounds ? Wavelet::Integer53 : step.wavelet);
    step.is_forward ? wavelets.forward(volume) : wavelets.inverse(volume);
  }

  void operator()(const Denoise& step) {
    const WaveletTransform wavelets = transform(step.wavelet);
    wavelets.forward(volume);
    wavelets.shrink(volume, std::nullopt);
    wavelets.inverse(volume);
  }

  WaveletTransform transform(Wavelet wavelet) const { return {volume, wavelet, pipeline.levels}; }

  std::array<double, 3> by_axis(const std::vector<double>& given, double unused) const {
    const std::size_t axes = volume.shape().size();
    if (given.size() != 1 && given.size() != axes)
      throw InputError(
          fmt::format("{} numbers for {} axes: give one, or one for each of x, y and z", given.size(), axes));
    std::array<double, 3> values{unused, unused, unused};
    for (std::size_t axis = 0; axis < axes; ++axis) values[axis] = given[axis % given.size()];
    return values;
  }

  const Pipeline& pipeline;
  Volume volume;
  bool has_integers;
  std::array<double, 3> spacing = pipeline.spacing;
  std::uint64_t formulas_done = 0;  ///< Seeds their random draws.
};

/// Lifting adds a few bits, and must not round.
void require_exact(const io::Array& integers, Precision precision) {
  const int bits = precision == Precision::Double ? 46 : 17;
  if (8 * size_of(integers.type()) <= static_cast<std::size_t>(bits)) return;
  integers.for_each_block([&](std::size_t /*first*/, std::span<double> block) {
    if (std::ranges::any_of(block, [&](double value) { return std::abs(value) > std::ldexp(1, bits); }))
      throw InputError(fmt::format("integers beyond 2^{} would not stay exact in this precision", bits));
  });
}

}  // namespace

bool Pipeline::keeps_integers() const { return std::ranges::all_of(steps, maps_integers); }

bool Pipeline::keeps_scale() const {
  int depth = 0;
  for (const Step& step : steps) {
    if (std::holds_alternative<Pointwise>(step)) return false;
    if (const auto* transform = std::get_if<Transform>(&step)) depth += transform->is_forward ? 1 : -1;
  }
  return depth == 0;
}

io::Array Pipeline::operator()(const compute::Device& device, const io::Array& input) const {
  const bool fits_single = input.type() == io::Type::Float32 || size_of(input.type()) <= 2;
  const Precision chosen =
      precision.value_or(fits_single ? Precision::Single : device.info().wide_precision());
  const bool has_integers = is_integer(input.type()) && keeps_integers();
  if (has_integers) require_exact(input, chosen);
  Run run{*this, Volume(device, input, chosen), has_integers};
  for (const Step& step : steps) std::visit(run, step);
  return run.volume.array();
}

}  // namespace fieldwalk::image
