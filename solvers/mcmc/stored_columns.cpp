#include "solvers/mcmc/stored_columns.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace fieldwalk::mcmc {
namespace {

std::vector<outputs::Quantity> quantities_of(const std::vector<pdf::Term>& terms) {
  std::vector<outputs::Quantity> quantities;
  quantities.reserve(terms.size());
  for (const pdf::Term& term : terms) quantities.push_back({term.name, term.value->shape});
  return quantities;
}

}  // namespace

outputs::ChainLayout StoredColumns::chain_layout(const Layout& layout) const {
  return {.walkers = layout.walkers,
          .ensembles = layout.ensembles,
          .parameters = quantities_of(parameters),
          .derived = quantities_of(derived),
          .type = layout.precision == Precision::Double ? io::Type::Float64 : io::Type::Float32};
}

StoredColumns stored_columns(const pdf::Model& model, const std::vector<std::string>& save,
                             const inputs::Entry& entry) {
  StoredColumns stored{.derived = model.derived};
  for (const pdf::Parameter& parameter : model.parameters)
    stored.parameters.push_back({parameter.name, parameter.value, parameter.entry});
  if (!entry) return stored;

  std::vector<std::string> known;
  for (std::vector<pdf::Term>* terms : {&stored.parameters, &stored.derived}) {
    for (const pdf::Term& term : *terms) known.push_back(term.name);
    std::erase_if(*terms, [&](const pdf::Term& term) { return std::ranges::count(save, term.name) == 0; });
  }
  for (const std::string& name : save) {
    if (std::ranges::count(known, name) > 0) continue;
    entry.fail(
        fmt::format("'{}' is neither a parameter nor a derived value{}", name, suggestion(name, known)));
  }
  if (stored.parameters.empty()) entry.fail("must name at least one parameter");
  return stored;
}

}  // namespace fieldwalk::mcmc
