#include "analysis/result/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analysis/chain/correlation_function.hpp"
#include "analysis/chain/distribution.hpp"
#include "analysis/chain/table.hpp"
#include "analysis/chain/verdict.hpp"
#include "analysis/field/structure.hpp"

namespace fieldwalk::analysis {
namespace {

using outputs::Json;
using outputs::Summary;
using Cells = std::vector<std::vector<std::string>>;

void add_section(Summary& summary, const std::string& heading, const Cells& cells) {
  summary.text += fmt::format("\n{}\n{}", heading, aligned(cells));
}

void add_covariance(const Chain& chain, const std::vector<std::string>& names, Summary& summary) {
  const auto matrix = covariance(chain.unwrapped(names));
  auto correlation = matrix;
  for (std::size_t i = 0; i < names.size(); ++i) {
    for (std::size_t j = 0; j < names.size(); ++j)
      correlation[i][j] /= std::sqrt(matrix[i][i]) * std::sqrt(matrix[j][j]);
  }
  Json& json = summary.values["covariance"];
  json["names"] = names;
  json["matrix"] = matrix;
  json["correlation"] = correlation;
  for (const bool is_scaled : {false, true}) {
    Cells cells{{""}};
    for (std::size_t i = 0; i < names.size(); ++i) {
      cells[0].push_back(names[i]);
      cells.push_back({names[i]});
      for (std::size_t j = 0; j < names.size(); ++j)
        cells.back().push_back(is_scaled ? fmt::format("{:.3f}", correlation[i][j]) : shown(matrix[i][j], 4));
    }
    add_section(summary, is_scaled ? "correlation" : "covariance", cells);
  }
}

void add_histograms(const Chain& chain, const std::vector<std::string>& names, std::size_t bins,
                    Summary& summary) {
  double tau = 0;
  for (const std::string& name : names)
    tau = std::fmax(tau, std::as_const(summary.values)["parameters"][name]["tau"].number());
  const auto all =
      histograms(chain.unwrapped(names), bins, chain.layout.ensembles, tau / static_cast<double>(chain.thin));
  for (std::size_t column = 0; column < names.size(); ++column) {
    const auto& [edges, density, error] = all[column];
    Json& json = summary.values["histograms"][names[column]];
    json["edges"] = edges;
    json["density"] = density;
    json["error"] = error;
    const int digits = 4 + static_cast<int>(std::log10(1 + std::abs(edges[0]) / (edges.back() - edges[0])));
    Cells cells{{"from", "to", "density", "error", ""}};
    for (std::size_t bin = 0; bin < bins; ++bin) {
      const auto length =
          static_cast<std::size_t>(std::fmax(0, std::round(40 * density[bin] / std::ranges::max(density))));
      cells.push_back({shown(edges[bin], digits), shown(edges[bin + 1], digits), shown(density[bin], 4),
                       shown(error[bin], 2), fmt::format("{:<40}", std::string(length, '#'))});
    }
    add_section(summary, "histogram of " + names[column], cells);
  }
}

void add_autocorrelation(const Chain& chain, const std::vector<std::string>& names,
                         const compute::Device& device, Summary& summary) {
  const auto thin = static_cast<double>(chain.thin);
  std::vector<CorrelationFunction> functions = correlation_functions(device, chain.unwrapped(names));
  Cells cells{{"", "tau", "error", "length/tau"}};
  for (std::size_t column = 0; column < names.size(); ++column) {
    auto& [lags, values, tau] = functions[column];
    // Madras and Sokal (1988), with the walkers as independent series.
    const double terms = lags.empty() ? NAN : 2 * lags.back() + 1;
    const double error =
        std::abs(tau) * std::sqrt(2 * terms / static_cast<double>(chain.draws * chain.layout.walkers));
    for (double& lag : lags) lag *= thin;
    Json& json = summary.values["autocorrelation"][names[column]];
    json["tau"] = tau * thin;
    json["error"] = error * thin;
    json["lags"] = lags;
    json["values"] = values;
    const double length = static_cast<double>(chain.draws) / tau;
    cells.push_back(
        {names[column], shown(tau * thin, 5), shown(error * thin, 2), fmt::format("{:.0f}", length)});
    if (tau > 2 && length < times_for_trust && summary.warnings.empty())
      summary.warnings.push_back(
          fmt::format("the chain is only {:.0f} times as long as the autocorrelation time of '{}', which may "
                      "therefore be too low",
                      length, names[column]));
  }
  add_section(summary, "autocorrelation time, in steps", cells);
}

void add_statistics(const Fields& fields, const Field& field, std::optional<double> given, Summary& summary) {
  const double threshold = given ? *given : phase_threshold(fields.values(field, fields.times.size() - 1));
  Json& json = summary.values["fields"][field.name];
  json["threshold"] = threshold;
  Cells cells{
      {fields.has_time ? "time" : "", "min", "max", "mean", "sd", "fraction_below", "fraction_above"}};
  for (std::size_t snapshot = 0; snapshot < fields.times.size(); ++snapshot) {
    const FieldStatistics found = statistics_of(fields.values(field, snapshot), threshold);
    cells.push_back({fields.has_time ? shown(fields.times[snapshot]) : ""});
    for (const double value : {found.range.lower, found.range.upper, found.mean, found.sd,
                               1 - found.share_above, found.share_above}) {
      json[cells[0][cells.back().size()]].push_back(value);
      cells.back().push_back(shown(value));
    }
  }
  add_section(summary, fmt::format("field {}, with its phases split at {}", field.name, shown(threshold)),
              cells);
}

void add_structure(const Fields& fields, const Field& field, const Structure& structure, Summary& summary) {
  Json& json = summary.values["fields"][field.name];
  json["wavenumbers"] = structure.wavenumbers;
  json["structure_factor"] = structure.factors;
  json["domain_size"] = structure.sizes;
  Cells cells{{fields.has_time ? "time" : "", "domain size", "peak k", "peak S"}};
  for (std::size_t snapshot = 0; snapshot < fields.times.size() && !structure.wavenumbers.empty();
       ++snapshot) {
    const std::vector<double>& factor = structure.factors[snapshot];
    const std::size_t peak = std::ranges::max_element(factor) - factor.begin();
    cells.push_back({fields.has_time ? shown(fields.times[snapshot]) : "",
                     shown(structure.sizes[snapshot], 5), shown(structure.wavenumbers[peak], 4),
                     shown(factor[peak], 4)});
  }
  add_section(summary, "structure of " + field.name, cells);
  if (!fields.has_time) return;
  const PowerLaw& law = structure.growth;
  json["coarsening"]["exponent"] = law.exponent;
  json["coarsening"]["error"] = law.error;
  json["coarsening"]["from"] = law.fitted.lower;
  json["coarsening"]["to"] = law.fitted.upper;
  summary.text += std::isnan(law.exponent)
                      ? "no coarsening exponent: it needs two snapshots in the times to fit\n"
                      : fmt::format("coarsening exponent {:.3f} +- {}, from time {} to {}\n", law.exponent,
                                    shown(law.error, 2), shown(law.fitted.lower), shown(law.fitted.upper));
}

}  // namespace

std::string shown(double value, int digits) {
  return std::isfinite(value) ? fmt::format("{:.{}g}", value, digits) : "-";
}

outputs::Report report_on_chain(const Contents& contents, const Questions& questions) {
  const Chain& chain = contents.draws_for("--discard");
  outputs::Report report = contents.result
                               ? contents.result->report()
                               : outputs::Report{"mcmc", outputs::Status::Complete, {}, {NAN, NAN, NAN}};
  Summary& summary = report.summary;
  summary.values["acceptance"] = contents.acceptance;
  summary.values["walkers"] = chain.layout.walkers;
  summary.values["steps"] = chain.draws * chain.thin;
  summary.values["thin"] = chain.thin;
  summary.values["draws"] = chain.draws;
  summary.values["discarded"] = contents.choice.discard;
  summary.text =
      fmt::format("{} walkers; {} draws discarded, then {} steps with 1 in {} used; {:.1f}% accepted\n",
                  chain.layout.walkers, contents.choice.discard, chain.draws * chain.thin, chain.thin,
                  100 * contents.acceptance);
  Questions others = questions;
  if (std::exchange(others.autocorrelation, false) && !others.any() && !contents.result) return report;

  const std::vector<Estimate> estimates = estimate(chain);
  summary.text += "\n" + estimates_table(estimates, chain.thin);
  summary.values["parameters"] = estimates_json(estimates, chain.thin);
  if (const std::optional<Doubt> doubt = gravest_doubt(estimates, chain, 0)) {
    summary.warnings.push_back("in the draws used here, " + doubt->reason);
    if (report.status == outputs::Status::Complete) report.status = outputs::Status::Unconverged;
  }
  return report;
}

void add_answers(const Contents& contents, const Questions& questions, Summary& summary) {
  std::optional<compute::Device> opened;
  const auto device = [&]() -> const compute::Device& {
    return opened ? *opened : opened.emplace(compute::DeviceOptions{.choice = questions.device});
  };
  const std::vector<std::string>& only = contents.choice.only;
  const bool all_of_chain = questions.all && contents.chain && contents.chain->draws > 0;
  const bool all_of_fields = questions.all && contents.fields && !contents.fields->times.empty();
  if (questions.covariance || all_of_chain) {
    const Chain& chain = contents.draws_for("--covariance");
    add_covariance(chain, chain.expand(only), summary);
  }
  if (questions.histograms || all_of_chain) {
    const Chain& chain = contents.draws_for("--histograms");
    add_histograms(chain, chain.expand(only), questions.bins, summary);
  }
  if (questions.autocorrelation || all_of_chain) {
    const Chain& chain = contents.draws_for("--autocorrelation");
    add_autocorrelation(chain, chain.expand(only), device(), summary);
  }
  const bool wants_statistics = questions.statistics || questions.threshold || all_of_fields;
  const bool wants_structure = questions.structure || questions.fit || all_of_fields;
  if (!wants_statistics && !wants_structure) return;
  const Fields& fields = contents.fields_for(wants_statistics ? "--statistics" : "--structure");
  for (const Field& field : fields.named(only)) {
    if (fields.has_time) summary.values["fields"][field.name]["time"] = fields.times;
    if (wants_statistics) add_statistics(fields, field, questions.threshold, summary);
    if (wants_structure)
      add_structure(fields, field, structure_of(device(), fields, field, questions.fit), summary);
  }
}

}  // namespace fieldwalk::analysis
