#include "frameworks/filters/pass.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace fieldwalk::filters {
namespace {

constexpr int most_direct_taps = 96;
/// Each tile sums its first window afresh: a longer one from block totals, which a decay cannot use.
constexpr std::int64_t longest_direct_sum = 2048;
constexpr std::int64_t longest_decay_trapezoid = 8192;

class Fuser {
 public:
  Fuser(io::Type input, int sign) {
    fusion_.passes.push_back({.input = input, .sign = sign, .counts_gaps = !is_integer(input)});
  }

  void operator()(const Baseline& filter) {
    if (!last().is_plain()) fusion_.passes.emplace_back();
    last().baseline_samples = filter.samples;
  }
  void operator()(const Pointwise& filter) {
    (last().core == Core::None ? last().before : last().after).push_back(filter);
  }
  void operator()(const PoleZero& filter) { start(Core::PoleZero).tau = filter.tau; }
  void operator()(const RunningBaseline& filter) {
    Pass& pass = start(Core::RunningBaseline);
    pass.edges = {static_cast<std::int32_t>(-filter.samples), 0, 1, 1};
    pass.divisor = filter.samples;
  }
  void operator()(const Trapezoid& filter) {
    const bool joins = last().core == Core::PoleZero && last().after.empty() &&
                       2 * filter.rise + filter.flat <= longest_decay_trapezoid;
    if (joins) last().core = Core::DecayTrapezoid;
    place_boxes(joins ? last() : start(Core::Trapezoid), filter.rise, filter.flat, filter.rise);
  }
  void operator()(const SecondDerivative& filter) {
    place_boxes(start(Core::SecondDerivative), filter.length, filter.length, 2 * filter.length);
  }
  void operator()(const Steps& filter) {
    place_boxes(start(Core::Steps), filter.length, filter.length, filter.length);
  }
  void operator()(const Fir& filter) {
    Pass& pass = start(filter.weights.size() <= most_direct_taps ? Core::Taps : Core::Fft);
    pass.edges.fill(first_edge(filter.centre));
    pass.edges[3] += static_cast<std::int32_t>(filter.weights.size());
    pass.weights = filter.weights;
  }

  const Fusion& fusion() const { return fusion_; }

 private:
  Pass& last() { return fusion_.passes.back(); }

  Pass& start(Core core) {
    if (last().core != Core::None) fusion_.passes.emplace_back();
    last().core = core;
    return last();
  }

  /// Where a window starts whose centre is to lie on its output. The fraction left over is carried on.
  std::int32_t first_edge(double centre) {
    const double edge = -std::ceil(centre + fusion_.time_shift);
    fusion_.time_shift += edge + centre;
    return static_cast<std::int32_t>(edge);
  }

  void place_boxes(Pass& pass, std::int32_t outer, std::int32_t middle, double divisor) {
    const std::int32_t first = first_edge((2 * outer + middle - 1) / 2.0);
    pass.edges = {first, first + outer, first + outer + middle, first + 2 * outer + middle};
    pass.divisor = divisor;
  }

  Fusion fusion_;
};

/// Defines `name`, which applies the filters in turn, each to its own part of the numbers.
void compose(compute::Source& source, const std::string& name, const std::vector<Pointwise>& filters,
             std::size_t& first_number) {
  std::string call = "x";
  for (std::size_t index = 0; index < filters.size(); ++index) {
    const std::string part = fmt::format("{}_{}", name, index);
    filters[index].define(source, part);
    call = fmt::format("{}({}, numbers + {})", part, call, first_number);
    first_number += filters[index].numbers.size();
  }
  source.append(
      fmt::format("INLINE double {}(double x, __global const double* numbers) {{ return {}; }}", name, call));
}

}  // namespace

bool Pass::subtracts_baseline() const {
  return baseline_samples > 0 && (!has_boxes() || core == Core::DecayTrapezoid || !before.empty());
}

bool Pass::may_have_gaps() const { return !is_integer(input) || !before.empty(); }

