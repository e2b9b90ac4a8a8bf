#include "frameworks/support/bytes.hpp"

#include <fmt/core.h>

#include <array>

namespace fieldwalk {

std::string format_bytes(std::size_t bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  auto size = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; size >= 999.5; size /= 1000) ++unit;
  return fmt::format("{:.3g} {}", size, units.at(unit));
}

}  // namespace fieldwalk
