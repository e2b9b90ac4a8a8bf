#include "models/domain/domain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace fieldwalk::domain {
namespace {

struct GridKeys {
  std::vector<std::size_t> cells;
  std::vector<double> lower, upper, spacing;

  void declare(inputs::Keys& keys) {
    keys.add("cells", cells, "Cells along x, y and z; absent: the shape of the data").at_least(1);
    keys.add("lower", lower, "The box's lower corner; absent: 0");
    keys.add("upper", upper, "The box's upper corner");
    keys.add("spacing", spacing, "A cell's size, in place of upper; absent: 1").above(0);
  }
};

template <class T, class Stored>
inputs::Value list_of(const std::array<T, 3>& values, int count, Stored /*type*/) {
  inputs::Value list{inputs::Value::List{}};
  for (int axis = 0; axis < count; ++axis) list.items.push_back({static_cast<Stored>(values[axis])});
  return list;
}

// The data with the most axes give the grid its shape.
std::vector<std::size_t> cells_of_data(const inputs::Deck& deck, const inputs::Entry& cells) {
  io::Shape shape;
  std::string first, rival;
  for (const std::string& name : deck.data_names()) {
    const io::Shape other = deck.data(name).shape();
    if (other.size() > shape.size()) {
      shape = other;
      first = name;
      rival.clear();
    } else if (other.size() == shape.size() && other != shape) {
      rival = name;
    }
  }
  if (shape.empty()) cells.fail("is required, as there is no array in [data] to take the shape from");
  if (!rival.empty()) cells.fail(fmt::format("is required, as '{}' and '{}' differ in shape", first, rival));
  if (shape.size() > 3 || io::element_count(shape) == 0)
    cells.fail(fmt::format("cannot follow '{}', whose shape is {}", first, io::to_string(shape)));
  return {shape.rbegin(), shape.rend()};
}

// One number stands for all axes.
double along(const std::vector<double>& values, const inputs::Entry& entry, int axis, int dimensions) {
  if (std::ssize(values) == dimensions) return values[axis];
  if (values.size() != 1 || entry.is_list())
    entry.fail(fmt::format("has {} numbers, but the grid has {} axes", values.size(), dimensions));
  return values[0];
}

struct FaceKeys {
  std::optional<formula::Text> value, flux, transfer, ambient;

  void declare(inputs::Keys& keys) {
    keys.add("value", value, "The value on the face");
    keys.add("flux", flux, "The flux into the domain, per area");
    keys.add("transfer", transfer, "h in: flux into the domain = h (ambient - u)");
    keys.add("ambient", ambient, "The value beyond a face with transfer");
  }
};

Face read_face(const inputs::Entry& entry, bool is_single_face) {
  if (!entry.is_table()) {
    if (!entry.is_text() || entry.as<std::string>() != "periodic")
      entry.fail(
          R"(must be "periodic", { value = ... }, { flux = ... } or { transfer = ..., ambient = ... })");
    if (is_single_face) entry.fail("only a whole axis, or all, can be periodic");
    return {Face::Kind::Periodic, {}, {}, entry};
  }
  const auto keys = entry.as<FaceKeys>();
  if (entry.items().size() != (keys.ambient ? 2U : 1U) ||
      keys.transfer.has_value() != keys.ambient.has_value())
    entry.fail("needs exactly one of: value; flux; transfer together with ambient");
  if (keys.transfer) return {Face::Kind::Transfer, *keys.ambient, *keys.transfer, entry};
  return {
      keys.value ? Face::Kind::Value : Face::Kind::Flux, keys.value ? *keys.value : *keys.flux, {}, entry};
}

struct ProbeKeys {
  std::vector<double> at;
  inputs::Entry of;

  void declare(inputs::Keys& keys) {
    keys.add("at", at, "The probe's position").required().shorthand();
    keys.add("of", of, "The field that it reads");
  }
};

}  // namespace

