#include "solvers/peaks/lister.hpp"

#include <algorithm>
#include <cmath>

namespace fieldwalk::peaks {
namespace {

bool competes(const Peak& peak) { return peak.fate == Kept || peak.fate > ByDistance; }

/// Whether the valley between two peaks stays more than a quarter of the way up the lower one.
bool share_a_foot(const Peak& earlier, const Shape& first, const Peak& later, const Shape& second) {
  const bool later_is_lower = later.height < earlier.height;
  const std::int64_t gap = later.position - earlier.position;
  const bool base_is_between =
      later_is_lower ? second.edges[0] - second.bases[0] < gap : first.bases[1] - first.edges[1] < gap;
  const double valley = later_is_lower ? second.lowest[0] : first.lowest[1];
  const double floor = std::max(first.lowest[0], second.lowest[1]);
  return base_is_between && valley - floor > 0.25 * (std::min(earlier.height, later.height) - floor);
}

}  // namespace

// No sorting: climb from the first unsettled peak to the highest one within reach, and on, until none is
// higher. That one stays. Then go back down the way that was climbed.
std::size_t suppress_neighbours(std::span<Peak> peaks, std::int64_t distance, bool is_final) {
  std::vector<std::size_t> climbed;
  for (std::size_t first = 0; first < peaks.size(); ++first) {
    climbed.push_back(first);
    while (!climbed.empty()) {
      const std::size_t own = climbed.back();
      if (!competes(peaks[own])) {
        climbed.pop_back();
        continue;
      }
      std::size_t highest = own;
      std::size_t end = own + 1;
      for (; end < peaks.size() && peaks[end].position - peaks[own].position < distance; ++end) {
        if (competes(peaks[end]) && peaks[end].height > peaks[highest].height) highest = end;
      }
      if (end == peaks.size() && !is_final) return first;
      if (highest != own) {
        climbed.push_back(highest);
        continue;
      }
      std::size_t start = own;
      while (start > first && peaks[own].position - peaks[start - 1].position < distance) --start;
      for (std::size_t other = start; other < end; ++other) {
        if (other != own) peaks[other].fate = ByDistance;
      }
      climbed.pop_back();
    }
  }
  return peaks.size();
}

Lister::Lister(const Design& design)
    : design_(design),
      has_level_(design.search.method == signal::Method::Maxima &&
                 std::isfinite(design.conditions.height.lower)) {}

void Lister::add(std::span<const Peak> peaks, std::span<const Shape> shapes) {
  if (design_.conditions.distance <= 1) return list(peaks, shapes);
  PeakList& unsettled = state_.unsettled;
  unsettled.peaks.insert(unsettled.peaks.end(), peaks.begin(), peaks.end());
  unsettled.shapes.insert(unsettled.shapes.end(), shapes.begin(), shapes.end());
  settle(false);
}

void Lister::finish() {
  settle(true);
  is_finished_ = true;
}

void Lister::settle(bool is_final) {
  auto& [peaks, shapes] = state_.unsettled;
  const std::size_t settled = suppress_neighbours(peaks, design_.conditions.distance, is_final);
  list(std::span(peaks).first(settled), shapes);
  peaks.erase(peaks.begin(), peaks.begin() + settled);
  if (!shapes.empty()) shapes.erase(shapes.begin(), shapes.begin() + settled);
}

void Lister::flag_pair(Peak& earlier, Peak& later) const {
  const std::int64_t gap = later.position - earlier.position;
  const auto is_within = [&](std::int64_t reach) { return gap < std::min(reach, design_.trace.samples); };
  if (is_within(design_.reaches.resolving)) {
    earlier.flags |= Pileup;
    later.flags |= Pileup;
  }
  // The trace has not fallen below the trigger level between them.
  if (has_level_ && later.quiet == earlier.quiet && is_within(gap + 1)) later.flags |= Pileup;
  if (is_within(design_.reaches.running_baseline + design_.reaches.resolving) &&
      design_.reaches.running_baseline > 0) {
    later.flags |= DoubtfulBaseline;
  }
}

void Lister::list(std::span<const Peak> peaks, std::span<const Shape> shapes) {
  PeakList& listed = state_.listed;
  const bool has_bases = design_.search.measures_prominence();
  const std::int64_t running_baseline = design_.reaches.running_baseline;
  std::uint32_t fates_seen = 0;
  for (std::size_t item = 0; item < peaks.size(); ++item) {
    fates_seen |= 1U << peaks[item].fate;
    if (peaks[item].fate != Kept) continue;
    Peak peak = peaks[item];
    if (running_baseline > 0 && peak.position % design_.stride < running_baseline)
      peak.flags |= DoubtfulBaseline;
    if (!listed.peaks.empty()) {
      Peak& earlier = listed.peaks.back();
      flag_pair(earlier, peak);
      if (has_bases && peak.position - earlier.position < design_.trace.samples &&
          share_a_foot(earlier, listed.shapes.back(), peak, shapes[item])) {
        peak.flags |= Pileup;
      }
    }
    listed.peaks.push_back(peak);
    if (!shapes.empty()) listed.shapes.push_back(shapes[item]);
  }
  state_.fates_seen |= fates_seen;
}

void Lister::take(PeakList& peaks) {
  const auto hand_over = [&](auto& from, auto& to) {
    to.clear();
    std::swap(from, to);
    if (is_finished_ || to.empty()) return;
    from.push_back(to.back());
    to.pop_back();
  };
  hand_over(state_.listed.peaks, peaks.peaks);
  hand_over(state_.listed.shapes, peaks.shapes);
}

}  // namespace fieldwalk::peaks
