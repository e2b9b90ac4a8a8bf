#include "analysis/plot/script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "analysis/plot/ticks.hpp"

namespace fieldwalk::plot {
namespace {

using fmt::format;

constexpr std::array colour_codes{"#4477aa", "#ee6677", "#228833", "#aa3377",
                                  "#66ccee", "#ccbb44", "#999999", "#222222"};
constexpr std::array curve_styles{"lines lw 1.2",
                                  "lines lw 0.5",
                                  "lines lw 0.8 dt 2",
                                  "points pt 7 ps 0.45",
                                  "linespoints lw 1.2 pt 7 ps 0.4",
                                  "filledcurves x1 fs solid 0.3 noborder"};
/// Even steps along viridis (van der Walt and Smith), Moreland's cool to warm, and one blue of falling
/// lightness.
constexpr std::array palettes{
    "0 '#440154', 1 '#482475', 2 '#414487', 3 '#355f8d', 4 '#2a788e', 5 '#21918c', 6 '#22a884', 7 '#44bf70', "
    "8 '#7ad151', 9 '#bddf26', 10 '#fde725'",
    "0 '#3b4cc0', 1 '#6282ea', 2 '#8db0fe', 3 '#b9d0f9', 4 '#dddcdc', 5 '#f5c4ac', 6 '#f4987a', 7 '#dd5f4b', "
    "8 '#b40426'",
    "0 '#ffffff', 1 '#c5d8ec', 2 '#8bb0d6', 3 '#5686bb', 4 '#2b5c96'"};

/// Every byte as an octal escape, so that no quote, backquote or macro in a user's text reaches the parser.
std::string literal(const std::string& text) {
  std::string escaped = "\"";
  for (const unsigned char byte : text) {
    // The SVG terminal would pass "&#x" on as markup; a word joiner parts it.
    escaped += byte == '&' ? R"(\046\342\201\240)" : format("\\{:03o}", byte < ' ' ? unsigned{' '} : byte);
  }
  return escaped + '"';
}

Range range_of(const Panel& panel, bool is_x) {
  const Axis& axis = is_x ? panel.x : panel.y;
  if (axis.range) return axis.range->opened();
  Range range;
  for (const Curve& curve : panel.curves) {
    for (const double value : is_x ? curve.points.x : curve.points.y)
      range.include(axis.is_logarithmic ? std::log(value) : value);
  }
  range = range.opened().padded(is_x && !axis.is_logarithmic ? 0 : 0.05);
  return axis.is_logarithmic ? Range{std::exp(range.lower), std::exp(range.upper)} : range;
}

class Page {
 public:
  Page(const Figure& figure, std::filesystem::path folder, std::size_t page)
      : figure_(figure),
        folder_(std::move(folder)),
        page_(page),
        top_(figure.title.empty() ? 0 : title_room) {
    text_ = "set multiplot\n";
    if (top_ > 0) label(literal(figure.title), figure.width / 2, 12 - top_, "center noenhanced font ',11'");
    for (const Panel& panel : figure.panels) draw(panel);
    text_ += "unset multiplot\n";
  }
  const std::string& text() const { return text_; }

 private:
  double across(double x) const { return x / figure_.width; }
  double up(double y) const { return 1 - (y + top_) / (figure_.height + top_); }

  void label(const std::string& quoted, double x, double y, const char* options = "center noenhanced") {
    text_ += format("set label {} at screen {:.5f}, screen {:.5f} {}\n", quoted, across(x), up(y), options);
  }

  /// To two digits of the smaller error.
  void add_headline(const Interval& value, double x, double y) {
    const double error = std::min(value.upper - value.middle, value.middle - value.lower);
    const int last = error > 0 ? static_cast<int>(std::floor(std::log10(error))) - 1 : -3;
    const int power = last < -5 || last > 3 ? last + 2 : 0;
    const auto shown = [&](double number) {
      return fixed_point(number / std::pow(10, power), std::max(0, power - last));
    };
    const std::string middle = shown(value.middle), above = shown(value.upper - value.middle);
    const double errors_width = 4.2 * static_cast<double>(above.size() + 1) + 4;
    const double joint =
        x + (5.1 * static_cast<double>(middle.size()) - errors_width) / 2 - (power == 0 ? 0 : 14);
    label(literal(middle), joint - 2, y, "right noenhanced font ',8'");
    label(literal("+" + above), joint, y - 3.6, "left noenhanced font ',6.5'");
    label(literal("−" + shown(value.middle - value.lower)), joint, y + 3.6, "left noenhanced font ',6.5'");
    if (power != 0) label(format("'×10^{{{}}}'", power), joint + errors_width, y, "left font ',8'");
  }

