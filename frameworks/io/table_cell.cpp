#include "frameworks/io/table_cell.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

namespace fieldwalk::io {
namespace {

constexpr std::string_view digits = "0123456789";

std::optional<double> whole_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || std::isnan(value)) return std::nullopt;
  return value;
}

/// Rewrites a decimal comma, 1.5D+03, and 1.5-103, which is Fortran's way with three-digit exponents.
std::string in_c_spelling(std::string_view cell) {
  std::string text(cell);
  std::ranges::replace(text, ',', '.');
  std::ranges::replace_if(
      text, [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');
  const std::size_t sign = text.find_first_not_of(".0123456789");
  if (sign != std::string::npos && sign + 4 == text.size() && text.find('.') < sign &&
      (text[sign] == '+' || text[sign] == '-')) {
    text.insert(sign, "e");
  }
  return text;
}

bool is_listed(std::string_view word, std::string_view spaced_list) {
  return spaced_list.find(" " + std::string(word) + " ") != std::string_view::npos;
}

bool is_unit_word(std::string_view word) {
  constexpr std::string_view prefixed =
      " s m g A V W J N K Pa Hz eV Ω Ohm ohm F T L l M mol bar rad S C Bq Gy Sv pc Jy ";
  constexpr std::string_view plain =
      " % ° °C °F degC deg Å dB dBm dBV ppm min h hr d yr sec second seconds Second Seconds days hours years "
      "Volt "
      "Volts volt volts Ampere Watt Sequence counts cts ADC ADU a.u. au arb. unit units mag rpm psi in ft "
      "lb ";
  if (is_listed(word, prefixed) || is_listed(word, plain)) return true;
  return std::ranges::any_of(
      std::array<std::string_view, 12>{"f", "p", "n", "u", "µ", "μ", "m", "c", "h", "k", "M", "G"},
      [&](std::string_view prefix) {
        return word.starts_with(prefix) && is_listed(word.substr(prefix.size()), prefixed);
      });
}

}  // namespace

std::optional<CellNumber> parse_number(std::string_view cell) {
  double sign = 1;
  for (const std::string_view prefix : {"-", "+", "−"}) {
    if (!cell.starts_with(prefix)) continue;
    cell.remove_prefix(prefix.size());
    sign = prefix == "+" ? 1 : -1;
    break;
  }
  if (cell.empty() || cell.front() == '-') return std::nullopt;
  std::optional<double> value = whole_number(cell);
  if (!value) value = whole_number(in_c_spelling(cell));
  if (!value) return std::nullopt;
  const auto mark = std::ranges::find_if(cell, [](char letter) { return letter == '.' || letter == ','; });
  if (mark == cell.end()) return CellNumber{sign * *value, 0, false};
  const std::size_t at = mark - cell.begin();
  const bool may_be_grouped = at >= 1 && at <= 3 && cell[0] != '0' && cell.size() == at + 4 &&
                              cell.find_first_not_of(digits, at + 1) == std::string_view::npos;
  return CellNumber{sign * *value, *mark, may_be_grouped};
}

bool is_missing(std::string_view cell) {
  return cell.empty() ||
         is_listed(
             cell,
             " NA N/A n/a na NaN nan NAN -nan null NULL None - -- ? . #N/A #DIV/0! #VALUE! #NUM! #REF! ");
}

bool is_unit(std::string_view cell) {
  if (is_missing(cell) || cell.front() == '(' || cell.front() == '[') return true;
  for (std::size_t at = 0; at < cell.size();) {
    const std::size_t end = std::min(cell.find_first_of(" /*^-()0123456789", at), cell.size());
    if (end > at && !is_unit_word(cell.substr(at, end - at))) return false;
    at = end + 1;
  }
  return true;
}

}  // namespace fieldwalk::io
