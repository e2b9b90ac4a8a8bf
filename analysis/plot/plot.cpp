#include "analysis/plot/plot.hpp"

#include <fmt/core.h>

#include "analysis/plot/figures.hpp"
#include "analysis/plot/gnuplot.hpp"

namespace fieldwalk::plot {
namespace {

using analysis::Contents;

constexpr std::size_t most_frames = 300;

/// The first few by default, and a limit on what may be asked for.
template <class Item>
void keep_first(std::vector<Item>& items, std::size_t most, const char* what, const Contents& contents,
                const Request& request) {
  if (!contents.choice.only.empty()) {
    if (items.size() > 4 * most)
      contents.fail(fmt::format("a figure has room for {} {}, not {}", 4 * most, what, items.size()));
  } else if (items.size() > most) {
    request.on_message(
        fmt::format("showing the first {} of {} {}; --only chooses others", most, items.size(), what));
    items.erase(items.begin() + static_cast<std::ptrdiff_t>(most), items.end());
  }
}

Figure of_chain(const Contents& contents, const Request& request) {
  const analysis::Chain& chain = contents.draws_for("--kind " + request.kind);
  Names names = chain.expand(contents.choice.only);
  keep_first(names, 10, "parameters", contents, request);
  Figure figure;
  if (request.kind == "traces") {
    add_traces(figure, chain, names, contents.choice.discard * chain.thin / contents.choice.thin);
  } else if (request.kind == "autocorrelation") {
    add_autocorrelation(figure, chain, names, compute::Device({.choice = request.device}));
  } else {
    figure = corner(chain, names);
  }
  return figure;
}

void add_histories(Figure& figure, const Contents& contents, const Request& request) {
  if (!contents.series) contents.fail("--kind series needs a series, and it holds none");
  const Names& all = contents.series->names();
  Names names(all.begin() + 1, all.end());
  if (all[0] == "time") names.insert(names.begin() + (contents.series->has("free_energy") ? 1 : 0), "step");
  if (request.kind.empty()) {
    names.resize(std::min<std::size_t>(names.size(), 2));
  } else if (!contents.choice.only.empty()) {
    names = contents.choice.only;
  }
  keep_first(names, 12, "series", contents, request);
  add_series(figure, *contents.series, names, 2);
}

Slices slices_for(const Request& request, std::vector<std::size_t> snapshots) {
  return {std::move(snapshots), request.range, request.plane, 0.95 * request.dots_per_inch / 72};
}

Figure of_fields(const Contents& contents, const Request& request) {
  Figure figure;
  // An overview of a run that has saved no field yet still has its history.
  if (!request.kind.empty() || !contents.fields->times.empty()) {
    const analysis::Fields& fields = contents.fields_for("--kind " + request.kind);
    std::vector<analysis::Field> chosen = fields.named(contents.choice.only);
    keep_first(chosen, 3, "fields", contents, request);
    const std::vector<std::size_t> snapshots = contents.choice.time
                                                   ? std::vector{fields.snapshot_at(contents.choice.time)}
                                                   : spread_over(fields.times.size(), 4);
    if (request.kind != "structure" && fields.grid.dimensions > 1 && snapshots.size() == 1 &&
        (fields.grid.dimensions == 2 || request.plane))
      figure.width = 124 + 250 * std::clamp(fields.grid.length(0) / fields.grid.length(1), 0.6, 1.5);
    for (const analysis::Field& field : chosen) {
      if (request.kind == "structure") {
        add_structure(figure, fields, field.name,
                      structure_of(compute::Device({.choice = request.device}), fields, field, request.fit));
      } else {
        add_slices(figure, fields, field, slices_for(request, snapshots));
      }
    }
  }
  if (request.kind.empty() && contents.series) add_histories(figure, contents, request);
  return figure;
}

analysis::Trace trace_of(const Contents& contents, const Request& request) {
  const outputs::ResultReader& result = *contents.result;
  if (!result.contains("/trace") || result.array("/trace").size() == 0) return request.input_trace();
  return {result.array("/trace"), result.number_attribute("/trace", "start").at(0),
          result.number_attribute("/trace", "period").at(0), "filtered trace"};
}

Figure of_peaks(const Contents& contents, const Request& request) {
  if (!contents.peaks) contents.fail(fmt::format("--kind {} needs peaks, and it holds none", request.kind));
  Figure figure;
  std::optional<analysis::Trace> trace;
  try {
    if (request.kind != "spectrum") trace = trace_of(contents, request);
  } catch (const InputError& error) {
    if (request.kind == "trace") throw;
    request.on_message(fmt::format("showing the heights without the trace: {}", error.what()));
    add_heights(figure, *contents.peaks);
  }
  if (trace) add_trace(figure, *trace, *contents.peaks, request.record, request.range);
  if (request.kind != "trace")
    add_spectrum(figure, *contents.spectrum, contents.peaks->has("energy") ? "energy" : "height");
  return figure;
}

Figure figure_for(const Contents& contents, const Request& request) {
  const std::string& kind = request.kind;
  if (kind.empty() ? contents.chain.has_value()
                   : kind == "corner" || kind == "traces" || kind == "autocorrelation")
    return of_chain(contents, request);
  if (kind.empty() ? contents.fields.has_value() : kind == "fields" || kind == "structure")
    return of_fields(contents, request);
  if (kind.empty() ? contents.peaks.has_value() : kind == "trace" || kind == "spectrum")
    return of_peaks(contents, request);
  Figure figure;
  add_histories(figure, contents, request);
  return figure;
}

void animate(const Contents& contents, const Request& request, const io::NewFile& file) {
  const analysis::Fields& fields = contents.fields_for("an animation");
  if (!fields.has_time || (!request.kind.empty() && request.kind != "fields"))
    contents.fail("an animation shows fields that change in time");
  const analysis::Field field = fields.named(contents.choice.only).at(0);
  const std::vector<std::size_t> frames = spread_over(fields.times.size(), most_frames);
  Slices slices = slices_for(request, {});
  if (!slices.colours) slices.colours = colour_range(fields, field, spread_over(fields.times.size(), 12));
  if (fields.grid.dimensions == 3 && !slices.plane)
    slices.plane = {2, fields.grid.lower[2] + fields.grid.length(2) / 2};
  render(
      frames.size(),
      [&](std::size_t frame) {
        Figure figure{.width = 390, .title = request.title};
        slices.snapshots = {frames[frame]};
        add_slices(figure, fields, field, slices);
        return figure;
      },
      file, request.dots_per_inch);
}

}  // namespace

void draw(const Contents& contents, const Request& request, const io::NewFile& file) {
  if (io::extension_of(file.path()) == ".gif") return animate(contents, request, file);
  render(
      1,
      [&](std::size_t /*frame*/) {
        Figure figure = figure_for(contents, request);
        if (figure.panels.empty())
          throw analysis::NothingYet({contents.path.string()}, "the run has written nothing to show yet");
        figure.title = request.title;
        return figure;
      },
      file, request.dots_per_inch);
}

}  // namespace fieldwalk::plot
