#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>

#include "frameworks/compute/binary_cache.hpp"
#include "frameworks/compute/reduce.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::compute {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Source scaling_source() {
  return Source("scale", Precision::Single)
      .append("kernel void scale(global real* x, real factor) { x[get_global_id(0)] *= factor; }");
}

std::vector<float> tripled_by(const Device& device) {
  const Buffer<float> values = device.upload<float>({1, 2, 3}, "a test");
  device.build(scaling_source()).kernel("scale")(Launch::groups(3, 1), values, Real{3});
  return values.read();
}

std::string empty_folder(const std::string& name) {
  std::string folder = testing::TempDir() + "fieldwalk_" + name;
  std::filesystem::remove_all(folder);
  return folder;
}

TEST(DeviceChoice, PrefersTheLargestGpuAndUnderstandsEveryForm) {
  const std::vector<DeviceInfo> devices{
      {.index = 0, .name = "pthread", .has_float64 = true, .compute_units = 256},
      {.index = 1, .name = "Small 4000", .is_gpu = true, .has_float64 = true, .compute_units = 20},
      {.index = 2, .name = "Big H100", .is_gpu = true, .has_float64 = true, .compute_units = 132}};
  for (const auto& [choice, index] : {std::pair{"", 2}, {"gpu", 2}, {"CPU", 0}, {"1", 1}, {"small", 1}}) {
    EXPECT_EQ(choose_device(devices, choice).index, index) << choice;
  }
  EXPECT_THAT([&] { choose_device(devices, "7"); }, ThrowsMessage<InputError>(HasSubstr("2: Big H100")));
  EXPECT_THROW(choose_device(std::span(devices).first(1), "gpu"), InputError);
}

TEST(MemoryBudget, RefusesBeforeAllocatingAndCountsWhatIsFreed) {
  const Device device({.memory_limit = 1'000'000});
  {
    const Memory held = device.allocate_bytes(600'000, "the first");
    EXPECT_THAT([&] { device.allocate_bytes(600'000, "the second"); },
                ThrowsMessage<DeviceError>(HasSubstr("for the second: 600 kB is needed and 400 kB is free")));
  }
  EXPECT_EQ(device.bytes_in_use(), 0);
  EXPECT_EQ(device.peak_bytes(), 600'000);
}

TEST(BinaryCache, ServesASecondDeviceAndSurvivesDamage) {
  const DeviceOptions options{.cache_folder = empty_folder("cache")};
  const auto compilations = [&] {
    const Device device(options);
    EXPECT_THAT(tripled_by(device), testing::ElementsAre(3, 6, 9));
    return device.build_counts().compiled;
  };
  EXPECT_EQ(compilations(), 1);
  EXPECT_EQ(compilations(), 0);
  const auto entry = std::filesystem::directory_iterator(options.cache_folder)->path();
  std::fstream(entry, std::ios::in | std::ios::out).seekp(40) << "damage";
  EXPECT_EQ(compilations(), 1);
  std::filesystem::resize_file(entry, 3);
  EXPECT_EQ(compilations(), 1);
  EXPECT_EQ(compilations(), 0);
}

TEST(BinaryCache, ReadersNeverSeeHalfOfAParallelWrite) {
  const CacheEntry entry(empty_folder("race"), "key");
  entry.store(std::vector<unsigned char>(100'000, 0));
  const pid_t writer = fork();
  for (int round = 1; round <= 100; ++round) {
    entry.store(std::vector<unsigned char>(100'000 + round, round));
    if (writer == 0) continue;
    const auto binary = entry.load();
    ASSERT_TRUE(binary.has_value());
    EXPECT_EQ(binary->size(), 100'000 + binary->back());
  }
  if (writer == 0) _exit(0);
  waitpid(writer, nullptr, 0);
}

TEST(Programs, AUsersErrorHasFileLineAndColumn) {
  Source source("model", Precision::Single);
  source.append_user_code("real f(real x) {\n  return x + missing;\n}\n", "my \"odd\" model.cl");
  EXPECT_THAT([&] { Device().build(source); },
              ThrowsMessage<InputError>(HasSubstr("my \"odd\" model.cl:2:14")));
}

TEST(Programs, TheProfileCountsLaunches) {
  const Device device({.profile = true});
  tripled_by(device);
  tripled_by(device);
  const std::vector<KernelTime> times = device.profile();
  ASSERT_EQ(times.size(), 1);
  EXPECT_EQ(times[0].name, "scale");
  EXPECT_EQ(times[0].launches, 2);
}

TEST(Transfers, EventsOrderTheTwoQueues) {
  constexpr std::size_t count = 1 << 20;
  const Device device;
  const Kernel scale = device.build(scaling_source()).kernel("scale");
  const Buffer<float> values = device.allocate<float>(count, "a test");
  const PinnedMemory staging = device.allocate_pinned(values.bytes());
  std::ranges::fill(staging.as<float>(), 1.0F);
  Event downloaded;
  for (int round = 0; round < 5; ++round) {
    device.hold_until(device.start_upload(staging.bytes(), values, 0, downloaded));
    scale(Launch::covering(count, 64), values, Real{2});
    downloaded = device.start_download(values, staging.bytes(), 0, device.mark());
  }
  downloaded.wait();
  EXPECT_EQ(std::ranges::count(staging.as<float>(), 32.0F), count);
}

TEST(ReductionAndScan, AgreeWithTheStandardLibrary) {
  const Device device;
  const Reducer reduce(device, Precision::Single);
  const Scanner scan(device);
  std::mt19937 random(1);
  for (const std::size_t count : {1, 255, 257, 8193, 100'003}) {
    std::vector<std::uint32_t> counts(count);
    std::ranges::generate(counts, [&] { return random() % (1 << 17); });
    std::vector<std::uint64_t> expected(count + 1);
    std::inclusive_scan(counts.begin(), counts.end(), expected.begin() + 1, std::plus(), std::uint64_t{0});
    const auto offsets = device.allocate<std::uint64_t>(count + 1, "a test");
    scan(device.upload(counts, "a test"), count, offsets);
    EXPECT_EQ(offsets.read(), expected);

    const std::vector<double> exact(counts.begin(), counts.end());
    const RealBuffer values = device.allocate_real(count, Precision::Single, "a test");
    values.write(exact);
    const Totals totals = reduce(values, count);
    EXPECT_EQ(totals.sum, expected.back());
    EXPECT_EQ(totals.sum_of_squares, std::inner_product(exact.begin(), exact.end(), exact.begin(), 0.0));
    EXPECT_EQ(totals.least, std::ranges::min(exact));
    EXPECT_EQ(totals.greatest, std::ranges::max(exact));
  }
}

}  // namespace
}  // namespace fieldwalk::compute
