#include "solvers/peaks/table.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace fieldwalk::peaks {
namespace {

constexpr std::size_t rows_per_block = std::size_t{1} << 20;

template <class Value>
auto column_of(const PeakList& list, Value value) {
  const Shape none{};
  std::vector<decltype(value(Peak{}, none))> values(list.peaks.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    values[row] = value(list.peaks[row], list.shapes.empty() ? none : list.shapes[row]);
  }
  return values;
}

double width_of(const Peak& /*peak*/, const Shape& shape) { return shape.crossings[1] - shape.crossings[0]; }

/// NumPy's rule: bins hold their lower edge, and the last one its upper edge too.
void count_into(std::vector<std::int64_t>& counts, const std::vector<double>& edges, double value) {
  if (!(value >= edges.front() && value <= edges.back())) return;
  const double share = (value - edges.front()) / (edges.back() - edges.front());
  std::size_t bin = std::min(static_cast<std::size_t>(share * counts.size()), counts.size() - 1);
  if (value < edges[bin]) --bin;
  if (bin + 1 < counts.size() && value >= edges[bin + 1]) ++bin;
  ++counts[bin];
}

}  // namespace

template <class Value>
void Table::add_column(const std::string& name, Value value) {
  const io::Type type = outputs::type_for<decltype(value(Peak{}, Shape{}))>();
  columns_.push_back({name, result_.stream("/peaks/" + name, type, {}, expected_rows()),
                      [value](const outputs::Dataset& dataset, const PeakList& list) {
                        dataset.append(column_of(list, value));
                      },
                      [value](const PeakList& list) {
                        const auto values = column_of(list, value);
                        return std::vector<double>(values.begin(), values.end());
                      }});
}

std::size_t Table::expected_rows() const {
  return std::min(rows_per_block, model_.trace.samples.size() / 1000 + 1);
}

Table::Table(const signal::Model& model, const Design& design, outputs::ResultFile& result)
    : model_(model), design_(design), result_(result) {
  const std::int64_t stride = design.stride;
  add_column("record", [stride](const Peak& peak, const Shape&) { return peak.position / stride; });
  add_column("index", [stride](const Peak& peak, const Shape&) { return peak.position % stride; });
  add_column("time", [start = model.trace.start, period = model.trace.period, stride](const Peak& peak,
                                                                                      const Shape&) {
    return start + period * (static_cast<double>(peak.position % stride) + peak.offset);
  });
  add_column("height", [](const Peak& peak, const Shape&) { return peak.height; });
  energy_ = columns_.back().dataset;
  add_column("flags", [](const Peak& peak, const Shape&) { return static_cast<std::uint8_t>(peak.flags); });
  flags_ = columns_.back().dataset;
  std::string meanings;
  for (const std::string& name : signal::flag_names()) meanings += (meanings.empty() ? "" : " ") + name;
  result.attribute("/peaks/flags", "flag_meanings", meanings);
  result.attribute("/peaks/flags", "flag_masks",
                   std::vector<std::int64_t>{FlagPileup, FlagClipped, FlagBaseline, FlagGap, FlagEdge});
  add_shape_columns();
  if (model.spectrum.calibration) add_energy_column(*model.spectrum.calibration);
  edges_ = result.fixed("/spectrum/edges", io::Type::Float64, {model.spectrum.bins + 1});
  counts_ = result.fixed("/spectrum/counts", io::Type::Int64, {model.spectrum.bins});
}

void Table::add_shape_columns() {
  const signal::Search& search = design_.search;
  const auto add_sides = [&](const std::string& name, auto member) {
    add_column("left_" + name, [member](const Peak&, const Shape& shape) { return (shape.*member)[0]; });
    add_column("right_" + name, [member](const Peak&, const Shape& shape) { return (shape.*member)[1]; });
  };
  if (search.plateau_size) {
    add_column("plateau_size",
               [](const Peak&, const Shape& shape) { return shape.edges[1] - shape.edges[0] + 1; });
    add_sides("edge", &Shape::edges);
  }
  if (search.threshold) add_sides("threshold", &Shape::thresholds);
  if (search.measures_prominence()) {
    add_column("prominence", [](const Peak&, const Shape& shape) { return shape.prominence; });
    add_sides("base", &Shape::bases);
  }
  if (search.width) {
    add_column("width", width_of);
    add_column("width_height", [](const Peak&, const Shape& shape) { return shape.width_height; });
    add_sides("ip", &Shape::crossings);
  }
}

void Table::append(PeakList list) {
  if (list.peaks.empty()) return;
  totals_.count += std::ssize(list.peaks);
  for (const Peak& peak : list.peaks) {
    for (unsigned rest = peak.flags; rest != 0; rest &= rest - 1) ++totals_.flagged[std::countr_zero(rest)];
  }
  result_.in_background([columns = columns_, list = std::make_shared<const PeakList>(std::move(list))] {
    for (const Column& column : columns) column.append(column.dataset, *list);
  });
}

void Table::add_energy_column(const signal::Calibration& calibration) {
  std::vector<Column> inputs;
  for (const std::string& name : calibration.columns())
    inputs.push_back(*std::ranges::find(columns_, name, &Column::name));
  energy_ = result_.stream("/peaks/energy", io::Type::Float64, {}, expected_rows());
  columns_.push_back(
      {"energy", energy_, [inputs, calibration](const outputs::Dataset& dataset, const PeakList& list) {
         std::vector<std::vector<double>> values;
         values.reserve(inputs.size());
         for (const Column& input : inputs) values.push_back(input.values(list));
         dataset.append(calibration(std::move(values)));
       }});
}

void Table::for_energies(const std::function<void(double)>& visit) const {
  const io::Array energies = energy_.array();
  const io::Array flags = flags_.array();
  std::vector<double> values;
  std::vector<std::uint8_t> bits;
  for (std::size_t first = 0; first < energies.size(); first += values.size()) {
    values.resize(std::min(energies.size() - first, rows_per_block));
    bits.resize(values.size());
    energies.read(first, values);
    flags.read_bytes(first, std::as_writable_bytes(std::span(bits)));
    for (std::size_t row = 0; row < values.size(); ++row) {
      if ((bits[row] & model_.spectrum.excluded_flags) == 0) visit(values[row]);
    }
  }
}

signal::Interval Table::spectrum_range() const {
  if (model_.spectrum.range) return *model_.spectrum.range;
  signal::Interval range{INFINITY, -INFINITY};
  for_energies([&](double energy) {
    if (std::isfinite(energy)) range = {std::min(range.lower, energy), std::max(range.upper, energy)};
  });
  if (range.lower > range.upper) return {0, 1};
  const double spread = std::max(0.5, 1e-6 * std::abs(range.lower));
  return range.lower < range.upper ? range : signal::Interval{range.lower - spread, range.upper + spread};
}

void Table::write_spectrum() {
  result_.wait();
  const signal::Interval range = spectrum_range();
  std::vector<std::int64_t> counts(model_.spectrum.bins);
  std::vector<double> edges(counts.size() + 1, range.upper);
  const double width = (range.upper - range.lower) / static_cast<double>(counts.size());
  for (std::size_t bin = 0; bin < counts.size(); ++bin)
    edges[bin] = range.lower + width * static_cast<double>(bin);
  for_energies([&](double energy) { count_into(counts, edges, energy); });
  totals_.in_spectrum = std::accumulate(counts.begin(), counts.end(), std::int64_t{0});
  edges_.write(0, edges);
  counts_.write(0, counts);
}

}  // namespace fieldwalk::peaks
