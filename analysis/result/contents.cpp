#include "analysis/result/contents.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace fieldwalk::analysis {
namespace {

/// The table with those of `first` that it has in front.
Table led_by(const Table& table, const std::vector<std::string>& first) {
  std::vector<std::string> names = table.names();
  std::ranges::stable_sort(names, {},
                           [&](const std::string& name) { return std::ranges::find(first, name); });
  return table.select(names);
}

double acceptance_of(const Chain& chain) {
  return statistics_of(chain.accepted, 0).mean / static_cast<double>(chain.draws);
}

}  // namespace

Contents::Contents(std::filesystem::path file, Choice chosen)
    : path(std::move(file)), choice(std::move(chosen)) {
  if (outputs::is_foreign_hdf5(path)) {
    chain = Chain::read_emcee(path, choice.group, choice.names);
  } else {
    result.emplace(path);
    if (!choice.names.empty())
      fail("--names is for chains that emcee wrote; --only chooses among a result's names");
    if (result->contains("/mcmc")) chain = Chain::read(*result);
    if (result->contains("/VTKHDF")) fields = Fields::read(*result);
    if (result->contains("/peaks"))
      peaks = led_by(Table::read(*result, "/peaks"), {"record", "index", "time", "height"});
    if (result->contains("/series")) {
      series = Table::read(*result, "/series");
      if (!series->has("time"))
        series->add("iteration", series->rows(), io::Type::Int64,
                    [](std::size_t row) { return static_cast<double>(row); });
      series = led_by(*series, {"time", "iteration", "free_energy"});
    }
    if (result->contains("/spectrum")) {
      const io::Array counts = result->array("/spectrum/counts"), edges = result->array("/spectrum/edges");
      const std::size_t bins = edges.size() > counts.size() ? counts.size() : 0;
      spectrum.emplace();
      spectrum->add({"lower"}, edges.rows(0, bins));
      spectrum->add({"upper"}, edges.rows(1, bins));
      spectrum->add({"counts"}, counts);
    }
  }
  if (choice.cuts_chain() && !chain) fail("--discard and --thin apply to chains, and it holds none");
  if (choice.time && !fields) fail("--time applies to fields, and it holds none");
  if (chain) {
    acceptance = acceptance_of(*chain);
    chain = chain->part(choice.discard, choice.thin);
  }
}

void Contents::fail(std::string_view cause) const { throw InputError({path.string()}, cause); }

const Chain& Contents::draws_for(std::string_view user) const {
  if (!chain) fail(fmt::format("{} needs a chain, and it holds none", user));
  if (chain->draws == 0)
    throw NothingYet({path.string()}, choice.cuts_chain() ? "--discard and --thin leave none of its draws"
                                                          : "the run has stored no draws yet");
  return *chain;
}

const Fields& Contents::fields_for(std::string_view user) const {
  if (!fields) fail(fmt::format("{} needs a field, and it holds none", user));
  if (fields->times.empty()) throw NothingYet({path.string()}, "the run has saved no field yet");
  return *fields;
}

}  // namespace fieldwalk::analysis
