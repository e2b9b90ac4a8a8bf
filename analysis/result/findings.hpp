#pragma once

#include <optional>
#include <span>
#include <string>

#include "analysis/result/contents.hpp"
#include "outputs/report.hpp"

namespace fieldwalk::analysis {

/// What to work out besides a run's own summary.
struct Questions {
  bool covariance = false, histograms = false, autocorrelation = false;  ///< Of a chain.
  bool statistics = false, structure = false;                            ///< Of fields.
  bool all = false;                                                      ///< Whichever of those apply.
  std::size_t bins = 30;
  std::optional<double> threshold;  ///< Between two phases.
  std::optional<Range> fit;         ///< The times over which a growth law is fitted.
  std::string device;

  bool any() const { return covariance || histograms || autocorrelation || statistics || structure || all; }
};

/// The estimates from the chosen draws, in place of the run's own.
outputs::Report report_on_chain(const Contents& contents, const Questions& questions);

void add_answers(const Contents& contents, const Questions& questions, outputs::Summary& summary);

/// For results of one problem at different resolutions, adds the observed order and Richardson's estimate of
/// each number to the finest one's summary, and returns the same as text. Does nothing for other results,
/// unless it `insists`: it then takes them for one problem whatever their decks say.
std::string add_convergence(std::span<const Contents> results, std::span<outputs::Report> reports,
                            bool insists);

/// To `digits` significant digits, or "-".
std::string shown(double value, int digits = 6);

}  // namespace fieldwalk::analysis
