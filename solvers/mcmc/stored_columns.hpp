#pragma once

#include <string>
#include <vector>

#include "models/pdf/model.hpp"
#include "outputs/chain.hpp"
#include "solvers/mcmc/layout.hpp"

namespace fieldwalk::mcmc {

/// What the result keeps of each draw, in the deck's order.
struct StoredColumns {
  std::vector<pdf::Term> parameters;
  std::vector<pdf::Term> derived;

  outputs::ChainLayout chain_layout(const Layout& layout) const;
};

/// Everything, or else what `save` names. `entry` is that key.
StoredColumns stored_columns(const pdf::Model& model, const std::vector<std::string>& save,
                             const inputs::Entry& entry);

}  // namespace fieldwalk::mcmc
