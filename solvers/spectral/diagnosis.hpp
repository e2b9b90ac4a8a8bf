#pragma once

#include "models/phase_field/model.hpp"
#include "outputs/report.hpp"
#include "solvers/spectral/stepper.hpp"

namespace fieldwalk::spectral {

/// Adds to a summary what the steps so far have found, and what speaks against them. Returns the status that
/// the run would end with.
outputs::Status diagnose(const Stepper& stepper, const phase_field::Model& model, outputs::Summary& summary);

}  // namespace fieldwalk::spectral
