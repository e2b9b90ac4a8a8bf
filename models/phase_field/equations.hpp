#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace fieldwalk::phase_field {

/// Takes `inputs` series to the cells, applies a point function, and takes `outputs` of its values back.
struct Pass {
  int inputs = 0;
  int outputs = 0;
  /// For each axis, a bit for each channel whose series is a quarter period ahead (kernels/fft/pairs.cl).
  std::array<std::uint32_t, 3> turned_inputs = {0, 0, 0};
  std::array<std::uint32_t, 3> turned_outputs = {0, 0, 0};
  int tallies = 0;  ///< Further values, summed over the cells.
  int first_tally = 0;
  bool maxima = false;  ///< Their maxima are taken instead.
};

/// Passes that run in turn, each on the fields and on the outputs of the one before.
using Chain = std::vector<int>;

/// A model as the stepper runs it. The code holds `point_function` and `mode_function`, each of which chooses
/// by a pass's number; their inputs lie as `Inputs` says.
struct Equations {
  /// The passes that every model has, and the mode functions that belong to no pass.
  enum : int { NoPass = 0, LoadPass = 1, StorePass = 2, RatesFunction = -1, SymbolsFunction = -2 };

  /// Places among a function's inputs. In mode functions, x, y and z are wave numbers, `fields` are the modes
  /// and `data` is the stiffness; in point functions x, y and z count cells, and `fields` are Newton's
  /// iterate.
  struct Inputs {
    int x = 0, y = 1, z = 2, time = 3, channels = 4, fields = 0, data = 0;
  };

  /// The control kernels hold a coefficient and two extremes for each in local memory.
  static constexpr std::size_t most_stiff_terms = 200;

  std::size_t fields = 0;
  std::size_t channels = 0;  ///< The most that any pass has.
  std::size_t data_arrays = 0;
  Inputs inputs;
  std::vector<Pass> passes;

  Chain rate;
  int rate_with_energy = NoPass;  ///< Stands in for the rate's last pass, and tallies the energy density.
  Chain integrals;                ///< Tallies them, after the energy.
  /// Tallies the greatest and minus the least coefficient of each stiff term, and then the size of the terms
  /// that make up the energy density.
  Chain stiffness;
  std::size_t stiff_terms = 0;
  std::size_t integral_count = 0;

  /// For a gradient flow, whose rate is one pass of the fields themselves: that pass again, and its
  /// derivative.
  int residual = NoPass;
  int jacobian = NoPass;

  bool dissipative = false;  ///< The energy can only fall.
  bool noisy = false;
  unsigned nyquist_axes = 0;  ///< Periodic axes with odd derivatives, which do not see the highest mode.
  std::vector<bool> spatial;  ///< For each field: whether any rate holds a derivative of it.

  std::string point_code;
  std::string mode_code;
  std::vector<std::uint64_t> constants;
};

}  // namespace fieldwalk::phase_field
