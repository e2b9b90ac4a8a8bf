// Times one evaluation of the Cahn-Hilliard equation, and prints a line of JSON for each case.
//
//   bench_spectral 2048x2048 384x384x384,no_flux 1024x1024,euler_only,profile,batch_y=2
//
// "euler" is the inverse transform, the cubic, the forward transform and a semi-implicit Euler update.
// "stepper" is the exponential method with its error control, over its evaluations.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <random>
#include <sstream>

#include "models/phase_field/split.hpp"
#include "outputs/json.hpp"
#include "solvers/spectral/stepper.hpp"

namespace {

using namespace fieldwalk;
using namespace fieldwalk::spectral;
using Options = std::map<std::string, std::size_t>;

std::vector<std::string> split_at(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

fft::Tuning tuning_of(Options& options) {
  fft::Tuning tuning = {.tile_x = options["tile_x"],
                        .tile_y = options["tile_y"],
                        .read_ahead = options["read_ahead"],
                        .twiddle_run = options["twiddle_run"],
                        .local_bytes = options["local_bytes"]};
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name = grid::axis_name(axis);
    tuning.axes[axis] = {options["radix_" + name], options["threads_" + name], options["batch_" + name]};
  }
  return tuning;
}

Problem cahn_hilliard(const std::string& size, Options& options) {
  grid::Grid grid = {.dimensions = 0};
  for (const std::string& cells : split_at(size, 'x')) grid.cells.at(grid.dimensions++) = std::stoul(cells);
  const bool walls = options["no_flux"] != 0;
  phase_field::System system(grid, {walls, walls && grid.dimensions > 1, walls && grid.dimensions > 2});
  system.add_field("u").flow = {.kappa = 1, .mobility = 1, .order = 1};
  system.free_energy = system.read({"u^4 / 4 - u^2 / 2"});
  const Precision precision = options["single"] != 0 ? Precision::Single : Precision::Double;
  Problem problem = {grid, system.no_flux, precision, phase_field::split(system, precision)};
  problem.method = Method::Exponential;
  problem.tuning = tuning_of(options);
  problem.special_stages = {STAGE_EULER};
  if (options["euler_only"] == 0) {
    problem.special_stages.insert(problem.special_stages.end(),
                                  {STAGE_SECOND, STAGE_THIRD, STAGE_FOURTH, STAGE_COMBINE, STAGE_ESTIMATE});
  }
  return problem;
}

/// The median, over three runs after a first, of the microseconds for each evaluation that `run` returns.
template <class Run>
double microseconds_each(const compute::Device& device, Run run) {
  std::vector<double> times;
  for (int repeat = 0; repeat < 4; ++repeat) {
    device.finish();
    const auto start = std::chrono::steady_clock::now();
    const auto evaluations = static_cast<double>(run());
    device.finish();
    times.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() /
        evaluations);
  }
  std::sort(times.begin() + 1, times.end());
  return times[2];
}

void start_from_noise(Stepper& stepper) {
  const compute::RealBuffer& cells = stepper.pipeline().cells();
  std::vector<double> block(std::min<std::size_t>(cells.size(), 1'000'003));
  std::minstd_rand engine(1);
  std::ranges::generate(block, [&] { return std::normal_distribution(0.0, 0.1)(engine); });
  for (std::size_t first = 0; first < cells.size(); first += block.size()) {
    cells.write(std::span(block).first(std::min(block.size(), cells.size() - first)), first);
  }
  stepper.start();
}

double time_euler(const compute::Device& device, Stepper& stepper, const Problem& problem,
                  std::size_t count) {
  const int pass = problem.equations.rate.front();
  stepper.judge()[STEP] = 0.1;
  stepper.judge()[STIFFNESS] = 0;
  stepper.judge().send();
  stepper.pipeline().turn({phase_field::Equations::NoPass, STAGE_RELAY, pass}, ALWAYS);
  return microseconds_each(device, [&] {
    for (std::size_t i = 0; i < count; ++i) {
      stepper.pipeline().pass(pass, 0, ALWAYS);
      stepper.pipeline().turn({pass, STAGE_EULER, pass}, ALWAYS);
    }
    return count;
  });
}

std::string describe(const fft::Layout& layout) {
  std::string text;
  for (int a = 0; a <= layout.last_axis(); ++a) {
    const fft::Axis& axis = layout.axes[a];
    for (const std::size_t radix : axis.radices) text += fmt::format("{}.", radix);
    text += fmt::format("{} {}x{}; ", axis.fused() ? "" : "VkFFT", axis.threads, axis.batch);
  }
  return text + fmt::format("tiles {}x{}", layout.tile_x, layout.tile_y);
}

outputs::Json measure(const compute::Device& shared, const std::string& name) {
  const std::vector<std::string> words = split_at(name, ',');
  Options options;
  for (const std::string& word : std::span(words).subspan(1)) {
    const std::vector<std::string> pair = split_at(word, '=');
    options[pair.at(0)] = pair.size() > 1 ? std::stoul(pair[1]) : 1;
  }
  const compute::Device device = options["profile"] != 0 ? compute::Device({.profile = true}) : shared;
  const Problem problem = cahn_hilliard(words[0], options);
  const Blueprint plan = choose_blueprint(device, problem);
  outputs::Json line;
  line["case"] = name;
  line["device"] = device.info().name;
  line["layout"] = describe(plan.layout);
  for (const compute::Source& source : plan.programs) device.build(source);
  if (options["compile_only"] != 0) return line;

  Stepper stepper(device, problem, plan);
  line["bytes_per_cell"] =
      static_cast<double>(device.bytes_in_use()) / static_cast<double>(problem.grid.cell_count());

  start_from_noise(stepper);
  const std::size_t cells = device.info().is_gpu ? 1 << 29 : 1 << 25;
  const std::size_t count = std::clamp<std::size_t>(cells / problem.grid.cell_count(), 4, 500);
  if (options["euler_only"] == 0) {
    line["stepper"] = microseconds_each(device, [&] {
      const std::uint64_t first = stepper.work().evaluations;
      while (stepper.work().evaluations < first + count) stepper.advance(1e9);
      return stepper.work().evaluations - first;
    });
  }
  line["euler"] = time_euler(device, stepper, problem, count);
  for (const compute::KernelTime& kernel : device.profile()) {
    line["kernels"][kernel.name] = 1e6 * kernel.seconds / static_cast<double>(kernel.launches);
  }
  return line;
}

}  // namespace

int main(int count, char** arguments) {
  const compute::Device device;
  int status = 0;
  for (const char* name : std::span(arguments + 1, count - 1)) {
    try {
      fmt::print("{}\n", measure(device, name).dump());
      std::fflush(stdout);
    } catch (const std::exception& error) {
      fmt::print(stderr, "{}: {}\n", name, error.what());
      status = 1;
    }
  }
  return status;
}
