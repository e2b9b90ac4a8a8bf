#include "frameworks/support/bytes.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace fieldwalk {

std::string format_bytes(std::size_t bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  const auto size = static_cast<double>(bytes);
  // From 999.5 on, three digits would round up to the next unit.
  const int unit = size < 999.5 ? 0 : 1 + static_cast<int>(std::log10(size / 999.5) / 3);
  return fmt::format("{:.3g} {}", size / std::pow(1000, unit), units.at(unit));
}

}  // namespace fieldwalk
