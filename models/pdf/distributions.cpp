#include "models/pdf/distributions.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace fieldwalk::pdf {
namespace {

double draw_gamma(HostRandom& random, double shape) {
  return shape > 0 && std::isfinite(shape) ? std::gamma_distribution(shape)(random) : NAN;
}

double draw_beta(HostRandom& random, double a, double b) {
  const double first = draw_gamma(random, a);
  return first / (first + draw_gamma(random, b));
}

double draw_student(HostRandom& random, double freedom) {
  const double normal = draw_normal(random);
  return normal * std::sqrt(0.5 * freedom / draw_gamma(random, 0.5 * freedom));
}

#define DRAW(value) [](HostRandom& random, const Distribution::Arguments& a) -> double { return value; }

// clang-format off
constexpr auto distribution_table = std::to_array<Distribution>({
  {"normal",             2, false, DRAW(a[0] + a[1] * draw_normal(random))},
  {"lognormal",          2, true,  DRAW(std::exp(a[0] + a[1] * draw_normal(random)))},
  {"student_t",          3, false, DRAW(a[1] + a[2] * draw_student(random, a[0]))},
  {"cauchy",             2, false, DRAW(a[0] + a[1] * draw_student(random, 1))},
  {"double_exponential", 2, false, DRAW(a[0] + a[1] * std::log(1 / draw_uniform(random, 0, 1) - 1))},
  {"uniform",            2, false, DRAW(draw_uniform(random, a[0], a[1]))},
  {"loguniform",         2, true,  DRAW(std::exp(draw_uniform(random, std::log(a[0]), std::log(a[1]))))},
  {"exponential",        1, false, DRAW(draw_gamma(random, 1) / a[0])},
  {"gamma",              2, true,  DRAW(draw_gamma(random, a[0]) / a[1])},
  {"beta",               2, false, DRAW(draw_beta(random, a[0], a[1]))},
  {"von_mises",          2, false, DRAW(a[0] + std::remainder(draw_normal(random) / std::sqrt(a[1] + 0.01), 2 * std::numbers::pi))},
});
// clang-format on

#undef DRAW

}  // namespace

std::span<const Distribution> distributions() { return distribution_table; }

const Distribution* find_distribution(std::string_view name) {
  const auto* found = std::ranges::find(distribution_table, name, &Distribution::name);
  return found == distribution_table.end() ? nullptr : found;
}

double draw_uniform(HostRandom& random, double lower, double upper) {
  return lower + (upper - lower) * std::uniform_real_distribution()(random);
}

double draw_normal(HostRandom& random) { return std::normal_distribution()(random); }

}  // namespace fieldwalk::pdf
