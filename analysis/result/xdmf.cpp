// XDMF 2, which the readers of both XDMF versions take. Lists of axes run z, y, x.
#include <fmt/core.h>

#include <pugixml.hpp>
#include <sstream>

#include "analysis/result/export.hpp"

namespace fieldwalk::analysis {
namespace {

using Attributes = std::initializer_list<std::pair<const char*, std::string>>;

pugi::xml_node add_element(pugi::xml_node parent, const char* name, Attributes attributes,
                           const std::string& text = "") {
  pugi::xml_node element = parent.append_child(name);
  for (const auto& [key, value] : attributes) element.append_attribute(key) = value.c_str();
  if (!text.empty()) element.text() = text.c_str();
  return element;
}

template <class Values>
std::string spaced(const Values& values) {
  std::string text;
  for (const auto value : values) text += fmt::format("{}{}", text.empty() ? "" : " ", value);
  return text;
}

void add_mesh(pugi::xml_node parent, const grid::Grid& grid) {
  const grid::Index& cells = grid.cells;
  const grid::Point& lower = grid.lower;
  add_element(parent, "Topology",
              {{"TopologyType", "3DCoRectMesh"},
               {"Dimensions", spaced(std::array{cells[2] + 1, cells[1] + 1, cells[0] + 1})}});
  const pugi::xml_node geometry = add_element(parent, "Geometry", {{"GeometryType", "ORIGIN_DXDYDZ"}});
  // Readers differ about flat meshes, so a missing axis is one cell thick.
  const auto size = [&](int axis) { return grid.spacing[axis < grid.dimensions ? axis : 0]; };
  for (const auto& values :
       {std::array{lower[2], lower[1], lower[0]}, std::array{size(2), size(1), size(0)}}) {
    add_element(geometry, "DataItem",
                {{"Dimensions", "3"}, {"NumberType", "Float"}, {"Precision", "8"}, {"Format", "XML"}},
                spaced(values));
  }
}

void add_field(pugi::xml_node parent, const Fields& fields, const Field& field, std::size_t snapshot,
               const std::string& source) {
  const grid::Index& cells = fields.grid.cells;
  pugi::xml_node holder = add_element(
      parent, "Attribute", {{"Name", field.name}, {"AttributeType", "Scalar"}, {"Center", "Cell"}});
  io::Shape shape = fields.grid.shape();
  const std::string mesh_shape = spaced(std::array{cells[2], cells[1], cells[0]});
  if (fields.has_time) {
    shape.insert(shape.begin(), 1);
    io::Shape start(shape.size());
    start[0] = snapshot;
    holder = add_element(holder, "DataItem", {{"ItemType", "HyperSlab"}, {"Dimensions", mesh_shape}});
    add_element(holder, "DataItem", {{"Dimensions", fmt::format("3 {}", shape.size())}, {"Format", "XML"}},
                fmt::format("{} {} {}", spaced(start), spaced(io::Shape(shape.size(), 1)), spaced(shape)));
    shape[0] = fields.times.size();
  }
  add_element(holder, "DataItem",
              {{"Dimensions", fields.has_time ? spaced(shape) : mesh_shape},
               {"NumberType", field.holds_labels() ? "Int" : "Float"},
               {"Precision", std::to_string(std::max<std::size_t>(4, size_of(field.stored.type())))},
               {"Format", "HDF"}},
              fmt::format("{}:/fields/{}", source, field.name));
}

}  // namespace

void write_xdmf(const Contents& contents, const io::NewFile& file) {
  const Fields& fields = contents.fields_for("XDMF");
  const std::string source =
      std::filesystem::proximate(contents.path, std::filesystem::absolute(file.path()).parent_path())
          .string();
  if (source.find(':') != std::string::npos) contents.fail("XDMF cannot point to a path with a colon in it");
  pugi::xml_document document;
  pugi::xml_node parent = add_element(add_element(document, "Xdmf", {{"Version", "2.0"}}), "Domain", {});
  if (fields.has_time)
    parent = add_element(parent, "Grid",
                         {{"Name", "snapshots"}, {"GridType", "Collection"}, {"CollectionType", "Temporal"}});
  const std::size_t last = fields.snapshot_at(contents.choice.time);
  for (std::size_t snapshot = contents.choice.time ? last : 0; snapshot <= last; ++snapshot) {
    const pugi::xml_node grid = add_element(parent, "Grid", {{"Name", "fields"}, {"GridType", "Uniform"}});
    if (fields.has_time) add_element(grid, "Time", {{"Value", fmt::format("{}", fields.times[snapshot])}});
    add_mesh(grid, fields.grid);
    for (const Field& field : contents.choice.only.empty() ? fields.all : fields.named(contents.choice.only))
      add_field(grid, fields, field, snapshot, source);
  }
  std::ostringstream text;
  document.save(text, "  ");
  file.write(text.str());
}

}  // namespace fieldwalk::analysis
