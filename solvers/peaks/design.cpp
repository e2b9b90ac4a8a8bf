#include "solvers/peaks/design.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "frameworks/filters/chain.hpp"

namespace fieldwalk::peaks {
namespace {

using filters::Core;
using signal::Method;

constexpr std::int64_t longest_anchor = 64;
constexpr std::int64_t least_margin = 8;
constexpr std::int64_t longest_scan = 256;

filters::Fusion fuse_search(const signal::TraceFormat& trace, const signal::Search& search) {
  std::vector<filters::Filter> chain = search.filters;
  if (search.method == Method::Steps) chain.emplace_back(filters::Steps{search.step_length});
  filters::Fusion fusion = filters::fuse(chain, trace.type, trace.sign);
  filters::Pass& last = fusion.passes.back();
  last.stores = search.keeps_trace || std::ranges::any_of(fusion.passes, &filters::Pass::makes_gaps) ||
                (search.measures_prominence() && !last.is_plain());
  return fusion;
}

Reaches reaches_of(const filters::Fusion& fusion, const signal::Search& search) {
  Reaches reaches;
  for (const filters::Pass& pass : fusion.passes) {
    const std::int64_t box = pass.edges[1] - pass.edges[0];
    if (pass.core != Core::None) reaches.filters += pass.reach();
    if (pass.core == Core::PoleZero) reaches.settling += std::min<double>(5 * pass.tau, 1 << 22);
    reaches.makes_gaps |= pass.makes_gaps();
    reaches.tau = std::max(reaches.tau, pass.tau);
    if (pass.core == Core::RunningBaseline) {
      reaches.running_baseline = box;
    } else {
      reaches.windows[0] -= pass.edges[0];
      reaches.windows[1] += pass.edges[3] - 1;
    }
    if (pass.core > Core::RunningBaseline) reaches.resolving += pass.edges[2] - pass.edges[0];
    if (pass.core >= Core::Trapezoid) reaches.shapes_steps = true;
    if (!pass.weights.empty()) {
      // As far as its weights are more than 5% of the largest.
      const double largest =
          std::abs(std::ranges::max(pass.weights, {}, [](double w) { return std::abs(w); }));
      const auto matters = [&](double weight) { return std::abs(weight) > 0.05 * largest; };
      reaches.resolving += (std::find_if(pass.weights.rbegin(), pass.weights.rend(), matters).base() -
                            std::ranges::find_if(pass.weights, matters)) /
                           2;
    }
  }
  reaches.resolving = search.pileup.value_or(reaches.resolving);
  return reaches;
}

Conditions conditions_of(const signal::TraceFormat& trace, const signal::Search& search, double time_shift) {
  std::int64_t distance = search.distance.value_or(search.method == Method::Steps ? search.step_length : 1);
  if (search.method == Method::Steps) distance = std::max<std::int64_t>(distance, 2);
  if (search.method == Method::Largest) distance = trace.samples + 1;
  const signal::Interval any;
  return {search.plateau_size.value_or(any),
          search.height.value_or(any),
          search.threshold.value_or(any),
          search.prominence.value_or(any),
          search.width.value_or(any),
          search.rel_height,
          time_shift,
          std::min(distance, trace.samples + 1),
          std::min(search.wlen ? *search.wlen / 2 : trace.samples, trace.samples),
          search.method,
          search.width.has_value()};
}

Inspection inspection_of(const signal::TraceFormat& trace, const Reaches& reaches) {
  Inspection inspection{.sign = trace.sign, .guesses_rails = !trace.clip && is_integer(trace.type)};
  if (is_integer(trace.type)) {
    io::visit_type(trace.type, [&](auto zero) {
      using Limits = std::numeric_limits<decltype(zero)>;
      inspection.rails = {static_cast<double>(Limits::min()), static_cast<double>(Limits::max())};
      // Counts that rest at zero and rise from there are not clipped.
      if (!Limits::is_signed && trace.sign > 0) inspection.rails.lower = -1;
    });
  }
  inspection.rails = trace.clip.value_or(inspection.rails);
  const std::int64_t near = std::min(reaches.resolving, trace.samples) + least_margin;
  inspection.clip_reach = near;
  inspection.gap_reach.fill(is_integer(trace.type) ? 0 : reaches.filters + near);
  if (!is_integer(trace.type)) inspection.gap_reach[0] += reaches.settling;
  if (reaches.makes_gaps) {
    inspection.blank_reach.fill(near);
    inspection.blank_reach[0] += reaches.settling;
  }
  inspection.running_baseline = reaches.running_baseline;
  inspection.edge_reach = reaches.windows;
  if (reaches.shapes_steps) inspection.rise_reach = near - least_margin;
  if (reaches.tau > 0) inspection.decay_rate = 1 / reaches.tau;
  return inspection;
}

filters::Layout layout_of(const compute::DeviceInfo& device, const Design& design,
                          std::int64_t chunk_samples) {
  const Inspection inspection = inspection_of(design.trace, design.reaches);
  const bool has_window =
      design.search.measures_prominence() && design.conditions.half_window < design.trace.samples;
  // A flat top is found at its right edge, and only one shorter than the window has a prominence.
  const filters::Margins margins{
      std::max(inspection.clip_reach, inspection.gap_reach[0]) + longest_anchor + least_margin,
      std::max(has_window ? 2 * design.conditions.half_window + 2 : 0,
               design.reaches.makes_gaps ? inspection.blank_reach[0] + longest_anchor + least_margin : 0)};
  if (chunk_samples == 0) {
    // Small enough for the chunks in flight to stay in the host's cache, and large beside a launch's cost.
    const std::int64_t usual =
        device.is_gpu ? std::max<std::int64_t>(1 << 22, (1 << 24) / size_of(design.trace.type)) : 1 << 19;
    const std::int64_t overlap = design.reaches.filters + margins.raw + margins.filtered;
    chunk_samples = std::max(usual, std::min<std::int64_t>(8 * overlap, 1 << 27));
  }
  return {design.fusion.passes, filters::tile_shape(device, design.fusion.passes),
          design.trace.records, design.trace.samples,
          chunk_samples,        margins};
}

}  // namespace

int levels_over(std::int64_t count) {
  return std::clamp<int>((std::bit_width<std::uint64_t>(count) - 2) / 4, 2, 7);
}

std::int64_t pyramid_room(std::int64_t count) { return count / 8 + 512; }

Design::Design(const compute::DeviceInfo& device, const signal::TraceFormat& trace,
               const signal::Search& search, std::int64_t chunk_samples)
    : trace(trace),
      search(search),
      fusion(fuse_search(trace, search)),
      reaches(reaches_of(fusion, search)),
      conditions(conditions_of(trace, search, fusion.time_shift)),
      layout(layout_of(device, *this, chunk_samples)),
      inspection(inspection_of(trace, reaches)),
      stride(2 * trace.samples + 2),
      capacity(std::clamp<std::int64_t>(layout.room(fusion.passes.size() - 1).output.size() / 4,
                                        layout.tiles().own(), device.is_gpu ? 1 << 19 : 1 << 16)) {}

PairRules Design::pair_rules() const {
  return {trace.samples, std::min(reaches.resolving, trace.samples),
          reaches.running_baseline > 0 ? std::min(reaches.running_baseline + reaches.resolving, trace.samples)
                                       : 0,
          search.method == Method::Maxima && std::isfinite(conditions.height.lower),
          search.measures_prominence()};
}

bool Design::needs_skyline() const {
  return search.measures_prominence() && conditions.half_window == trace.samples &&
         layout.parts_per_record() > 1;
}

std::int64_t Design::filtered_room() const {
  const filters::Stretch& room = layout.room(fusion.passes.size() - 1);
  return (stores_filtered() ? room.output : room.input).size();
}

int Design::pyramid_levels() const {
  if (!search.measures_prominence() || conditions.half_window <= 128) return 0;
  return levels_over(filtered_room() / layout.records_per_chunk());
}

bool Design::marks_blocks() const {
  return std::max(inspection.clip_reach, inspection.gap_reach[0]) > longest_scan;
}

std::vector<compute::Source> Design::filter_sources() const {
  std::vector<compute::Source> all = filters::Chain::sources(layout);
  // The trigger may drop peaks that are sure to fail `prominence` only if no earlier condition looks at them.
  const bool bounds_prominence = search.prominence && conditions.distance == 1 && !search.plateau_size &&
                                 !search.threshold && std::isinf(conditions.height.upper);
  all.back()
      .define("METHOD", static_cast<int>(search.method))
      .define("BOUNDS_PROMINENCE", bounds_prominence)
      .include("peaks/trigger.cl");
  return all;
}

compute::Source Design::select_source() {
  return compute::Source("select", Precision::Double)
      .define("LONGEST_ANCHOR", longest_anchor)
      .include("peaks/select.cl");
}

compute::Source Design::inspect_source() const {
  return compute::Source("inspect", Precision::Double)
      .define("RAW", filters::opencl_name(trace.type))
      .define("RAW_IS_INTEGER", is_integer(trace.type))
      .include("peaks/inspect.cl");
}

compute::Source Design::shape_source() const {
  const filters::Pass& last = fusion.passes.back();
  return compute::Source("shape", Precision::Double)
      .define("TRACE", last.stores ? "double" : filters::opencl_name(last.input))
      .define("TRACE_SIGN", last.stores ? 1 : last.sign)
      .define("HAS_SKYLINE", needs_skyline())
      .include("peaks/shape.cl");
}

std::vector<compute::Source> Design::sources() const {
  std::vector<compute::Source> all = filter_sources();
  all.insert(all.end(), {select_source(), inspect_source()});
  if (search.measures_prominence()) all.push_back(shape_source());
  return all;
}

}  // namespace fieldwalk::peaks
