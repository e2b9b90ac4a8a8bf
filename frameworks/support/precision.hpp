#pragma once

#include <cstddef>

namespace fieldwalk {

/// What `real` means in a kernel.
enum class Precision { Single, Double };

constexpr std::size_t bytes_per_real(Precision precision) { return precision == Precision::Double ? 8 : 4; }

}  // namespace fieldwalk
