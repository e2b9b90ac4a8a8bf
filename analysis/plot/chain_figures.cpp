#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "analysis/chain/correlation_function.hpp"
#include "analysis/chain/distribution.hpp"
#include "analysis/plot/figures.hpp"

namespace fieldwalk::plot {
namespace {

using analysis::Marginals;
using Style = Curve::Style;

/// Averages each bin with its neighbours, 1:4:1 along both axes. That steadies the contours, and adds a third
/// of a bin squared to the variance.
std::vector<double> smoothed(std::vector<double> counts) {
  constexpr std::size_t side = Marginals::bins;
  for (int pass = 0; pass < 2; ++pass) {
    const std::vector<double> old = counts;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      const std::size_t x = i % side;
      counts[x * side + i / side] = (old[x > 0 ? i - 1 : i] + 4 * old[i] + old[x + 1 < side ? i + 1 : i]) / 6;
    }
  }
  return counts;
}

/// The density, with contours around the densest 68% and 95% of all samples.
Raster joint_density(const Marginals& marginals, std::size_t row, std::size_t column) {
  Raster raster{Marginals::bins, smoothed(marginals.counts(row, column)), {}, Raster::Palette::Density};
  std::vector<double> sorted = raster.values, held(sorted.size());
  std::ranges::sort(sorted, std::greater());
  std::partial_sum(sorted.begin(), sorted.end(), held.begin());
  for (const double share : {0.68, 0.95}) {
    const std::size_t last = std::ranges::lower_bound(held, share * marginals.samples()) - held.begin();
    if (last + 1 < sorted.size()) raster.contours.push_back(std::sqrt((sorted[last] + sorted[last + 1]) / 2));
  }
  // The root shows the tails too.
  for (double& value : raster.values) value = std::sqrt(value);
  raster.range = {0, std::sqrt(sorted[0])};
  return raster;
}

void fill_diagonal(Panel& panel, const Marginals& marginals, std::size_t column) {
  const std::vector<double> counts = marginals.counts(column);
  const double top = 1.08 * std::ranges::max(counts);
  panel.y = {.range = Range{0, top}, .has_numbers = false};
  panel.headline = {marginals.quantile(column, 0.16), marginals.quantile(column, 0.5),
                    marginals.quantile(column, 0.84)};
  const Points outline = steps_of(marginals.range(column), counts);
  panel.curves = {{outline, Style::Filled}, {outline}};
  for (const double x : {panel.headline->lower, panel.headline->middle, panel.headline->upper})
    panel.curves.push_back({{{x, x}, {0, top}}, Style::Dashed, Colour::Black});
}

}  // namespace

Figure corner(const analysis::Chain& chain, const Names& names) {
  const Marginals marginals(chain.unwrapped(names));
  const auto count = static_cast<double>(names.size());
  constexpr double gap = 7, left = 60, top = 38;
  const double side = std::clamp(440 / count - gap, 80.0, 200.0), pitch = side + gap;
  Figure figure{.width = left + count * pitch + 12, .height = top + count * pitch + 42};
  for (std::size_t row = 0; row < names.size(); ++row) {
    for (std::size_t column = 0; column <= row; ++column) {
      const bool is_last = row + 1 == names.size();
      Panel panel{.box = {left + column * pitch, top + row * pitch, side, side},
                  .x = {is_last ? names[column] : "", marginals.range(column), false, is_last, true},
                  .y = {column == 0 ? names[row] : "", marginals.range(row), false, column == 0}};
      if (column == row) {
        panel.title = names[row];
        fill_diagonal(panel, marginals, column);
      } else {
        panel.raster = joint_density(marginals, row, column);
      }
      figure.panels.push_back(std::move(panel));
    }
  }
  return figure;
}

void add_traces(Figure& figure, const analysis::Chain& chain, const Names& names, std::size_t first_step) {
  const std::size_t walkers = chain.layout.walkers, columns = names.size();
  const auto step_of = [&](std::size_t draw) {
    return static_cast<double>(first_step + (draw + 1) * chain.thin);
  };
  const Range steps = Range{step_of(0), step_of(chain.draws - 1)}.opened();
  const std::vector<std::size_t> shown = spread_over(walkers, 3);
  // For each column: the lowest and highest of all walkers, a few walkers, and the mean.
  const std::size_t lines = shown.size() + 3;
  std::vector<analysis::Envelope> envelopes(columns * lines, {steps, 500});
  std::size_t draws = 0;
  analysis::for_each_draw(chain.unwrapped(names), [&](std::span<const double> draw) {
    const double step = step_of(draws++);
    for (std::size_t column = 0; column < columns; ++column) {
      Range all;
      double sum = 0;
      for (std::size_t i = column; i < draw.size(); i += columns) {
        all.include(draw[i]);
        sum += draw[i];
      }
      analysis::Envelope* line = &envelopes[column * lines];
      line++->add(step, all.lower);
      line++->add(step, all.upper);
      for (const std::size_t walker : shown) line++->add(step, draw[walker * columns + column]);
      line->add(step, sum / static_cast<double>(walkers));
    }
  });
  std::vector<Panel> panels;
  for (std::size_t column = 0; column < columns; ++column) {
    const bool is_last = column + 1 == columns;
    Panel& panel =
        panels.emplace_back(Panel{.x = {is_last ? "step" : "", steps, false, is_last}, .y = {names[column]}});
    for (std::size_t line = 0; line < lines; ++line) {
      const Colour colour = line < 2 ? Colour::Grey : line + 1 < lines ? nth_colour(line - 2) : Colour::Black;
      panel.curves.push_back({envelopes[column * lines + line].points(),
                              colour == Colour::Black ? Style::Line : Style::Thin, colour});
    }
  }
  panels[0].title = fmt::format("{} of {} walkers, with the mean (black) and the extremes (grey) of all",
                                shown.size(), walkers);
  figure.add_rows(std::move(panels), 1, columns > 3 ? 70 : 100);
}

void add_autocorrelation(Figure& figure, const analysis::Chain& chain, const Names& names,
                         const compute::Device& device) {
  const auto thin = static_cast<double>(chain.thin);
  std::vector<Panel> panels;
  for (auto& [lags, values, tau] : analysis::correlation_functions(device, chain.unwrapped(names))) {
    for (double& lag : lags) lag *= thin;
    panels.push_back({.x = {"lag (steps)"},
                      .y = {panels.size() % 3 == 0 ? "autocorrelation" : "", Range{-0.2, 1.05}},
                      .title = fmt::format("{}: τ = {:.4g}", names[panels.size()], tau * thin),
                      .curves = {{{{0, lags.empty() ? 1 : lags.back()}, {0, 0}}, Style::Dashed, Colour::Grey},
                                 {{lags, values}, lags.size() < 30 ? Style::MarkedLine : Style::Line}}});
  }
  figure.add_rows(std::move(panels), 3, names.size() > 2 ? 90 : 150);
}

}  // namespace fieldwalk::plot
