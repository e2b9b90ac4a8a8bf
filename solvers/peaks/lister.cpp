#include "solvers/peaks/lister.hpp"

#include <algorithm>
#include <cmath>

namespace fieldwalk::peaks {
namespace {

bool competes(const Peak& peak) { return peak.fate == Kept || peak.fate > ByDistance; }

#define INLINE inline
#include "kernels/peaks/pairs.cl"
#undef INLINE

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

Lister::Lister(const Design& design, Sink sink)
    : distance_(design.conditions.distance), rules_(design.pair_rules()), sink_(std::move(sink)) {}

void Lister::add(std::span<Peak> peaks, std::span<const Shape> shapes) {
  if (distance_ <= 1) return list(peaks, shapes);
  PeakList& unsettled = state_.unsettled;
  unsettled.peaks.insert(unsettled.peaks.end(), peaks.begin(), peaks.end());
  unsettled.shapes.insert(unsettled.shapes.end(), shapes.begin(), shapes.end());
  settle(false);
}

void Lister::finish() {
  settle(true);
  release_last();
}

void Lister::settle(bool is_final) {
  auto& [peaks, shapes] = state_.unsettled;
  const std::size_t settled = suppress_neighbours(peaks, distance_, is_final);
  const bool has_shapes = !shapes.empty();
  std::size_t kept = 0;
  for (std::size_t item = 0; item < settled; ++item) {
    state_.fates_seen |= 1U << peaks[item].fate;
    if (peaks[item].fate != Kept) continue;
    peaks[kept] = peaks[item];
    if (has_shapes) shapes[kept] = shapes[item];
    const Shape* shape = has_shapes ? &shapes[kept] : nullptr;
    if (kept > 0) flag_pair(peaks[kept - 1], has_shapes ? shape - 1 : nullptr, peaks[kept], shape);
    ++kept;
  }
  list(std::span(peaks).first(kept), std::span(shapes).first(has_shapes ? kept : 0));
  peaks.erase(peaks.begin(), peaks.begin() + settled);
  if (has_shapes) shapes.erase(shapes.begin(), shapes.begin() + settled);
}

void Lister::flag_pair(Peak& earlier, const Shape* first, Peak& later, const Shape* second) const {
  if (is_unresolved(rules_, earlier, later)) earlier.flags |= FlagPileup;
  later.flags |= flags_from_earlier(rules_, earlier, later);
  if (rules_.has_bases != 0 && share_a_foot(rules_, earlier, *first, later, *second))
    later.flags |= FlagPileup;
}

void Lister::list(std::span<Peak> peaks, std::span<const Shape> shapes) {
  if (peaks.empty()) return;
  PeakList& last = state_.last;
  if (!last.peaks.empty()) flag_pair(last.peaks[0], last.shapes.data(), peaks[0], shapes.data());
  release_last();
  sink_(peaks.first(peaks.size() - 1), shapes.empty() ? shapes : shapes.first(shapes.size() - 1));
  last.peaks.push_back(peaks.back());
  if (!shapes.empty()) last.shapes.push_back(shapes.back());
}

void Lister::release_last() {
  sink_(state_.last.peaks, state_.last.shapes);
  state_.last.peaks.clear();
  state_.last.shapes.clear();
}

}  // namespace fieldwalk::peaks
