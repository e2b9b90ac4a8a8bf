#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>

#include "models/phase_field/split.hpp"
#include "solvers/spectral/stepper.hpp"

namespace fieldwalk::spectral {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

struct Case {
  std::string name;
  grid::Grid grid;
  std::array<bool, 3> no_flux;
};

/// The device as it is, the same with a GPU's work-groups, and the same with VkFFT for every transform.
enum class Path { Native, Groups, VkFft };

struct Transformed {
  std::vector<double> series, cells, stepped;
};

std::vector<double> random_cells(std::size_t count) {
  std::minstd_rand engine(count);
  std::vector<double> cells(count);
  for (double& value : cells) value = std::uniform_real_distribution(-1.0, 1.0)(engine);
  return cells;
}

/// The series of random cells, the cells of that series, and the cells after a step of a cubic equation.
Transformed transform(const Case& given, Path path) {
  const compute::Device device;
  phase_field::System system(given.grid, given.no_flux);
  system.add_field("u");
  system.fields[0].rate = system.read({"lap(u^3 - lap(u))"});
  Problem problem = {given.grid, given.no_flux, Precision::Double,
                     phase_field::split(system, Precision::Double)};
  problem.method = Method::Exponential;
  problem.special_stages = {STAGE_EULER};
  compute::DeviceInfo info = device.info();
  info.is_gpu = info.is_gpu || path == Path::Groups;
  info.compute_units = 1;
  const Blueprint plan(info, problem, {.local_bytes = path == Path::VkFft ? 1U : 0U});
  EXPECT_EQ(plan.layout.axes[0].fused(), path != Path::VkFft);

  Judge judge(device, problem, plan);
  judge[ALWAYS] = 1;
  judge[STEP] = 0.1;
  judge.send();
  Pipeline pipeline(device, problem, plan, judge.block());
  pipeline.cells().write(random_cells(given.grid.cell_count()));
  pipeline.load();
  Transformed result = {.series = std::vector<double>(pipeline.slot_count())};
  pipeline.reorder(pipeline.registers().trial, 0, pipeline.registers().second, true);
  pipeline.registers().second.read(result.series);
  pipeline.cells().zero();
  pipeline.store();
  result.cells = pipeline.cells().read();

  const int pass = problem.equations.rate.front();
  pipeline.survey({pass}, 0, ALWAYS);
  pipeline.turn({pass, STAGE_EULER, pass}, ALWAYS);
  pipeline.store();
  result.stepped = pipeline.cells().read();
  return result;
}

/// Coefficient `index` by its definition: the mean of the cells times its basis function.
double direct_sum(const Case& given, const std::vector<double>& cells, std::size_t index) {
  std::array<std::vector<double>, 3> bases;
  for (int a = 0; a < 3; ++a) {
    const fft::Axis axis = {given.grid.cells[a], given.no_flux[a]};
    for (std::size_t n = 0; n < axis.length; ++n)
      bases[a].push_back(axis.basis(index % axis.slots(), (n + 0.5) / axis.length));
    index /= axis.slots();
  }
  double sum = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const grid::Index cell = given.grid.cell_at(i);
    sum += cells[i] * bases[0][cell[0]] * bases[1][cell[1]] * bases[2][cell[2]];
  }
  return sum / static_cast<double>(cells.size());
}

class Transforms : public testing::TestWithParam<Case> {};

TEST_P(Transforms, AgreeWithVkFftAndWithTheDefinition) {
  const Case& given = GetParam();
  const std::vector<double> cells = random_cells(given.grid.cell_count());
  const Transformed oracle = transform(given, Path::VkFft);
  for (std::size_t index = 0; index < oracle.series.size(); index += 1 + index / 20) {
    ASSERT_NEAR(oracle.series[index], direct_sum(given, cells, index), 1e-14) << index;
  }
  for (const Path path : {Path::Native, Path::Groups}) {
    const Transformed fused = transform(given, path);
    EXPECT_THAT(fused.series, Pointwise(DoubleNear(1e-15), oracle.series));
    EXPECT_THAT(fused.cells, Pointwise(DoubleNear(1e-14), cells));
    EXPECT_THAT(fused.stepped, Pointwise(DoubleNear(1e-13), oracle.stepped));
  }
}

INSTANTIATE_TEST_SUITE_P(Shapes, Transforms,
                         testing::Values(Case{"ThreeAxes", {3, {35, 46, 12}}, {true, false, true}}),
                         [](const auto& info) { return info.param.name; });

// Each shape takes seconds to compile on a CPU: --gtest_also_run_disabled_tests runs these.
INSTANTIATE_TEST_SUITE_P(DISABLED_MoreShapes, Transforms,
                         testing::Values(Case{"OneAxis", {1, {62, 1, 1}}, {true, false, false}},
                                         Case{"Tiny", {2, {2, 1, 1}}, {false, true, false}},
                                         Case{"PowersOfTwo", {2, {1024, 512, 1}}, {false, true, false}},
                                         Case{"Composite", {2, {1000, 540, 1}}, {true, false, false}},
                                         Case{"Primes", {3, {13, 101, 33}}, {false, true, false}}),
                         [](const auto& info) { return info.param.name; });

TEST(Radices, MultiplyToTheLength) {
  for (std::size_t length = 1; length <= 5000; ++length) {
    std::size_t rough = length;
    for (std::size_t factor = 2; factor < 20; ++factor) {
      while (rough % factor == 0) rough /= factor;
    }
    const std::vector<std::size_t> radices = fft::choose_radices(length, 16);
    ASSERT_EQ(radices.empty(), rough > fft::largest_prime) << length;
    if (radices.empty()) continue;
    ASSERT_EQ(std::reduce(radices.begin(), radices.end(), 1UL, std::multiplies()), length);
  }
}

TEST(Memory, IsAtMostAHundredBytesForEachCellAndField) {
  const compute::Device device;
  const grid::Grid grid = {3, {256, 256, 256}};
  phase_field::System system(grid, {false, false, false});
  system.add_field("c").flow = {.kappa = 1, .mobility = 1, .order = 1};
  system.free_energy = system.read({"c^4 - c^2"});
  const Problem problem = {grid, system.no_flux, Precision::Double,
                           phase_field::split(system, Precision::Double)};
  ASSERT_TRUE(problem.may_use_implicit());
  EXPECT_LE(Blueprint(device.info(), problem, {}).device_bytes, 100 * grid.cell_count());
}

}  // namespace
}  // namespace fieldwalk::spectral
