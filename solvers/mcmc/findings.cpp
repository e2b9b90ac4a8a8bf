#include "solvers/mcmc/findings.hpp"

#include <fmt/core.h>

#include <numeric>

namespace fieldwalk::mcmc {

void add_moves(outputs::Summary& summary, const Moves& moves) {
  const double total = std::accumulate(moves.weights.begin(), moves.weights.end(), 0.0);
  std::string list;
  for (std::size_t k = 0; k < move_names.size(); ++k) {
    const double share = moves.weights.at(k) / total;
    if (share == 0) continue;
    summary.values["moves"][move_names.at(k)] = share;
    list += fmt::format("{} {} {:.0f}%", list.empty() ? "" : ",", move_names.at(k), 100 * share);
  }
  summary.text += fmt::format("\nmoves:{}\n", list);
}

void add_peak(outputs::Summary& summary, std::span<const std::string> names, std::span<const double> values) {
  constexpr std::size_t most_shown = 8;
  summary.text += "maximum a posteriori:";
  for (std::size_t k = 0; k < names.size(); ++k) {
    summary.values["map"][names[k]] = values[k];
    if (k < most_shown) summary.text += fmt::format("{} {} = {:.6g}", k == 0 ? "" : ",", names[k], values[k]);
  }
  summary.text += names.size() > most_shown ? ", ... (all are in analyze --json)\n" : "\n";
}

void add_evidence(outputs::Summary& summary, const Evidence& evidence) {
  summary.values["log_evidence"] = evidence.log_value;
  summary.values["log_evidence_error"] = evidence.error;
  summary.text += fmt::format("log evidence: {:.3f} +- {:.3f}\n", evidence.log_value, evidence.error);
}

}  // namespace fieldwalk::mcmc
