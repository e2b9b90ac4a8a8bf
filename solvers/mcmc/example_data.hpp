#pragma once

#include <vector>

#include "inputs/examples.hpp"

namespace fieldwalk::mcmc {

/// The data files of the sampling examples, drawn from the models that their decks fit.
std::vector<inputs::Generator> example_data();

}  // namespace fieldwalk::mcmc
