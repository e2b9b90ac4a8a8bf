#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analysis/plot/figures.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::plot {
namespace {

using analysis::Envelope;
using analysis::Table;

double element(const io::Array& values, std::size_t index) { return values.rows(index, 1).values()[0]; }

/// The first row of a sorted column whose value is not below `value`.
std::size_t first_from(const io::Array& sorted, double value) {
  std::size_t lower = 0, upper = sorted.size();
  while (lower < upper) {
    const std::size_t middle = (lower + upper) / 2;
    element(sorted, middle) < value ? lower = middle + 1 : upper = middle;
  }
  return lower;
}

/// Samples `first` to `last`, with the peaks among them marked.
Panel trace_panel(const analysis::Trace& trace, const io::Array& samples, const io::Array& indices,
                  std::size_t first, std::size_t last) {
  const auto time_of = [&](std::size_t index) {
    return trace.start + trace.period * static_cast<double>(index);
  };
  const Range times = Range{time_of(first), time_of(last)}.opened();
  Envelope line(times, line_columns), marks(times, line_columns / 4);
  std::size_t peak = first_from(indices, static_cast<double>(first));
  samples.rows(first, last + 1 - first)
      .for_each_block(
          [&](std::size_t start, std::span<double> block) {
            start += first;
            for (std::size_t i = 0; i < block.size(); ++i) line.add(time_of(start + i), block[i]);
            const std::size_t end = first_from(indices, static_cast<double>(start + block.size()));
            for (const double index : indices.rows(peak, end - peak).values())
              marks.add(time_of(static_cast<std::size_t>(index)),
                        block[static_cast<std::size_t>(index) - start]);
            peak = end;
          },
          1 << 20);
  return {
      .x = {"time", times},
      .y = {trace.label},
      .curves = {{line.points(), Curve::Style::Thin}, {marks.points(), Curve::Style::Marks, Colour::Red}}};
}

}  // namespace

std::vector<std::size_t> spread_over(std::size_t count, std::size_t wanted) {
  std::vector<std::size_t> chosen(std::min(count, wanted));
  for (std::size_t k = 1; k < chosen.size(); ++k)
    chosen[k] = (2 * k * (count - 1) / (chosen.size() - 1) + 1) / 2;
  return chosen;
}

Points steps_of(const Range& range, const std::vector<double>& counts) {
  Points outline;
  for (std::size_t end = 0; end < 2 * counts.size(); ++end) {
    const std::size_t edge = (end + 1) / 2;
    outline.x.push_back(range.at(edge, counts.size()));
    outline.y.push_back(counts[end / 2]);
  }
  return outline;
}

void add_series(Figure& figure, const Table& series, const Names& names, std::size_t columns) {
  const std::string& clock = series.names()[0];
  const io::Array ticks = series.column(clock);
  if (series.rows() == 0) return;
  // Where half the rows fall in the first tenth of the time, a logarithmic axis shows them all.
  Range span{element(ticks, 0), element(ticks, series.rows() - 1)};
  const bool is_logarithmic = series.rows() > 8 && element(ticks, series.rows() / 2) < 0.1 * span.upper;
  if (is_logarithmic) span.lower = std::max(element(ticks, 1), 1e-7 * span.upper);
  std::vector<Panel> panels;
  for (const std::string& name : names) {
    const bool is_step = name == "step";
    Envelope line(span, line_columns / columns, is_logarithmic);
    double previous = NAN;
    series.select({clock, is_step ? clock : name}).for_each_row([&](std::span<const double> row) {
      line.add(row[0], is_step ? row[0] - std::exchange(previous, row[0]) : row[1]);
    });
    Points points = line.points();
    Range values;
    for (const double value : points.y) values.include(value);
    const bool spans_decades = (is_step || name == "residual" || values.lower > 0) &&
                               values.upper > 300 * values.lower && values.upper > 0;
    std::string label = is_step                 ? "time step"
                        : name == "free_energy" ? "free energy"
                                                : name.substr(name.find('/') + 1);
    const Curve::Style style = points.x.size() < 50 ? Curve::Style::MarkedLine : Curve::Style::Line;
    panels.push_back({.x = {clock, span, is_logarithmic},
                      .y = {.label = std::move(label), .is_logarithmic = spans_decades},
                      .curves = {{std::move(points), style}}});
  }
  figure.add_rows(std::move(panels), columns, 110);
}

