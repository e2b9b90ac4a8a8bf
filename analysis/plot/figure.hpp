#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/series/range.hpp"

/// Figures as data. Lengths are in points, 72 to the inch, and text is shown as it stands.
namespace fieldwalk::plot {

using analysis::Points;
using analysis::Range;

/// Paul Tol's bright scheme, which colour-blind readers tell apart, and black.
enum class Colour { Blue, Red, Green, Purple, Cyan, Yellow, Grey, Black };
/// Those before grey, in turn.
inline Colour nth_colour(std::size_t index) { return static_cast<Colour>(index % 6); }

struct Curve {
  enum class Style { Line, Thin, Dashed, Marks, MarkedLine, Filled };

  Points points;
  Style style = Style::Line;
  Colour colour = Colour::Blue;
  std::string title;  ///< For the legend.
};

/// Values in equal cells that fill the panel.
struct Raster {
  enum class Palette { Sequential, Diverging, Density };

  std::size_t width = 0;
  std::vector<double> values;  ///< [y, x]; NaN is left blank.
  Range range;
  Palette palette = Palette::Sequential;
  std::vector<double> contours;
  std::optional<std::string> bar;  ///< The label of a colour bar to the right.
};

struct Axis {
  std::string label;
  std::optional<Range> range;  ///< Absent: that of the curves.
  bool is_logarithmic = false;
  bool has_numbers = true;
  bool is_slanted = false;
};

/// From the figure's top left corner.
struct Box {
  double left, top, width, height;
};

/// A number with unequal errors.
struct Interval {
  double lower, middle, upper;
};

struct Panel {
  Box box;  ///< Of the axes; labels lie outside it.
  Axis x, y;
  std::string title;
  std::optional<Interval> headline;  ///< Below the title.
  std::vector<Curve> curves;
  std::optional<Raster> raster;
  bool has_legend_left = false;
};

struct Figure {
  /// The room that labels need to the left of a panel and below it.
  static constexpr double left_margin = 58, bottom_margin = 34;

  double width = 520, height = 0;
  std::string title;
  std::vector<Panel> panels;

  /// Adds rows of `columns` panels below what is there.
  void add_rows(std::vector<Panel> added, std::size_t columns, double panel_height);
};

}  // namespace fieldwalk::plot
