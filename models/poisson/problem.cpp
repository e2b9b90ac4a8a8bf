#include "models/poisson/problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace fieldwalk::poisson {
namespace {

using Kind = domain::Face::Kind;
constexpr double infinity = std::numeric_limits<double>::infinity();

struct ModelKeys {
  std::vector<formula::Text> conductivity = {{"1"}};
  formula::Text absorption = {"0"}, source = {"0"};
  std::optional<formula::Text> exact;

  void declare(inputs::Keys& keys) {
    keys.add("conductivity", conductivity, "k, or one k per axis; 0 removes a cell");
    keys.add("absorption", absorption, "c");
    keys.add("source", source, "f");
    keys.add("exact", exact, "The solution, for error norms");
  }
};

struct RegionKeys {
  formula::Text where, value;

  void declare(inputs::Keys& keys) {
    keys.add("where", where, "Not 0 in the region's cells").required();
    keys.add("value", value, "What u is held at").required();
  }
};

formula::Scope scope_with_solution(inputs::Deck& deck) {
  deck.reserve("u", "the solution");
  return deck.scope();
}

}  // namespace

Problem::Problem(inputs::Deck& deck, const grid::Grid& grid, const Requests& requests)
    : grid(grid), formulas(grid, scope_with_solution(deck), {"u"}) {
  if (requests.homogenize) {
    std::vector<std::string> axes = {"x", "y", "z"};
    axes.resize(grid.dimensions);
    homogenized_axis = static_cast<int>(inputs::Keys::choose(requests.homogenize, axes));
  }
  read_model(deck["model"]);
  read_regions(deck["regions"], requests.capacitance);
  read_walls(deck);
  if (homogenized_axis) homogenize(requests.homogenize);
  probes = domain::read_probes(deck, grid, {"u"});
  for (const auto& [name, integrand, entry] : domain::read_integrals(deck))
    integrals.push_back({name, {formulas.add(integrand, {.fields = true, .derivatives = true}), entry}});
}

bool Problem::is_uniform() const {
  const auto conducts_evenly = [](const Term& k) { return k.formula.constant.value_or(0) > 0; };
  if (homogenized_axis && is_periodic(*homogenized_axis)) return false;
  return regions.empty() && absorption.formula.constant &&
         std::ranges::all_of(conductivity, conducts_evenly) &&
         std::ranges::all_of(walls,
                             [](const Wall& wall) { return wall.transfer.formula.constant.has_value(); });
}

void Problem::read_model(const inputs::Entry& table) {
  const auto keys = table.as<ModelKeys>();
  const inputs::Entry k = table["conductivity"];
  if (k.is_list() && keys.conductivity.size() != 1 && std::ssize(keys.conductivity) != grid.dimensions)
    k.fail(
        fmt::format("has {} entries, but the grid has {} axes", keys.conductivity.size(), grid.dimensions));
  for (const formula::Text& text : keys.conductivity)
    conductivity.push_back({formulas.add(text), k.is_list() ? k.items()[conductivity.size()] : k});
  absorption = {formulas.add(keys.absorption), table["absorption"]};
  source = {formulas.add(keys.source), table["source"]};
  if (keys.exact) exact = {formulas.add(*keys.exact), table["exact"]};
}

void Problem::read_regions(const inputs::Entry& table, const inputs::Entry& wanted) {
  std::vector<std::string> names;
  for (const auto& [name, keys, entry] : table.as<inputs::Named<RegionKeys>>()) {
    if (regions.size() == max_regions) entry.fail(fmt::format("the limit is {} regions", max_regions));
    for (int face = 0; face < 6; ++face) {
      if (name == grid::face_name(face)) entry.fail("this is the name of a face; choose another");
    }
    regions.push_back(
        {name, {formulas.add(keys.where), entry["where"]}, {formulas.add(keys.value), entry["value"]}});
    names.push_back(name);
  }
  if (!wanted) return;
  for (const inputs::Entry& item : wanted.is_list() ? wanted.items() : std::vector{wanted}) {
    if (names.empty()) item.fail(fmt::format("there is no [regions.{}]", item.as<std::string>()));
    const std::size_t region = inputs::Keys::choose(item, names);
    if (std::ranges::count(capacitance, region) > 0) item.fail("is listed twice");
    capacitance.push_back(region);
  }
}

void Problem::read_walls(inputs::Deck& deck) {
  const domain::Boundary boundary = domain::read_boundary(deck, grid, homogenized_axis.has_value());
  for (int index = 0; index < 2 * grid.dimensions; ++index) {
    const domain::Face& face = boundary[index];
    Wall& wall = walls[index];
    wall = {face.kind == Kind::Unset ? Kind::Flux : face.kind, {{}, face.entry}, {{}, face.entry}};
    if (face.kind != Kind::Unset && face.kind != Kind::Periodic)
      wall.value.formula = formulas.add(face.value);
    if (face.kind == Kind::Value) wall.transfer.formula = {.constant = infinity};
    if (face.kind == Kind::Transfer) wall.transfer = {formulas.add(face.transfer), face.entry["transfer"]};
  }
}

// An effective conductivity has a meaning only if the imposed drop is all that drives the flow.
void Problem::homogenize(const inputs::Entry& request) {
  for (const Term* term : {&source, &absorption}) {
    if (term->formula.constant != 0.0) term->entry.fail("must be 0 with multigrid.homogenize");
  }
  if (!regions.empty()) request.fail("cannot be combined with [regions]");
  for (int face = 0; face < 6; ++face) {
    if (!has_wall(face)) continue;
    Wall& wall = walls[face];
    const inputs::Entry& entry = wall.value.entry;
    if (face / 2 == homogenized_axis) {
      const double value = face % 2 == 0 ? 1 : 0;
      if (entry && entry.key() != "all" && (wall.kind != Kind::Value || wall.value.formula.constant != value))
        entry.warn(fmt::format("multigrid.homogenize holds {} at {} instead", grid::face_name(face), value));
      wall = {Kind::Value, {{.constant = value}, request}, {{.constant = infinity}, request}};
    } else if (wall.kind != Kind::Flux || wall.value.formula.constant != 0.0) {
      entry.fail("with multigrid.homogenize, the other axes must be periodic or have { flux = 0 }");
    }
  }
}

}  // namespace fieldwalk::poisson
