#pragma once

#include <string>
#include <vector>

#include "frameworks/grid/grid.hpp"
#include "outputs/result_file.hpp"

namespace fieldwalk::outputs {

/// Declares /VTKHDF, which ParaView opens, as links to the datasets /fields/NAME [z, y, x].
void declare_vtk_image(ResultFile& result, const grid::Grid& grid, const std::vector<std::string>& fields);

/// The same for /fields/NAME [time, z, y, x]. Append to `times` after the fields of each snapshot.
void declare_vtk_series(ResultFile& result, const grid::Grid& grid, const std::vector<std::string>& fields,
                        const Dataset& times);

}  // namespace fieldwalk::outputs
