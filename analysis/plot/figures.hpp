#pragma once

#include <functional>

#include "analysis/field/structure.hpp"
#include "analysis/plot/figure.hpp"
#include "analysis/result/contents.hpp"
#include "analysis/series/trace.hpp"

/// The figures of each kind of data. Those that take a Figure add rows below what it has.
namespace fieldwalk::plot {

using Names = std::vector<std::string>;

/// Enough points along a line for a page at 300 dots per inch.
constexpr std::size_t line_columns = 2000;

// Chains.
Figure corner(const analysis::Chain& chain, const Names& names);
/// `first_step` is the number of steps before the chain's first draw.
void add_traces(Figure& figure, const analysis::Chain& chain, const Names& names, std::size_t first_step);
void add_autocorrelation(Figure& figure, const analysis::Chain& chain, const Names& names,
                         const compute::Device& device);

// Fields.
/// Planes of some snapshots of one field, which share a colour bar.
struct Slices {
  std::vector<std::size_t> snapshots;
  std::optional<Range> colours;  ///< Absent: from those snapshots.
  /// An axis and a place along it. Absent: the middle z, or the middle of each axis for a lone snapshot.
  std::optional<std::pair<int, double>> plane;
  double pixels_per_point = 2;  ///< More cells than the output has pixels would hide some.
};
void add_slices(Figure& figure, const analysis::Fields& fields, const analysis::Field& field,
                const Slices& slices);
/// Leaves out rare extremes, if they would take up much of the range.
Range colour_range(const analysis::Fields& fields, const analysis::Field& field,
                   const std::vector<std::size_t>& snapshots);
void add_structure(Figure& figure, const analysis::Fields& fields, const std::string& name,
                   const analysis::Structure& structure);

// Series and tables.
/// Each of `names` against the first column, where "step" is that column's own difference.
void add_series(Figure& figure, const analysis::Table& series, const Names& names, std::size_t columns);
/// One record with its peaks marked, in `span` or else both whole and in part.
void add_trace(Figure& figure, const analysis::Trace& trace, const analysis::Table& peaks, std::size_t record,
               std::optional<Range> span);
/// The peaks' heights alone.
void add_heights(Figure& figure, const analysis::Table& peaks);
void add_spectrum(Figure& figure, const analysis::Table& spectrum, const std::string& quantity);

/// At most `wanted` of 0, ..., count - 1, evenly spaced, with both ends.
std::vector<std::size_t> spread_over(std::size_t count, std::size_t wanted);
/// The outline of a histogram.
Points steps_of(const Range& range, const std::vector<double>& counts);

}  // namespace fieldwalk::plot
