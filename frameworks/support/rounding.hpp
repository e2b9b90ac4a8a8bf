#pragma once

#include <cstddef>

namespace fieldwalk {

constexpr std::size_t divide_up(std::size_t count, std::size_t unit) { return (count + unit - 1) / unit; }
constexpr std::size_t round_up(std::size_t count, std::size_t unit) { return divide_up(count, unit) * unit; }

}  // namespace fieldwalk