  void add_axes(const Panel& panel, const Range& x, const Range& y) {
    const auto& [left, top, width, height] = panel.box;
    const Ticks bottom("x", panel.x, x, width), side("y", panel.y, y, height);
    text_ += format(
        "set lmargin at screen {:.5f}\nset rmargin at screen {:.5f}\nset tmargin at screen {:.5f}\nset "
        "bmargin at screen {:.5f}\n",
        across(left), across(left + width), up(top), up(top + height));
    text_ += bottom.commands + side.commands;
    text_ += panel.x.is_slanted ? "set xtics rotate by 45 right offset 0.4,0.1\n"
                                : "set xtics norotate center offset 0,0.3\n";
    if (!panel.y.has_numbers && !panel.raster && panel.y.label.empty()) text_ += "unset ytics\n";
    label(literal(bottom.label), left + width / 2, top + height + (panel.x.is_slanted ? 38 : 25));
    label(literal(side.label), left - (panel.x.is_slanted ? 50 : std::clamp(side.width() + 16, 30.0, 50.0)),
          top + height / 2, "center noenhanced rotate by 90");
    label(literal(panel.title), left + width / 2, top - (panel.headline ? 25 : 10));
    if (panel.headline) add_headline(*panel.headline, left + width / 2, top - 11);
  }

  /// Returns the parts of a `plot` command that show it.
  std::string add_raster(const Raster& raster, const Box& box, const Range& x, const Range& y) {
    const Range range = raster.range.opened();
    const std::size_t height = raster.values.size() / raster.width;
    const std::string name = format("raster_{}_{}", page_, ++rasters_);
    std::ofstream file(folder_ / name, std::ios::binary);
    file.write(reinterpret_cast<const char*>(raster.values.data()), std::ssize(raster.values) * 8).flush();
    if (!file) throw std::runtime_error("cannot write in " + folder_.string());
    const double dx = x.width() / raster.width, dy = y.width() / height;
    const std::string source =
        format("'{}' binary array=({},{}) format='%float64' dx={:.17e} dy={:.17e} origin=({:.17e},{:.17e}",
               name, raster.width, height, dx, dy, x.lower + dx / 2, y.lower + dy / 2);
    const Ticks ticks("cb", {raster.bar.value_or("")}, range, box.height);
    text_ += format("set palette defined ({})\n{}", palettes.at(static_cast<std::size_t>(raster.palette)),
                    ticks.commands);
    if (raster.bar) {
      text_ += format("set colorbox vertical user origin screen {:.5f},{:.5f} size screen {:.5f},{:.5f}\n",
                      across(box.left + box.width + 8), up(box.top + box.height), across(9),
                      up(0) - up(box.height));
      label(literal(ticks.label), box.left + box.width + std::min(30 + ticks.width(), 66.0),
            box.top + box.height / 2, "center noenhanced rotate by 90");
    }
    std::string parts = source + ") with image notitle, ";
    if (raster.contours.empty()) return parts;
    std::string levels;
    for (const double level : raster.contours)
      levels += format("{}{:.9e}", levels.empty() ? "" : ", ", level);
    text_ += format(
        "set contour base\nunset surface\nset cntrparam levels discrete {}\nset table $contours\n"
        "splot {},0) with lines\nunset table\nunset contour\nset surface\n",
        levels, source);
    return parts + "$contours using 1:2 with lines lw 0.8 lc rgb '#16335b' notitle, ";
  }

  void draw(const Panel& panel) {
    const Range x = range_of(panel, true), y = range_of(panel, false);
    text_ += format("set tics out nomirror scale 0.6,0.3\nset key top {}\nunset colorbox\n",
                    panel.has_legend_left ? "left Left reverse" : "right Right noreverse");
    add_axes(panel, x, y);
    std::string parts = panel.raster ? add_raster(*panel.raster, panel.box, x, y) : "", data;
    for (const auto& [points, style, colour, title] : panel.curves) {
      if (points.x.empty()) continue;
      parts += format("'-' with {} lc rgb '{}' title {} noenhanced, ",
                      curve_styles.at(static_cast<std::size_t>(style)),
                      colour_codes.at(static_cast<std::size_t>(colour)), literal(title));
      for (std::size_t i = 0; i < points.x.size(); ++i) data += format("{} {}\n", points.x[i], points.y[i]);
      data += "e\n";
    }
    text_ += format("plot {}NaN notitle\n{}unset label\n", parts, data);
  }

  const Figure& figure_;
  std::filesystem::path folder_;
  std::size_t page_;
  double top_;
  std::size_t rasters_ = 0;
  std::string text_;
};

}  // namespace

std::string page_script(const Figure& figure, const std::filesystem::path& folder, std::size_t page) {
  return Page(figure, folder, page).text();
}

}  // namespace fieldwalk::plot
