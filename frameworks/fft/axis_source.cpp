#include "frameworks/fft/axis_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

namespace fieldwalk::fft {
namespace {

/// exp(-2 pi i part / whole), correctly rounded.
std::pair<double, double> root_of_unity(std::size_t part, std::size_t whole) {
  const long double angle = 2 * std::numbers::pi_v<long double> * part / whole;
  return {static_cast<double>(std::cos(angle)), static_cast<double>(-std::sin(angle))};
}

/// The larger factor of a composite butterfly, or the whole of a prime one.
std::size_t first_factor(std::size_t radix) {
  for (const std::size_t factor : {5, 4, 3}) {
    if (radix % factor == 0) return factor;
  }
  return radix;
}

void define_stage(compute::Source& source, std::size_t stage, std::size_t radix, std::size_t span,
                  std::size_t stride, std::size_t twiddles) {
  std::string cosines, sines;
  for (std::size_t r = 0; r < radix && radix <= largest_butterfly; ++r) {
    cosines += fmt::format("{:.17e},", root_of_unity(r, radix).first);
    sines += fmt::format("{:.17e},", root_of_unity(r, radix).second);
  }
  const auto define = [&](const char* name, const auto& value) {
    source.define(fmt::format("{}_{}", name, stage), value);
  };
  define("RADIX", radix);
  define("FACTOR", first_factor(radix));
  define("COFACTOR", radix / first_factor(radix));
  define("SPAN", span);
  define("STRIDE", stride);
  define("TWIDDLES", twiddles);
  define("COSINES", cosines);
  define("SINES", sines);
}

/// Cell n = sum of digit[s] span[s] and mode k = sum of digit[s] (radix[0] ... radix[s - 1]) both lie at the
/// sum of digit[s] stride[s].
void define_stages(compute::Source& source, const Axis& axis) {
  std::string cell = "n", mode = "0", later, backwards;
  const std::vector<std::size_t> strides = axis.strides();
  std::size_t span = axis.length, before = 1, twiddles = (axis.length + 1) / 2;
  for (std::size_t s = 0; s < axis.radices.size(); ++s) {
    const std::size_t radix = axis.radices[s];
    span /= radix;
    define_stage(source, s, radix, span, strides[s], twiddles);
    if (span > 1)
      cell += fmt::format(" + n / {} * {}", span, strides[s] - strides[s + 1] * axis.radices[s + 1]);
    mode += fmt::format(" + k / {} % {} * {}", before, radix, strides[s]);
    if (s > 0) later += fmt::format(" f({})", s);
    if (s > 0) backwards.insert(0, fmt::format(" f({})", s));
    before *= radix;
    twiddles += (radix - 1) * span;
  }
  source.define("CELL_POSITION", cell).define("MODE_POSITION", mode);
  source.define("LATER_STAGES(f)", later).define("LATER_STAGES_BACKWARDS(f)", backwards);
}

}  // namespace

compute::Source axis_source(std::string name, const Layout& layout, int axis) {
  const Axis& own = layout.axes[axis];
  compute::Source source(std::move(name), layout.precision, static_cast<int>(layout.lanes));
  source.define("HALF_LANES", layout.lanes / 2).define("LOG2_LANES", std::countr_zero(layout.lanes));
  for (int a = 0; a < 3; ++a) {
    source.define(fmt::format("CELLS_{}", "XYZ"[a]), layout.axes[a].length);
    source.define(fmt::format("COSINE_{}", "XYZ"[a]), layout.axes[a].cosine);
  }
  source.define("PADDED_X", layout.padded_x).define("PADDED_Y", layout.padded_y);
  source.define("TILE_X", layout.tile_x).define("TILE_Y", layout.tile_y);
  source.define("PLANE_LANES", layout.plane_size / layout.lanes);
  source.define("WORK_LANES", fmt::format("((size_t){})", layout.work_size() / layout.lanes));
  source.define("AXIS", axis).define("STRIDED", axis > 0).define("FUSED", own.fused());
  source.define("LENGTH", own.length).define("COSINE", own.cosine).define("POSITIONS", own.positions());
  source.define("LINES", own.lines).define("THREADS", own.threads).define("BATCH", own.batch);
  source.define("PRIME_WIDTH", prime_width)
      .define("LOCAL_SIZE", own.group_size)
      .define("TWIDDLE_RUN", layout.twiddle_run);
  source.define("READ_AHEAD", std::clamp<std::size_t>(own.slots() / 2 / own.threads, 1, layout.read_ahead));
  if (own.fused()) {
    define_stages(source, own);
  } else {
    source.define("CELL_POSITION", "n").define("MODE_POSITION", "k");
    source.define("RADIX_0", 1).define("SPAN_0", own.length).define("STRIDE_0", 0);
  }
  source.include("fft/complex.cl").include("fft/line.cl").include("fft/pairs.cl");
  for (std::size_t stage = 0; stage < own.radices.size(); ++stage) {
    source.define("STAGE", stage)
        .include(own.radices[stage] > largest_butterfly ? "fft/prime_stage.cl" : "fft/stage.cl");
  }
  source.include("fft/transform.cl");
  return source;
}

std::vector<double> root_table(const Axis& axis) {
  std::vector<double> table;
  // The cosine transform's rotations come first, and then each stage's twiddle factors, or a
  // direct sum's roots.
  for (std::size_t m = 0; m < axis.slots() / 2; ++m) {
    const auto [cosine, sine] = root_of_unity(m, 4 * axis.length);
    table.insert(table.end(), {cosine, -sine});
  }
  std::size_t span = axis.length;
  for (const std::size_t radix : axis.radices) {
    span /= radix;
    const bool is_direct = radix > largest_butterfly;
    for (std::size_t r = is_direct ? 0 : 1; r < radix; ++r) {
      for (std::size_t j = 0; j < span; ++j) {
        const auto [cosine, sine] = root_of_unity(is_direct ? r : r * j, radix * span);
        table.insert(table.end(), {cosine, sine});
      }
    }
  }
  return table;
}

}  // namespace fieldwalk::fft
