#include "outputs/vtk/image.hpp"

namespace fieldwalk::outputs {

void declare_vtk_image(ResultFile& result, const grid::Grid& grid, const std::vector<std::string>& fields) {
  std::vector<std::int64_t> extent(6, 0);
  for (std::size_t axis = 0; axis < static_cast<std::size_t>(grid.dimensions); ++axis)
    extent[2 * axis + 1] = static_cast<std::int64_t>(grid.cells[axis]);

  result.group("/VTKHDF");
  result.attribute("/VTKHDF", "Version", std::vector<std::int64_t>{2, 0});
  result.attribute("/VTKHDF", "Type", AsciiText{"ImageData"});
  result.attribute("/VTKHDF", "WholeExtent", extent);
  result.attribute("/VTKHDF", "Origin", std::vector<double>(grid.lower.begin(), grid.lower.end()));
  result.attribute("/VTKHDF", "Spacing", std::vector<double>(grid.spacing.begin(), grid.spacing.end()));
  result.attribute("/VTKHDF", "Direction", std::vector<double>{1, 0, 0, 0, 1, 0, 0, 0, 1});
  result.group("/VTKHDF/CellData");
  result.attribute("/VTKHDF/CellData", "Scalars", AsciiText{fields.front()});
  for (const std::string& name : fields) result.link("/VTKHDF/CellData/" + name, "/fields/" + name);
}

void declare_vtk_series(ResultFile& result, const grid::Grid& grid, const std::vector<std::string>& fields,
                        const Dataset& times) {
  declare_vtk_image(result, grid, fields);
  result.group("/VTKHDF/Steps");
  result.link("/VTKHDF/Steps/Values", times.path());
  result.row_counter("/VTKHDF/Steps", "NSteps", times);
}

}  // namespace fieldwalk::outputs
