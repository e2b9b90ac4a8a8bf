#pragma once

#include <string>
#include <vector>

#include "frameworks/compute/source.hpp"
#include "frameworks/fft/layout.hpp"

namespace fieldwalk::fft {

/// Begins a program whose kernels run along one axis: its constants, and the functions of kernels/fft/.
compute::Source axis_source(std::string name, const Layout& layout, int axis);

/// The `roots` argument of those functions, as pairs of reals.
std::vector<double> root_table(const Axis& axis);

}  // namespace fieldwalk::fft
