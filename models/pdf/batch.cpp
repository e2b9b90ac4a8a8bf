#include "models/pdf/batch.hpp"

#include <fmt/core.h>

#include "inputs/keys.hpp"

namespace fieldwalk::pdf {

Batch::Batch(const inputs::Entry& entry, formula::Graph& graph, formula::Scope& scope) {
  for (const std::string& name : entry.as<std::vector<std::string>>()) {
    const std::shared_ptr<const io::Array> all = scope.data(name);
    if (!all) entry.fail(fmt::format("'{}' is not in [data]{}", name, suggestion(name, scope.names())));
    if (all->shape().empty() || all->size() == 0) entry.fail(fmt::format("'{}' has no axis of fits", name));
    if (fits_ > 0 && all->shape()[0] != fits_) {
      entry.fail(
          fmt::format("'{}' has {} fits, but the data before it have {}", name, all->shape()[0], fits_));
    }
    fits_ = all->shape()[0];
    const io::Shape shape(all->shape().begin() + 1, all->shape().end());
    std::vector<double> first(all->size() / fits_);
    all->read(0, first);
    const formula::Expr stand_in =
        graph.intern({.kind = formula::Kind::Data,
                      .shape = shape,
                      .name = name,
                      .array = std::make_shared<io::Array>(shape, std::move(first)),
                      .is_stand_in = true,
                      .has_rows = !shape.empty()});
    scope.define(name, stand_in);
    sources_.emplace_back(stand_in, all);
  }
}

formula::Values Batch::data_of(std::size_t fit) const {
  formula::Values data;
  for (const auto& [stand_in, all] : sources_) {
    data[stand_in].resize(stand_in->size());
    all->read(fit * stand_in->size(), data[stand_in]);
  }
  return data;
}

}  // namespace fieldwalk::pdf