void add_trace(Figure& figure, const analysis::Trace& trace, const Table& peaks, std::size_t record,
               std::optional<Range> span) {
  const std::size_t length = trace.samples.shape().back(), records = trace.samples.size() / length;
  if (record >= records) throw InputError(fmt::format("--record counts from 0, and there are {}", records));
  const io::Array samples = trace.samples.reshaped({records, length}).row(record),
                  owners = peaks.column("record");
  const std::size_t first = first_from(owners, static_cast<double>(record)),
                    count = first_from(owners, static_cast<double>(record + 1)) - first;
  const io::Array indices = peaks.column("index").rows(first, count);
  const auto panel_over = [&](double from, double to) {
    const auto clamped = [&](double index) {
      return static_cast<std::size_t>(std::clamp(index, 0.0, length - 1.0));
    };
    return trace_panel(trace, samples, indices, clamped(from), clamped(to));
  };
  const auto last = static_cast<double>(length - 1);
  std::vector<Panel> panels;
  if (span) {
    const double from = (span->lower - trace.start) / trace.period,
                 to = (span->upper - trace.start) / trace.period;
    if (to <= 0 || from >= last)
      throw InputError(fmt::format("--range: the trace runs from {:g} to {:g}", trace.start,
                                   trace.start + last * trace.period));
    panels.push_back(panel_over(from, to));
  } else {
    panels.push_back(panel_over(0, last));
    if (count > 40) {
      const Range few = Range{element(indices, 0), element(indices, 11)}.padded(0.06);
      panels.push_back(panel_over(few.lower, few.upper));
      panels.back().title = "the first peaks";
    }
  }
  panels[0].title =
      fmt::format("{}{} peak{}", records > 1 ? fmt::format("record {} of {}: ", record, records) : "", count,
                  count == 1 ? "" : "s");
  figure.add_rows(std::move(panels), 1, 95);
}

void add_heights(Figure& figure, const Table& peaks) {
  Envelope marks({0, static_cast<double>(peaks.rows())}, line_columns);
  peaks.column("height").for_each_block([&](std::size_t row, std::span<double> block) {
    for (const double height : block) marks.add(static_cast<double>(row++), height);
  });
  figure.add_rows(
      {{.x = {"peak"}, .y = {"height"}, .curves = {{marks.points(), Curve::Style::Marks, Colour::Red}}}}, 1,
      110);
}

void add_spectrum(Figure& figure, const Table& spectrum, const std::string& quantity) {
  if (spectrum.rows() == 0) return;
  std::vector<double> counts = spectrum.column("counts").values();
  const Range range{element(spectrum.column("lower"), 0),
                    element(spectrum.column("upper"), spectrum.rows() - 1)};
  // Bins too narrow to see are drawn as the highest among them.
  if (counts.size() > 2 * line_columns + 96) {
    std::vector<double> highest(line_columns);
    for (std::size_t bin = 0; bin < counts.size(); ++bin) {
      double& column = highest[bin * line_columns / counts.size()];
      column = std::max(column, counts[bin]);
    }
    counts = highest;
  }
  const double top = std::max(1.0, std::ranges::max(counts));
  const bool is_logarithmic = top > 100;
  const Range shown = is_logarithmic ? Range{0.5, 2 * top} : Range{0, 1.08 * top};
  for (double& count : counts) count = std::max(count, shown.lower);
  const Points outline = steps_of(range, counts);
  figure.add_rows({{.x = {quantity, range},
                    .y = {"counts per bin", shown, is_logarithmic},
                    .curves = {{outline, Curve::Style::Filled}, {outline, Curve::Style::Thin}}}},
                  1, 130);
}

}  // namespace fieldwalk::plot
