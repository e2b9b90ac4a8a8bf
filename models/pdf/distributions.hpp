#pragma once

#include <array>
#include <random>
#include <span>
#include <string_view>

namespace fieldwalk::pdf {

using HostRandom = std::mt19937_64;

/// A distribution that a parameter may have as its prior or start. Its density is NAME_lpdf.
struct Distribution {
  using Arguments = std::array<double, 3>;

  std::string_view name;
  std::size_t arity;
  bool spans_decades;  ///< Walkers then move in the parameter's logarithm.
  /// A starting value, close to a draw from the distribution. NaN if the arguments are impossible.
  double (*draw)(HostRandom& random, const Arguments& arguments);
};

std::span<const Distribution> distributions();
/// Null if there is none of that name.
const Distribution* find_distribution(std::string_view name);

double draw_uniform(HostRandom& random, double lower, double upper);
double draw_normal(HostRandom& random);

}  // namespace fieldwalk::pdf