bool Pass::makes_gaps() const {
  return std::ranges::any_of(before, &Pointwise::makes_gaps) ||
         std::ranges::any_of(after, &Pointwise::makes_gaps);
}

bool Pass::uses_totals() const {
  return span() > longest_direct_sum && (may_have_gaps() || (has_boxes() && core != Core::DecayTrapezoid));
}

io::Type Pass::sum_type() const {
  if (is_plain() && !is_integer(input)) return input;
  const bool is_exact = is_plain() || (has_boxes() && core != Core::DecayTrapezoid && before.empty());
  if (!is_exact || !is_integer(input) || size_of(input) == 8) return io::Type::Float64;
  // No sum, nor a difference of two, exceeds 4 * span times the largest sample.
  return size_of(input) <= 2 && 4 * span() << 8 * size_of(input) < std::int64_t{1} << 31 ? io::Type::Int32
                                                                                         : io::Type::Int64;
}

int Pass::channels() const {
  return core == Core::Taps || core == Core::Steps || core == Core::DecayTrapezoid ? 2 : 1;
}

Fusion fuse(const std::vector<Filter>& filters, io::Type input, int sign) {
  Fuser fuser(input, sign);
  for (const Filter& filter : filters) std::visit(fuser, filter);
  return fuser.fusion();
}

TileShape tile_shape(const compute::DeviceInfo& device, const std::vector<Pass>& passes) {
  if (!device.is_gpu) return {1, device.local_memory_bytes >= 1 << 17 ? 4096 : 1024, 8};
  // An odd number of items keeps work-items in different banks of local memory, which stays under 32 KB.
  const bool is_wide = std::ranges::any_of(
      passes, [](const Pass& pass) { return pass.channels() * size_of(pass.sum_type()) > 8; });
  return {128, is_wide ? 13 : 15, 1};
}

compute::Source pass_source(const Pass& pass, const TileShape& tiles) {
  compute::Source source("filter", Precision::Double, tiles.lanes);
  int number = 0;
  for (const char* core : {"NONE", "TAPS", "FFT", "POLE_ZERO", "RUNNING_BASELINE", "SECOND_DERIVATIVE",
                           "TRAPEZOID", "STEPS", "DECAY_TRAPEZOID"}) {
    source.define(fmt::format("CORE_{}", core), number++);
  }
  source.define("CORE", static_cast<int>(pass.core))
      .define("GROUP", tiles.group)
      .define("ITEMS", tiles.items)
      .define("OWN", tiles.own())
      .define("MOST_DIRECT_TAPS", pass.core == Core::Taps ? most_direct_taps : 0)
      .define("INPUT", opencl_name(pass.input))
      .define("INPUT_IS_INTEGER", is_integer(pass.input))
      .define("SUM", opencl_name(pass.sum_type()))
      .define("SUM_IS_INTEGER", is_integer(pass.sum_type()))
      .define("SIGN", pass.sign)
      .define("CHANNELS", pass.channels())
      .define("HAS_BASELINE", pass.baseline_samples > 0)
      .define("SUBTRACTS_BASELINE", pass.subtracts_baseline())
      .define("HAS_BEFORE", !pass.before.empty())
      .define("HAS_AFTER", !pass.after.empty())
      .define("MAY_HAVE_GAPS", pass.may_have_gaps())
      .define("COUNTS_GAPS", pass.counts_gaps)
      .define("MAKES_GAPS", pass.makes_gaps())
      .define("USES_TOTALS", pass.uses_totals())
      .define("STORES", pass.stores);
  std::size_t first_number = 0;
  compose(source, "before", pass.before, first_number);
  compose(source, "after", pass.after, first_number);
  return source.include("filters/rows.cl").include("filters/prepare.cl").include("filters/tile.cl");
}

std::string opencl_name(io::Type type) {
  constexpr std::array names{"char", "uchar", "short", "ushort", "int",
                             "uint", "long",  "ulong", "float",  "double"};
  return names[static_cast<std::size_t>(type)];
}

}  // namespace fieldwalk::filters
