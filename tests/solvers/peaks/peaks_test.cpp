#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "models/signal/pulses.hpp"
#include "solvers/peaks/finder.hpp"

namespace fieldwalk::peaks {
namespace {

/// The rule as SciPy applies it, by sorting.
std::vector<bool> kept_by_sorting(const std::vector<Peak>& peaks, std::int64_t distance) {
  std::vector<std::size_t> order(peaks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t item) { return -peaks[item].height; });
  std::vector<bool> kept(peaks.size(), true);
  for (const std::size_t own : order) {
    for (std::size_t other = 0; other < peaks.size() && kept[own]; ++other) {
      if (other != own && std::abs(peaks[other].position - peaks[own].position) < distance)
        kept[other] = false;
    }
  }
  return kept;
}

TEST(Distance, AgreesWithSortingHoweverThePeaksArrive) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    const std::int64_t distance = 2 + random() % 30;
    const double drift = trial % 3 - 1;
    std::vector<Peak> peaks(80);
    std::int64_t position = 0;
    for (Peak& peak : peaks) {
      position += 1 + random() % 6;
      peak = {position, drift * position + random() % 8};
    }
    const std::vector<bool> expected = kept_by_sorting(peaks, distance);
    for (std::size_t settled = 0, arrived = 0; arrived < peaks.size();) {
      arrived = std::min<std::size_t>(arrived + random() % 20, peaks.size());
      settled += suppress_neighbours(std::span(peaks).subspan(settled, arrived - settled), distance,
                                     arrived == peaks.size());
    }
    for (std::size_t item = 0; item < peaks.size(); ++item)
      ASSERT_EQ(peaks[item].fate == Kept, expected[item]) << trial;
  }
}

TEST(Finder, RecoversTheGeneratorsPulsesAndFlagsThosePiledUp) {
  signal::PulseGenerator generator({.spacing = 2000, .lines = {{500, 50, 1}}, .tau = 800, .noise = 5});
  std::vector<std::int16_t> samples(2'000'000);
  generator.generate(samples);
  const signal::Search search{.filters = {filters::PoleZero{800}, filters::Trapezoid{100, 20}},
                              .height = signal::Interval{200},
                              .distance = 100};
  const compute::Device device;
  const Design design(device.info(), {io::Type::Int16, 1, std::ssize(samples)}, search, std::ssize(samples));
  std::vector<Peak> found;
  Finder finder(device, design, [&](std::span<const Peak> peaks, auto /*shapes*/) {
    found.insert(found.end(), peaks.begin(), peaks.end());
  });
  finder.process(Finder::step(design, 0), device.upload(samples, "a trace"));
  finder.finish();

  const std::vector<signal::Pulse>& truth = generator.truth();
  int clean = 0;
  int piled = 0;
  for (std::size_t item = 1; item + 1 < truth.size(); ++item) {
    const signal::Pulse& pulse = truth[item];
    const std::int64_t gap =
        std::min(pulse.start - truth[item - 1].start, truth[item + 1].start - pulse.start);
    const Peak peak =
        std::ranges::min(found, {}, [&](const Peak& each) { return std::abs(each.position - pulse.start); });
    if (gap > 240) {
      ++clean;
      EXPECT_NEAR(peak.height, pulse.amplitude, 4);
      EXPECT_NEAR(peak.position, pulse.start, 12);
      EXPECT_EQ(peak.flags, 0) << pulse.start;
    } else if (gap > 20 && gap < 100) {
      ++piled;
      EXPECT_EQ(peak.flags, FlagPileup) << pulse.start << ", gap " << gap;
    }
  }
  EXPECT_GT(clean, 700);
  EXPECT_GT(piled, 40);
}

}  // namespace
}  // namespace fieldwalk::peaks