grid::Grid read_grid(inputs::Deck& deck) {
  for (int axis = 0; axis < 3; ++axis) deck.reserve(grid::axis_name(axis), "a coordinate");
  const inputs::Entry table = deck["grid"];
  auto keys = table.as<GridKeys>();
  if (!table["cells"]) keys.cells = cells_of_data(deck, table["cells"]);
  if (keys.cells.empty() || keys.cells.size() > 3) table["cells"].fail("needs one, two or three numbers");
  if (table["upper"] && table["spacing"]) table["spacing"].fail("give either upper or spacing");

  grid::Grid grid{.dimensions = static_cast<int>(keys.cells.size())};
  double count = 1;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    const auto cells = static_cast<double>(grid.cells[axis] = keys.cells[axis]);
    count *= axis == 0 ? 8 * std::ceil(cells / 8) : cells;
    if (table["lower"]) grid.lower[axis] = along(keys.lower, table["lower"], axis, grid.dimensions);
    if (table["spacing"]) grid.spacing[axis] = along(keys.spacing, table["spacing"], axis, grid.dimensions);
    if (table["upper"])
      grid.spacing[axis] =
          (along(keys.upper, table["upper"], axis, grid.dimensions) - grid.lower[axis]) / cells;
    if (grid.spacing[axis] <= 0) table["upper"].fail("must be above lower along " + grid::axis_name(axis));
  }
  if (count > max_cells)
    table["cells"].fail(fmt::format("gives {:.3g} cells; the limit is {}", count, max_cells));
  if (!table["cells"]) table["cells"].fill(list_of(grid.cells, grid.dimensions, std::int64_t{}));
  if (!table["lower"]) table["lower"].fill(list_of(grid.lower, grid.dimensions, 0.0));
  if (!table["upper"] && !table["spacing"])
    table["spacing"].fill(list_of(grid.spacing, grid.dimensions, 0.0));
  return grid;
}

Boundary read_boundary(inputs::Deck& deck, const grid::Grid& grid, bool allow_unset) {
  const inputs::Entry table = deck["boundary"];
  std::vector<std::string> names = {"all"};
  for (int axis = 0; axis < grid.dimensions; ++axis)
    names.insert(names.end(),
                 {grid::axis_name(axis), grid::face_name(2 * axis), grid::face_name(2 * axis + 1)});
  inputs::Keys::refuse_unknown(table, names);

  Boundary boundary;
  for (int index = 0; index < 2 * grid.dimensions; ++index) {
    Face& face = boundary[index];
    const std::string name = grid::face_name(index), axis = grid::axis_name(index / 2);
    face.entry = table[name];
    for (const std::string& key : {std::string("all"), axis, name}) {
      if (table[key]) face = read_face(table[key], key == name);
    }
    if (face.kind == Face::Kind::Unset && !allow_unset)
      face.entry.fail(fmt::format("this face has no condition; set {}, {} or all", name, axis));
  }
  for (int index = 0; index < 2 * grid.dimensions; ++index) {
    if (boundary[index].kind != Face::Kind::Periodic && boundary[index ^ 1].kind == Face::Kind::Periodic)
      boundary[index].entry.fail(
          fmt::format("the opposite face is periodic; set {} too", grid::face_name(index ^ 1)));
  }
  return boundary;
}

grid::Point point_in_box(const std::vector<double>& at, const grid::Grid& grid, const inputs::Entry& entry) {
  if (std::ssize(at) != grid.dimensions)
    entry.fail(fmt::format("has {} coordinates, but the grid has {} axes", at.size(), grid.dimensions));
  grid::Point point = {0, 0, 0};
  std::ranges::copy(at, point.begin());
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    const double lower = grid.lower[axis], upper = lower + grid.length(axis);
    const double rounding = 1e-14 * (std::abs(lower) + std::abs(upper));
    if (point[axis] < lower - rounding || point[axis] > upper + rounding) {
      entry.fail(fmt::format("the point {} is outside the box, whose {} runs from {:.6g} to {:.6g}",
                             grid.describe(point), grid::axis_name(axis), lower, upper));
    }
    point[axis] = std::clamp(point[axis], lower, upper);
  }
  return point;
}

std::vector<Probe> read_probes(inputs::Deck& deck, const grid::Grid& grid,
                               const std::vector<std::string>& fields) {
  std::vector<Probe> probes;
  for (const auto& [name, keys, entry] : deck["probes"].as<inputs::Named<ProbeKeys>>()) {
    Probe& probe = probes.emplace_back(Probe{name});
    if (keys.of) {
      probe.field = inputs::Keys::choose(keys.of, fields);
    } else if (fields.size() > 1) {
      entry.fail(fmt::format(R"(there are several fields; write {{ at = [...], of = "{}" }})", fields[0]));
    }
    probe.at = point_in_box(keys.at, grid, entry);
  }
  return probes;
}

inputs::Named<formula::Text> read_integrals(inputs::Deck& deck) {
  return deck["integrals"].as<inputs::Named<formula::Text>>();
}

}  // namespace fieldwalk::domain
