#pragma once

#include <cstddef>
#include <string>

namespace fieldwalk {

/// A size for people to read, such as "1.5 GB", in powers of 1000.
std::string format_bytes(std::size_t bytes);

}  // namespace fieldwalk
