#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <utility>

namespace fieldwalk::mcmc {

/// In the order of kernels/mcmc/moves.cl.
enum class Move { Stretch, Differential, Snooker, Side, Jump, Hamiltonian };

inline constexpr std::array move_names{"stretch", "differential", "snooker", "side", "jump", "hamiltonian"};

/// A mix of moves, and their settings.
struct Moves {
  std::array<double, move_names.size()> weights{};
  double stretch_scale = 2;
  double step_size = 1;   ///< Of the Hamiltonian move, in standard deviations.
  std::size_t leaps = 1;  ///< Its leapfrog steps.

  double weight(Move move) const { return weights.at(static_cast<std::size_t>(move)); }
  bool uses(Move move) const { return weight(move) > 0; }

  /// The same settings with these weights added to `kept` times the present ones.
  Moves mixed(double kept, std::initializer_list<std::pair<Move, double>> added) const {
    Moves result = *this;
    for (double& weight : result.weights) weight *= kept;
    for (const auto& [move, weight] : added) result.weights.at(static_cast<std::size_t>(move)) += weight;
    return result;
  }
  /// The mix that needs no tuning. Differential evolution mixes fastest; the stretch move brings back
  /// walkers that are far from the rest.
  Moves plain() const { return mixed(0, {{Move::Differential, 0.875}, {Move::Stretch, 0.125}}); }
};

}  // namespace fieldwalk::mcmc
