#include "analysis/field/fields.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "frameworks/support/error.hpp"

namespace fieldwalk::analysis {

Fields Fields::read(const outputs::ResultReader& result) {
  Fields fields{.has_time = result.contains("/time"), .times = {0}};
  const std::vector<double> extent = result.number_attribute("/VTKHDF", "WholeExtent");
  const std::vector<double> origin = result.number_attribute("/VTKHDF", "Origin");
  const std::vector<double> spacing = result.number_attribute("/VTKHDF", "Spacing");
  const std::vector<double> periodic = result.has_attribute("/fields", "periodic")
                                           ? result.number_attribute("/fields", "periodic")
                                           : std::vector<double>(3);
  for (std::size_t axis = 0; axis < 3 && extent.at(2 * axis + 1) > 0; ++axis) {
    fields.grid.dimensions = static_cast<int>(axis) + 1;
    fields.grid.cells[axis] = static_cast<std::size_t>(extent[2 * axis + 1]);
    fields.grid.lower[axis] = origin.at(axis);
    fields.grid.spacing[axis] = spacing.at(axis);
    fields.periodic[axis] = periodic.at(axis) != 0;
  }
  if (fields.has_time) fields.times = result.array("/time").values();
  const std::vector<std::string> names = result.datasets_in("/fields");
  const std::size_t cells = fields.grid.cell_count();
  for (const std::string& name : names)
    fields.times.resize(std::min(fields.times.size(), result.array("/fields/" + name).size() / cells));
  io::Shape shape = fields.grid.shape();
  shape.insert(shape.begin(), fields.times.size());
  for (const std::string& name : names) {
    const io::Array stored = result.array("/fields/" + name);
    fields.all.push_back({name, stored.reshaped({stored.size()}).rows(0, shape[0] * cells).reshaped(shape)});
  }
  return fields;
}

std::vector<Field> Fields::named(const std::vector<std::string>& names) const {
  std::vector<Field> chosen;
  std::vector<std::string> known;
  for (const Field& field : all) {
    known.push_back(field.name);
    if (names.empty() && !field.holds_labels()) chosen.push_back(field);
  }
  for (const std::string& name : names) {
    const auto found = std::ranges::find(all, name, &Field::name);
    if (found == all.end())
      throw InputError(fmt::format("there is no field '{}'{}", name, suggestion(name, known)));
    chosen.push_back(*found);
  }
  return chosen;
}

std::size_t Fields::snapshot_at(std::optional<double> time) const {
  if (times.empty()) throw InputError("the run has saved no field yet");
  if (!time) return times.size() - 1;
  if (!has_time) throw InputError("--time does not apply: this field does not change in time");
  const auto nearest =
      std::ranges::min_element(times, {}, [&](double saved) { return std::abs(saved - *time); });
  if (!(std::abs(*nearest - *time) <= 1e-5 * std::abs(*time)))
    throw InputError(
        fmt::format("no snapshot was saved at time {}; the nearest is at {:.6g}", *time, *nearest));
  return nearest - times.begin();
}

io::Array Fields::values(const Field& field, std::size_t snapshot) const {
  io::Array stored = field.stored.row(snapshot);
  const auto labels = std::ranges::find_if(all, &Field::holds_labels);
  if (labels == all.end() || field.holds_labels()) return stored;
  return io::Array::computed(stored.shape(), [stored, labels = labels->stored.row(snapshot)](
                                                 std::size_t first, std::span<double> values) {
    std::vector<double> kinds(values.size());
    stored.read(first, values);
    labels.read(first, kinds);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = kinds[i] < 0 ? NAN : values[i];
  });
}

FieldStatistics statistics_of(const io::Array& values, double threshold) {
  FieldStatistics result;
  double origin = NAN, sum = 0, squares = 0, above = 0;
  values.for_each_block([&](std::size_t /*first*/, std::span<double> block) {
    for (const double value : block) {
      if (!std::isfinite(value)) continue;
      if (result.count++ == 0) origin = value;
      result.range.include(value);
      sum += value - origin;
      squares += (value - origin) * (value - origin);
      above += value > threshold ? 1 : 0;
    }
  });
  const auto count = static_cast<double>(result.count);
  result.mean = origin + sum / count;
  result.sd = std::sqrt(std::max(squares - sum * sum / count, 0.0) / count);
  result.share_above = above / count;
  return result;
}

double phase_threshold(const io::Array& values) {
  std::vector<double> sample = even_sample(values.reshaped({values.size()}), 1 << 18);
  double threshold = central_range(sample, 0).at(0.5);
  for (int round = 0; round < 100; ++round) {
    std::array<double, 2> sums{}, counts{};
    for (const double value : sample) {
      sums[value > threshold ? 1 : 0] += value;
      ++counts[value > threshold ? 1 : 0];
    }
    const double next = (sums[0] / counts[0] + sums[1] / counts[1]) / 2;
    if (std::isnan(next) || next == threshold) break;
    threshold = next;
  }
  return threshold;
}

}  // namespace fieldwalk::analysis
