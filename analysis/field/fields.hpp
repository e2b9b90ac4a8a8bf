#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "analysis/series/range.hpp"
#include "frameworks/grid/grid.hpp"
#include "outputs/result_reader.hpp"

namespace fieldwalk::analysis {

struct Field {
  std::string name;
  io::Array stored;  ///< [snapshot, z, y, x], without the axes that the grid lacks.

  /// It says what each cell is, and measures nothing. A negative label takes a cell out of the domain.
  bool holds_labels() const { return is_integer(stored.type()); }
};

/// The fields of a result, on their grid.
struct Fields {
  grid::Grid grid;
  std::array<bool, 3> periodic{};
  bool has_time = false;
  std::vector<double> times;  ///< One for each whole snapshot; 0 without time.
  std::vector<Field> all;

  static Fields read(const outputs::ResultReader& result);

  /// Those of these names; with none, all but the labels.
  std::vector<Field> named(const std::vector<std::string>& names) const;
  /// The snapshot saved at `time`, which must be near to one; with none, the last.
  std::size_t snapshot_at(std::optional<double> time) const;
  /// [z, y, x], with NaN in cells outside the domain.
  io::Array values(const Field& field, std::size_t snapshot) const;
};

/// Of the finite values.
struct FieldStatistics {
  Range range;
  double mean = NAN, sd = NAN;
  double share_above = NAN;  ///< Of the threshold.
  std::size_t count = 0;
};

FieldStatistics statistics_of(const io::Array& values, double threshold);

/// The value midway between the mean of those below it and the mean of those above it (Ridler and Calvard
/// 1978).
double phase_threshold(const io::Array& values);

}  // namespace fieldwalk::analysis
