#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frameworks/grid/formulas.hpp"
#include "inputs/deck.hpp"
#include "models/domain/domain.hpp"
#include "models/phase_field/system.hpp"

namespace fieldwalk::phase_field {

/// The first time at which a field crosses a level at a point.
struct Event {
  domain::Probe probe;
  double level = 0;
  bool stops = false;
};

/// A deck's [grid], [boundary], [model], [fields], [probes], [integrals] and [events], checked.
struct Model {
  static constexpr std::size_t most_fields = 16;
  static constexpr std::size_t most_observations = 200;  ///< Probes, integrals and events together.

  struct Start {
    grid::Formula initial;
    inputs::Entry initial_entry;
    std::optional<grid::Formula> exact;
  };

  explicit Model(inputs::Deck& deck);

  System system;
  std::vector<std::string> field_names, integral_names;
  std::optional<grid::Formulas> formulas;
  std::vector<Start> starts;
  std::vector<domain::Probe> probes;
  std::vector<Event> events;
};

}  // namespace fieldwalk::phase_field
