#include "models/phase_field/model.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "frameworks/formula/evaluate.hpp"
#include "frameworks/formula/parse.hpp"

namespace fieldwalk::phase_field {
namespace {

struct ModelKeys {
  std::optional<formula::Text> free_energy;

  void declare(inputs::Keys& keys) {
    keys.add("free_energy", free_energy, "f; F is the integral of f + kappa/2 |grad c|^2 over all fields");
  }
};

struct FieldKeys {
  std::optional<double> kappa, mobility, order, noise;
  std::optional<formula::Text> rate, exact;
  formula::Text initial;

  void declare(inputs::Keys& keys) {
    keys.add("kappa", kappa, "The gradient energy is kappa/2 |grad c|^2").at_least(0);
    keys.add("mobility", mobility, "dc/dt = -mobility (-lap)^order dF/dc").at_least(0);
    keys.add("order", order, "0 for Allen-Cahn, 1 for Cahn-Hilliard, or a fraction between")
        .at_least(0)
        .at_most(1);
    keys.add("noise", noise, "The temperature kT of thermal noise").at_least(0);
    keys.add("rate", rate, "The time derivative itself, with lap(), dx(), dy() and dz()");
    keys.add("initial", initial, "The field at t = 0").required();
    keys.add("exact", exact, "The exact solution, for error norms");
  }
};

struct EventKeys {
  inputs::Entry field;
  std::vector<double> at;
  double crosses = 0;
  bool stop = false;

  void declare(inputs::Keys& keys) {
    keys.add("field", field, "The field to watch");
    keys.add("at", at, "The point at which to watch it").required();
    keys.add("crosses", crosses, "The level").required();
    keys.add("stop", stop, "Whether the run ends there");
  }
};

bool is_zero(const formula::Text& text, const formula::Scope& scope) {
  try {
    return formula::evaluate(text, scope).elements == std::vector{0.0};
  } catch (const InputError&) {
    return false;
  }
}

System read_box(inputs::Deck& deck) {
  const grid::Grid grid = domain::read_grid(deck);
  const domain::Boundary boundary = domain::read_boundary(deck, grid);
  std::array<bool, 3> no_flux = {false, false, false};
  for (int index = 0; index < 2 * grid.dimensions; ++index) {
    const domain::Face& face = boundary[index];
    if (face.kind == domain::Face::Kind::Periodic) continue;
    if (face.kind != domain::Face::Kind::Flux || !is_zero(face.value, deck.scope())) {
      face.entry.fail(R"(the spectral solver takes only "periodic" or { flux = 0 })");
    }
    no_flux[index / 2] = true;
  }
  return {grid, no_flux};
}

Flow read_flow(const inputs::Entry& entry, const FieldKeys& keys, bool has_free_energy) {
  if (!has_free_energy) entry.fail("needs a rate, or else a free_energy in [model]");
  for (const char* key : {"kappa", "mobility", "order"}) {
    if (!entry[key]) entry[key].fail("is required for a field that follows the free energy");
  }
  return {keys.kappa.value_or(0), keys.mobility.value_or(0), keys.order.value_or(0), keys.noise.value_or(0)};
}

void refuse_flow_keys(const inputs::Entry& entry) {
  for (const char* key : {"kappa", "mobility", "order", "noise"}) {
    if (entry[key])
      entry[key].fail("belongs to a field that follows the free energy, but this one has a rate");
  }
}

void check_dataset_names(const inputs::Entry& table) {
  for (const inputs::Entry& entry : table.items()) {
    const std::string& name = entry.key();
    if (name.empty() || name == "." || name.find_first_of(std::string("/\0", 2)) != std::string::npos) {
      entry.fail("this name becomes a dataset's, so it cannot be empty or '.', or hold '/'");
    }
  }
}

std::vector<Event> read_events(inputs::Deck& deck, const grid::Grid& grid,
                               const std::vector<std::string>& fields) {
  std::vector<Event> events;
  for (const auto& [name, keys, entry] : deck["events"].as<inputs::Named<EventKeys>>()) {
    if (!keys.field && fields.size() > 1) keys.field.fail("is required, as there are several fields");
    const std::size_t field = keys.field ? inputs::Keys::choose(keys.field, fields) : 0;
    events.push_back(
        {{name, domain::point_in_box(keys.at, grid, entry["at"]), field}, keys.crosses, keys.stop});
  }
  return events;
}

}  // namespace

Model::Model(inputs::Deck& deck) : system(read_box(deck)) {
  deck.reserve("t", "the time");
  const auto fields = deck["fields"].as<inputs::Named<FieldKeys>>();
  if (fields.empty()) deck["fields"].fail("needs at least one field, such as [fields.c]");
  if (fields.size() > most_fields) deck["fields"].fail(fmt::format("has more than {} fields", most_fields));
  for (const auto& field : fields) {
    deck.declare(field.entry);
    system.add_field(field.name);
    field_names.push_back(field.name);
  }
  const formula::Scope scope = deck.scope();

  if (const auto text = deck["model"].as<ModelKeys>().free_energy) {
    system.free_energy = system.read(*text, scope);
    if (std::ranges::any_of(nodes_below(system.free_energy),
                            [](Expr node) { return node->kind == formula::Kind::Operator; })) {
      deck["model"]["free_energy"].fail(
          "cannot hold derivatives: give the gradient energy as kappa, or write a rate");
    }
  }
  formulas.emplace(system.grid, scope);
  for (std::size_t f = 0; f < fields.size(); ++f) {
    const auto& [name, keys, entry] = fields[f];
    if (keys.rate) {
      refuse_flow_keys(entry);
      system.fields[f].rate = system.read(*keys.rate, scope);
    } else {
      system.fields[f].flow = read_flow(entry, keys, static_cast<bool>(system.free_energy));
    }
    starts.push_back({formulas->add(keys.initial, {.time = true}), entry["initial"]});
    if (keys.exact) starts.back().exact = formulas->add(*keys.exact, {.time = true});
  }

  probes = domain::read_probes(deck, system.grid, field_names);
  for (const auto& integral : domain::read_integrals(deck)) {
    integral_names.push_back(integral.name);
    system.integrals.push_back(system.read(integral.value, scope));
  }
  events = read_events(deck, system.grid, field_names);
  check_dataset_names(deck["probes"]);
  check_dataset_names(deck["integrals"]);
  if (probes.size() + integral_names.size() + events.size() > most_observations) {
    deck["probes"].fail(fmt::format("probes, integrals and events may number {} in all", most_observations));
  }
}

}  // namespace fieldwalk::phase_field
