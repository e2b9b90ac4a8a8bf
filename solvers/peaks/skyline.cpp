#include "solvers/peaks/skyline.hpp"

#include <algorithm>
#include <limits>

#include "frameworks/support/error.hpp"

namespace fieldwalk::peaks {
namespace {

/// Marks the items whose range goes beyond those of all before them, or of all after them. The first and the
/// last `ragged` items are marked, and hide nothing.
template <class RangeOf>
std::vector<bool> extremes_from_ends(std::size_t count, std::size_t ragged, RangeOf range_of) {
  std::vector<bool> marks(count);
  for (const bool backwards : {false, true}) {
    double least = std::numeric_limits<double>::infinity();
    double greatest = -least;
    for (std::size_t step = 0; step < count; ++step) {
      const std::size_t item = backwards ? count - 1 - step : step;
      const auto [low, high] = range_of(item);
      if (step <= ragged || low < least || high > greatest) marks[item] = true;
      if (step < ragged) continue;
      if (low < least) least = low;
      if (high > greatest) greatest = high;
    }
  }
  return marks;
}

}  // namespace

void Skyline::add(const Source& chunk) {
  const std::int64_t first_block = chunk.own.first / block;
  const std::size_t blocks = (chunk.own.last + block - 1) / block - first_block;
  const std::vector<bool> is_wanted = extremes_from_ends(blocks, 1, [&](std::size_t item) {
    return std::pair(chunk.ranges[2 * (first_block + item)], chunk.ranges[2 * (first_block + item) + 1]);
  });

  std::vector<double> samples;
  std::vector<std::int64_t> places;
  for (std::size_t first = 0, last = 0; first < blocks; first = last + 1) {
    for (last = first; last < blocks && is_wanted[last];) ++last;
    if (last == first) continue;
    const filters::Range run{std::max<std::int64_t>((first_block + first) * block - 1, chunk.own.first),
                             std::min<std::int64_t>((first_block + last) * block + 1, chunk.own.last)};
    const std::vector<double> read = chunk.read(run);
    samples.insert(samples.end(), read.begin(), read.end());
    for (std::int64_t place = run.first; place < run.last; ++place) places.push_back(place);
  }

  const std::vector<bool> is_extreme = extremes_from_ends(
      samples.size(), 0, [&](std::size_t item) { return std::pair(samples[item], samples[item]); });
  for (std::size_t item = 0; item < samples.size(); ++item) {
    if (!is_extreme[item] && !is_extreme[item - 1] && !is_extreme[item + 1]) continue;
    values.push_back(samples[item]);
    indices.push_back(chunk.origin + places[item]);
  }
  starts.push_back(static_cast<std::int64_t>(values.size()));
  if (values.size() > most_samples) {
    throw InputError(
        "the trace drifts so smoothly that unbounded prominences depend on more than 67 million "
        "samples; set peaks.wlen");
  }
}

}  // namespace fieldwalk::peaks
