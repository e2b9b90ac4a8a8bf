#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <sstream>

#include "frameworks/random/random_field.hpp"

namespace fieldwalk::random {
namespace {

/// One of the standard library's subtract-with-borrow engines, set to these words.
template <class Engine>
Engine standard_engine(const RanluxWords& words) {
  std::stringstream state;
  for (const std::uint64_t word : words) {
    if (Engine::word_size == 24) state << word % (1 << 24) << ' ' << (word >> 24) << ' ';
    if (Engine::word_size == 48) state << word << ' ';
  }
  state << "0 0";
  Engine engine;
  state >> engine;
  return engine;
}

TEST(Ranlux, TheDeviceDrawsWhatTheStandardEnginesDraw) {
  constexpr std::size_t streams = 64;
  const Family family{.seed = 7, .purpose = 3};
  const compute::Device device;
  const RandomField field(device, Precision::Double, family, 2 * streams);
  const compute::RealBuffer values = device.allocate_real(2 * streams, Precision::Double, "a test");
  std::vector<std::vector<std::uint64_t>> drawn(streams);
  for (int fill = 0; fill < 60; ++fill) {
    field.fill_uniform(values);
    const std::vector<double> uniforms = values.read();
    for (std::size_t i = 0; i < uniforms.size(); ++i) {
      drawn[i % streams].push_back(static_cast<std::uint64_t>(std::ldexp(uniforms[i], 48)));
    }
  }

  const std::vector<RanluxWords> starts = stream_starts(family, 0, streams);
  for (std::size_t stream = 0; stream < streams; ++stream) {
    auto base_48 = standard_engine<std::ranlux48_base>(starts[stream]);
    auto base_24 = standard_engine<std::ranlux24_base>(starts[stream]);
    base_48.discard(192);
    base_24.discard(384);
    std::discard_block_engine<std::ranlux48_base, 204, 12> words(base_48);
    std::discard_block_engine<std::ranlux24_base, 408, 24> numbers(base_24);
    for (const std::uint64_t word : drawn[stream]) {
      ASSERT_EQ(word, words());
      ASSERT_EQ(word % (1 << 24), numbers());
      ASSERT_EQ(word >> 24, numbers());
    }
  }
}

TEST(Ranlux, AJumpLandsWhereSteppingDoes) {
  for (const RanluxWords& start : stream_starts({.seed = 0}, 0, 3)) {
    for (const unsigned doublings : {0, 1, 5, 17}) {
      auto stepped = standard_engine<std::ranlux48_base>(start);
      stepped.discard(1ULL << doublings);
      auto landed = standard_engine<std::ranlux48_base>(jumped(start, doublings));
      for (int i = 0; i < 40; ++i) ASSERT_EQ(landed(), stepped());
    }
  }
}

TEST(Ranlux, StreamsPurposesAndSeedsLieAtTheirStatedDistances) {
  const std::vector<RanluxWords> starts = stream_starts({5, 2}, 10, 2);
  EXPECT_EQ(jumped(starts[0], 96), starts[1]);
  EXPECT_EQ(stream_starts({5, 2}, 11, 1)[0], starts[1]);
  EXPECT_EQ(jumped(starts[0], 160), stream_starts({5, 3}, 10, 1)[0]);
  EXPECT_EQ(jumped(starts[0], 192), stream_starts({6, 2}, 10, 1)[0]);
}

TEST(RandomField, NormalsPassKolmogorovsTest) {
  constexpr std::size_t length = 200'003;
  const compute::Device device;
  for (const Precision precision : {Precision::Single, Precision::Double}) {
    const compute::RealBuffer values = device.allocate_real(length, precision, "a test");
    values.fill(1e9);
    RandomField(device, precision, {.seed = 1}, length).fill_normal(values);
    std::vector<double> sorted = values.read();
    std::ranges::sort(sorted);
    double distance = 0;
    for (std::size_t i = 0; i < length; ++i) {
      distance =
          std::max(distance, std::abs(0.5 * std::erfc(-sorted[i] / std::sqrt(2.0)) - (i + 0.5) / length));
    }
    EXPECT_LT(distance * std::sqrt(length), 1.95);  // The 99.9% point.
    EXPECT_LT(sorted.back(), 7);
  }
}

}  // namespace
}  // namespace fieldwalk::random
