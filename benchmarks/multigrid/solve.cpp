// Times the set-up and solve of a Poisson deck, with its fields already on the device. Prints one JSON
// object.
//
//   bench_multigrid DECK [--profile] [KEY=VALUE]...

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <span>

#include "frameworks/io/binary_file.hpp"
#include "solvers/multigrid/findings.hpp"
#include "solvers/multigrid/solver.hpp"

namespace {

using namespace fieldwalk;

template <class Work>
double seconds_for(const compute::Device& device, Work work) {
  device.finish();
  const double compiling = device.build_counts().seconds;
  const auto start = std::chrono::steady_clock::now();
  work();
  device.finish();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return elapsed.count() - (device.build_counts().seconds - compiling);
}

outputs::Json measure(const compute::Device& device, const multigrid::Job& job, std::uint64_t seed) {
  constexpr int repeats = 3;
  multigrid::Assembly assembly(device, job.problem, seed);
  multigrid::Load load;
  multigrid::Course course;
  std::optional<multigrid::Multigrid> solver;
  const auto time_solve = [&](bool is_new) {
    load = assembly.load();
    return seconds_for(device, [&] {
      if (is_new) solver.emplace(device, assembly.medium(), job.settings);
      solver->set_up();
      course = solver->solve(load);
    });
  };
  time_solve(true);  // Drivers finish compiling at a kernel's first launch.
  const std::size_t peak_bytes = device.peak_bytes();
  solver.reset();
  const double with_allocation = time_solve(true);
  std::array<double, repeats> times = {};
  for (double& time : times) time = time_solve(false);
  std::ranges::sort(times);

  solver->audit(load, course);
  outputs::Json result;
  result["device"] = device.info().name;
  result["seconds"] = times[repeats / 2];
  result["with_allocation"] = with_allocation;
  result["set_up"] = seconds_for(device, [&] { solver->set_up(); });
  result["iterations"] = course.iterations;
  result["residual"] =
      course.outcome == multigrid::Outcome::Converged ? outputs::Json(course.residual) : outputs::Json();
  result["bytes_per_cell"] =
      static_cast<double>(peak_bytes) / static_cast<double>(job.problem.grid.cell_count());
  if (const auto axis = job.problem.homogenized_axis)
    result["tortuosity"] = multigrid::homogenized(assembly.medium(), *axis, course).tortuosity;
  for (const compute::KernelTime& kernel : device.profile())
    fmt::print(stderr, "{:<20} {:6} launches {:10.3f} ms\n", kernel.name, kernel.launches,
               1e3 * kernel.seconds);
  return result;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw InputError("usage: bench_multigrid DECK [--profile] [KEY=VALUE]...");
  const std::filesystem::path path = argv[1];
  inputs::Value tree = inputs::parse_toml(io::BinaryFile(path).read_all(), path);
  compute::DeviceOptions options;
  for (const std::string_view argument : std::span(argv + 2, argv + argc)) {
    if (argument == "--profile") {
      options.profile = true;
    } else {
      inputs::assign(tree, argument);
    }
  }
  inputs::Deck deck(tree, path.parent_path());
  fmt::print("{}\n", measure(compute::Device(options), multigrid::Job::read(deck), deck.seed()).dump());
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
