#pragma once

#include <functional>
#include <optional>
#include <string>

#include "analysis/result/contents.hpp"
#include "analysis/series/trace.hpp"
#include "frameworks/io/new_file.hpp"

namespace fieldwalk::plot {

struct Request {
  /// corner, traces, autocorrelation; fields, series, structure; trace, spectrum. Empty: an overview.
  std::string kind;
  std::string title;
  std::optional<analysis::Range> range;  ///< Of a field's colours, or of a trace's time.
  std::optional<analysis::Range> fit;
  std::optional<std::pair<int, double>> plane;
  std::size_t record = 0;
  double dots_per_inch = 150;
  std::string device;
  /// The samples in which the peaks were found, for a result that did not keep them. May throw InputError.
  std::function<analysis::Trace()> input_trace;
  std::function<void(const std::string&)> on_message = [](const std::string&) {};
};

/// A GIF is an animation of a field. Throws NothingYet if the run has not written what the figure shows.
void draw(const analysis::Contents& contents, const Request& request, const io::NewFile& file);

}  // namespace fieldwalk::plot
