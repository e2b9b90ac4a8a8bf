#pragma once

#include <filesystem>

namespace fieldwalk::multigrid {

/// Writes the data of the example `porous`: overlapping balls (1) in a cube of pores (0), as an NPY file.
void write_porous_sample(const std::filesystem::path& path);

}  // namespace fieldwalk::multigrid
