#include "outputs/report.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace fieldwalk::outputs {

const std::string& name_of(Status status) {
  static const std::array<std::string, 5> names{"running", "complete", "unconverged", "interrupted",
                                                "failed"};
  return names[static_cast<std::size_t>(status)];
}

Json Report::json() const {
  Json json;
  json["solver"] = solver;
  json["status"] = name_of(status);
  json["warnings"] = summary.warnings;
  json["seconds"]["compile"] = seconds.compile;
  json["seconds"]["solve"] = seconds.solve;
  json["seconds"]["total"] = seconds.total;
  for (const std::string& key : summary.values.keys()) json[key] = summary.values[key];
  return json;
}

std::string Report::text() const {
  std::string text = summary.text;
  if (!text.empty()) text += text.ends_with('\n') ? "\n" : "\n\n";
  for (const std::string& warning : summary.warnings) text += fmt::format("warning: {}\n", warning);
  if (std::isnan(seconds.total)) return text + fmt::format("{}: {}\n", solver, name_of(status));
  return text + fmt::format("{}: {} after {:.3f} s ({:.3f} s solving, {:.3f} s compiling)\n", solver,
                            name_of(status), seconds.total, seconds.solve, seconds.compile);
}

}  // namespace fieldwalk::outputs
