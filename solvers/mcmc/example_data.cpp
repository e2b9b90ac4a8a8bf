#include "solvers/mcmc/example_data.hpp"

#include <fmt/os.h>

#include <cmath>

#include "models/pdf/distributions.hpp"
#include "outputs/json.hpp"

namespace fieldwalk::mcmc {
namespace {

void write_decay(const std::filesystem::path& path) {
  pdf::HostRandom random(1);
  auto file = fmt::output_file(path.string());
  file.print("t,y\n");
  for (int i = 0; i < 200; ++i) {
    const double t = 0.05 * i;
    file.print("{:.2f},{:.4f}\n", t, 5 * std::exp(-0.4 * t) + 0.5 + 0.2 * pdf::draw_normal(random));
  }
}

void write_diffusion(const std::filesystem::path& path) {
  constexpr double step = 0.1;
  pdf::HostRandom random(2);
  auto file = fmt::output_file(path.string());
  file.print("Y\n");
  double x = 100;
  for (int i = 0; i < 40; ++i) {
    x += -2 * x * step + std::sqrt(step) * pdf::draw_normal(random);
    file.print("{:.4f}\n", -2 * x + pdf::draw_normal(random));
  }
}

/// The identity plus ten outer products of normal vectors.
void write_precision(const std::filesystem::path& path) {
  constexpr int size = 20;
  pdf::HostRandom random(3);
  std::vector matrix(size, std::vector<double>(size));
  for (int i = 0; i < size; ++i) matrix[i][i] = 1;
  for (int term = 0; term < 10; ++term) {
    std::vector<double> vector(size);
    for (double& element : vector) element = std::round(16 * pdf::draw_normal(random)) / 16;
    for (int i = 0; i < size * size; ++i) matrix[i / size][i % size] += vector[i / size] * vector[i % size];
  }
  outputs::Json json;
  json["Q"] = matrix;
  fmt::output_file(path.string()).print("{}\n", json.dump());
}

}  // namespace

std::vector<inputs::Generator> example_data() {
  return {
      {"decay.csv", write_decay}, {"diffusion.csv", write_diffusion}, {"precision.json", write_precision}};
}

}  // namespace fieldwalk::mcmc
