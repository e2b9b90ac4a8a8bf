#include "analysis/plot/ticks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace fieldwalk::plot {
namespace {

int decade_of(double value) { return static_cast<int>(std::floor(std::log10(value) + 1e-9)); }

/// A round step that puts about `count` ticks in a range, and at least two.
double tick_step(const Range& range, double count) {
  const double rough = range.width() / count, decade = std::pow(10, decade_of(rough)), digit = rough / decade;
  const double step = decade * (digit < 1.42 ? 1 : digit < 3.17 ? 2 : digit < 7.08 ? 5 : 10);
  return std::floor(range.upper / step) > std::ceil(range.lower / step) ? step
                                                                        : tick_step(range, 1.3 * count);
}

std::string superscript(int power) {
  constexpr std::array digits{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string text;
  for (const char letter : std::to_string(power)) text += letter == '-' ? "⁻" : digits.at(letter - '0');
  return text;
}

}  // namespace

std::string fixed_point(double value, int decimals) {
  const std::string digits = fmt::format("{:.{}f}", std::abs(value), decimals);
  return value < 0 && digits.find_first_not_of("0.") != std::string::npos ? "−" + digits : digits;
}

std::string Ticks::round_numbers(const Axis& axis, const Range& range, double count) {
  const double step = tick_step(range, count), coarse = std::pow(10, decade_of(range.width()) + 1);
  const bool is_far = std::abs(range.lower) > 3e3 * step;
  const double offset = is_far ? coarse * std::round(range.at(0.5) / coarse) : 0;
  const double size = std::max(std::abs(range.lower - offset), std::abs(range.upper - offset));
  const int power = size >= 1e5 || step < 1e-3 ? 3 * static_cast<int>(std::floor(decade_of(size) / 3.0)) : 0;
  label = axis.label;
  if (offset != 0) label += fmt::format(" {} {:.14g}", offset > 0 ? "−" : "+", std::abs(offset));
  if (power != 0) label += fmt::format(" (10{})", superscript(power));

  std::string list;
  letters = 0;
  const double first = std::ceil(range.lower / step - 1e-9);
  for (int k = 0; (first + k) * step <= range.upper + 1e-9 * step; ++k) {
    const double place = (first + k) * step;
    const std::string number =
        fixed_point((place - offset) / std::pow(10, power), std::max(0, power - decade_of(step)));
    letters = std::max(letters, number.size() - (number.starts_with("−") ? 2 : 0));
    list += fmt::format("{}'{}' {:.17e}", k == 0 ? "" : ", ", axis.has_numbers ? number : " ",
                        std::clamp(place, range.lower, range.upper));
  }
  return "(" + list + ")";
}

Ticks::Ticks(const std::string& name, const Axis& axis, const Range& range, double length)
    : label(axis.label) {
  const double decades = axis.is_logarithmic ? std::log10(range.upper / range.lower) : 0;
  commands = fmt::format("set {0}range [{1:.17e}:{2:.17e}]\n{3}set logscale {0}\n", name, range.lower,
                         range.upper, axis.is_logarithmic ? "" : "un");
  if (decades > 1.5) {
    const double step = std::ceil(decades / (length / 22));
    letters = 4;
    commands += fmt::format("set {0}tics 1e{1}\nset m{0}tics {2}\nset format {0} '10^{{%T}}'\n", name, step,
                            step > 1 ? 1 : 10);
    return;
  }
  double count = std::clamp(length / 26, 3.3, 7.0);
  std::string list = round_numbers(axis, range, count);
  // Long numbers side by side need fewer ticks.
  while (name == "x" && !axis.is_slanted && count > 2 &&
         length * tick_step(range, count) / range.width() < width() + 6)
    list = round_numbers(axis, range, count *= 0.8);
  // The format is that of the contours' table.
  commands += fmt::format("set {0}tics {1}\nunset m{0}tics\nset format {0} '%.16e'\n", name, list);
  if (axis.label.empty()) label.clear();
}

}  // namespace fieldwalk::plot
