#pragma once

#include <filesystem>
#include <string>

#include "analysis/plot/figure.hpp"

namespace fieldwalk::plot {

/// The height that a figure's title adds.
constexpr double title_room = 20;

/// gnuplot's commands for one page. Rasters go into files in `folder`, where gnuplot must run.
std::string page_script(const Figure& figure, const std::filesystem::path& folder, std::size_t page);

}  // namespace fieldwalk::plot
