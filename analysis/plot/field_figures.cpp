#include <fmt/core.h>

#include <algorithm>

#include "analysis/plot/figures.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::plot {
namespace {

using analysis::Field;
using analysis::Fields;

struct Plane {
  int normal;
  std::size_t index;

  int across() const { return normal == 0 ? 1 : 0; }
  int up() const { return normal == 2 ? 1 : 2; }
};

/// Gives the plane's rows in order.
void read_plane(const grid::Grid& grid, const io::Array& values, const Plane& plane,
                const std::function<void(std::span<const double>)>& take) {
  const auto [width, height, depth] = grid.cells;
  if (plane.normal == 2) {
    return values.reshaped({depth, height, width})
        .row(plane.index)
        .for_each_block(
            [&, width = width](std::size_t /*first*/, std::span<double> rows) {
              for (std::size_t i = 0; i < rows.size(); i += width) take(rows.subspan(i, width));
            },
            ((1 << 18) / width + 1) * width);
  }
  const io::Array rows = plane.normal == 0
                             ? values.channel(plane.index)
                             : values.reshaped({depth * height, width}).rows(plane.index, depth, height);
  for (std::size_t z = 0; z < depth; ++z) take(rows.row(z).values());
}

/// At most `pixels` along each side. A pixel is the mean of its cells, unless one is beyond the colour range:
/// then it is that one, so no spike is lost.
Raster reduced(const grid::Grid& grid, const io::Array& values, const Plane& plane, const Range& colours,
               std::size_t pixels) {
  struct Pixel {
    Range range;
    double sum = 0, count = 0;
  };
  const std::size_t columns = grid.cells[plane.across()], rows = grid.cells[plane.up()];
  const std::size_t width = std::min(columns, pixels), height = std::min(rows, pixels);
  std::vector<Pixel> gathered(width * height);
  std::size_t y = 0;
  read_plane(grid, values, plane, [&](std::span<const double> row) {
    Pixel* line = &gathered[y++ * height / rows * width];
    for (std::size_t x = 0; x < columns; ++x) {
      if (!std::isfinite(row[x])) continue;
      Pixel& pixel = line[x * width / columns];
      pixel.range.include(row[x]);
      pixel.sum += row[x];
      ++pixel.count;
    }
  });
  const double balance = -colours.lower / colours.upper;
  Raster raster{.width = width, .range = colours};
  if (std::abs(balance - 1) < 1e-9) raster.palette = Raster::Palette::Diverging;
  for (const auto& [range, sum, count] : gathered) {
    const double above = range.upper - colours.upper, below = colours.lower - range.lower;
    raster.values.push_back(std::max(above, below) >= 0 ? (above > below ? range.upper : range.lower)
                                                        : sum / count);
  }
  return raster;
}

Range extent_along(const grid::Grid& grid, int axis) {
  return {grid.lower[axis], grid.lower[axis] + grid.length(axis)};
}

std::vector<Plane> planes_of(const grid::Grid& grid, const Slices& slices) {
  if (slices.plane) {
    const auto [axis, place] = *slices.plane;
    if (grid.dimensions < 3) throw InputError("--slice applies to fields with three axes");
    const Range extent = extent_along(grid, axis);
    if (!extent.contains(place))
      throw InputError(fmt::format("--slice: {} runs from {:g} to {:g}", grid::axis_name(axis), extent.lower,
                                   extent.upper));
    return {{axis, std::min(static_cast<std::size_t>((place - extent.lower) / grid.spacing[axis]),
                            grid.cells[axis] - 1)}};
  }
  std::vector<Plane> planes;
  for (int axis = 2; axis >= (grid.dimensions == 3 && slices.snapshots.size() == 1 ? 0 : 2); --axis)
    planes.push_back({axis, grid.cells[axis] / 2});
  return planes;
}

std::string time_label(const Fields& fields, std::size_t snapshot) {
  return fields.has_time ? fmt::format("t = {:.5g}", fields.times[snapshot]) : "";
}

void add_profiles(Figure& figure, const Fields& fields, const Field& field, const Slices& slices) {
  Panel panel{.x = {"x", extent_along(fields.grid, 0)}, .y = {field.name, slices.colours}};
  for (const std::size_t snapshot : slices.snapshots) {
    analysis::Envelope line(*panel.x.range, line_columns);
    fields.values(field, snapshot).for_each_block([&](std::size_t cell, std::span<double> block) {
      for (const double value : block) line.add(fields.grid.centre({cell++, 0, 0})[0], value);
    });
    panel.curves.push_back(
        {line.points(), Curve::Style::Line, nth_colour(panel.curves.size()), time_label(fields, snapshot)});
  }
  figure.add_rows({panel}, 1, 170);
}

}  // namespace

