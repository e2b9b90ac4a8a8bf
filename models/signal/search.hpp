#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "frameworks/filters/filter.hpp"
#include "frameworks/io/array.hpp"

namespace fieldwalk::signal {

enum class Method { Maxima, Largest, Steps };

/// Closed at both ends.
struct Interval {
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
};

/// A peak's flags, one bit each in this order: "pileup", "clipped", "baseline", "nan", "edge".
const std::vector<std::string>& flag_names();

/// The samples to search: `records` rows of `samples` each.
struct TraceFormat {
  io::Type type = io::Type::Float64;
  std::int64_t records = 1;
  std::int64_t samples = 0;
  int sign = 1;
  std::optional<Interval>
      clip;  ///< Raw values at or beyond these are clipped; absent: the converter's rails.
};

/// What to look for. The conditions have the meanings of scipy.signal.find_peaks; lengths are in samples.
struct Search {
  std::vector<filters::Filter> filters;
  Method method = Method::Maxima;
  std::int64_t step_length = 32;
  std::optional<Interval> plateau_size, height, threshold, prominence, width;
  std::optional<std::int64_t> distance, wlen;
  double rel_height = 0.5;
  std::optional<std::int64_t> pileup;  ///< Peaks closer than this are flagged; absent: from the filters.
  bool keeps_trace = false;

  bool measures_prominence() const { return prominence || width; }
  bool has_shapes() const { return measures_prominence() || plateau_size || threshold; }
};

}  // namespace fieldwalk::signal
