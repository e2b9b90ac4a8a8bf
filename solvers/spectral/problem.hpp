#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "frameworks/fft/layout.hpp"
#include "frameworks/grid/grid.hpp"
#include "models/phase_field/equations.hpp"

namespace fieldwalk::spectral {

#include "kernels/spectral/names.cl"

enum class Method { Auto, Exponential, Implicit };

struct Probe {
  std::size_t field = 0;
  grid::Point at = {0, 0, 0};
};

/// The first time at which a field crosses a level at a point.
struct Event {
  Probe probe;
  double level = 0;
  bool stops = false;
};

/// All that the stepper needs to know.
struct Problem {
  grid::Grid grid;
  std::array<bool, 3> no_flux = {false, false, false};
  Precision precision = Precision::Double;
  phase_field::Equations equations;
  std::vector<Probe> probes;
  std::vector<Event> events;

  Method method = Method::Auto;
  double tolerance = 1e-6;
  double fixed_step = 0;    ///< 0 to control the error.
  double longest_step = 1;  ///< When the error is controlled.
  bool dealias = false;
  std::uint64_t seed = 0;

  fft::Tuning tuning;
  /// The stages that get kernels of their own on a GPU. Absent: those of the methods in use.
  std::vector<Stage> special_stages;

  bool may_use_implicit() const {
    return equations.jacobian != phase_field::Equations::NoPass && !equations.noisy &&
           (method == Method::Implicit ||
            (method == Method::Auto && fixed_step == 0 && equations.stiff_terms > 0));
  }
};

}  // namespace fieldwalk::spectral