Range colour_range(const Fields& fields, const Field& field, const std::vector<std::size_t>& snapshots) {
  Range whole, bulk;
  for (const std::size_t snapshot : snapshots) {
    const io::Array values = fields.values(field, snapshot);
    std::vector<double> sample = analysis::even_sample(values.reshaped({values.size()}), 1 << 17);
    const Range central = analysis::central_range(sample, 0.002),
                all = analysis::statistics_of(values, 0).range;
    for (const double end : {central.lower, central.upper}) bulk.include(end);
    for (const double end : {all.lower, all.upper}) whole.include(end);
  }
  const bool trims = fields.grid.dimensions > 1 && bulk.width() > 0 && whole.width() > 1.5 * bulk.width();
  const Range range = (trims ? bulk : whole).opened();
  // Values that reach about as far on both sides of zero are centred on it.
  const double reach = std::max(-range.lower, range.upper);
  return std::min(-range.lower, range.upper) > 0.5 * reach ? Range{-reach, reach} : range;
}

void add_slices(Figure& figure, const Fields& fields, const Field& field, const Slices& slices) {
  const grid::Grid& grid = fields.grid;
  const std::vector<Plane> planes = planes_of(grid, slices);
  if (grid.dimensions == 1) return add_profiles(figure, fields, field, slices);
  const Range colours = slices.colours ? *slices.colours : colour_range(fields, field, slices.snapshots);
  const std::size_t count = planes.size() * slices.snapshots.size();
  constexpr double left = 50, right = 74;
  const double gap = planes.size() > 1 ? 46 : 16,
               top = figure.height + (fields.has_time || grid.dimensions == 3 ? 22 : 10);

  // Panels keep their shapes, within reason, at one height.
  std::vector<double> aspects;
  double total = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Plane& plane = planes[i % planes.size()];
    total +=
        aspects.emplace_back(std::clamp(grid.length(plane.across()) / grid.length(plane.up()), 0.25, 4.0));
  }
  const double room = figure.width - left - right - gap * static_cast<double>(count - 1),
               height = std::min(room / total, 250.0);
  double x = left;
  for (std::size_t i = 0; i < count; ++i) {
    const Plane& plane = planes[i % planes.size()];
    const std::size_t snapshot = slices.snapshots[i / planes.size()];
    const bool names_y = i == 0 || planes.size() > 1;
    Panel panel{
        .box = {x, top, height * aspects[i], height},
        .x = {grid::axis_name(plane.across()), extent_along(grid, plane.across())},
        .y = {names_y ? grid::axis_name(plane.up()) : "", extent_along(grid, plane.up()), false, names_y},
        .title = time_label(fields, snapshot),
        .raster = reduced(
            grid, fields.values(field, snapshot), plane, colours,
            static_cast<std::size_t>(std::min(height, height * aspects[i]) * slices.pixels_per_point))};
    if (grid.dimensions == 3 && names_y) {
      const double place = grid.centre({plane.index, plane.index, plane.index})[plane.normal];
      panel.title +=
          fmt::format("{}{} = {:.3g}", fields.has_time ? ", " : "", grid::axis_name(plane.normal), place);
    }
    if (i + 1 == count) panel.raster->bar = field.name;
    x += panel.box.width + gap;
    figure.panels.push_back(std::move(panel));
  }
  figure.height = top + height + Figure::bottom_margin;
}

void add_structure(Figure& figure, const Fields& fields, const std::string& name,
                   const analysis::Structure& structure) {
  Panel factor{.x = {.label = "k", .is_logarithmic = true},
               .y = {.label = "S(k) of " + name, .is_logarithmic = true}};
  Range powers;
  for (const std::size_t snapshot : spread_over(fields.times.size(), 5)) {
    for (const double power : structure.factors[snapshot]) powers.include(power);
    factor.curves.push_back({{structure.wavenumbers, structure.factors[snapshot]},
                             Curve::Style::Line,
                             nth_colour(factor.curves.size()),
                             time_label(fields, snapshot)});
  }
  if (powers.upper > 0) factor.y.range = {std::max(powers.lower, 1e-8 * powers.upper), 30 * powers.upper};
  const analysis::PowerLaw& law = structure.growth;
  Panel size{.x = {.label = "time", .is_logarithmic = true},
             .y = {.label = "domain size", .is_logarithmic = true},
             .curves = {{{fields.times, structure.sizes}, Curve::Style::Marks}},
             .has_legend_left = true};
  if (std::isfinite(law.exponent)) {
    const auto at = [&](double time) { return law.prefactor * std::pow(time, law.exponent); };
    size.curves.push_back(
        {{{law.fitted.lower, law.fitted.upper}, {at(law.fitted.lower), at(law.fitted.upper)}},
         Curve::Style::Dashed,
         Colour::Black,
         fmt::format("exponent {:.3f}", law.exponent)});
  }
  figure.add_rows(fields.times.size() > 1 ? std::vector{factor, size} : std::vector{factor}, 2, 170);
}

}  // namespace fieldwalk::plot
