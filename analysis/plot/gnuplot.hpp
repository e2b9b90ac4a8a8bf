#pragma once

#include <filesystem>
#include <functional>

#include "analysis/plot/figure.hpp"
#include "frameworks/io/new_file.hpp"

namespace fieldwalk::plot {

/// Has gnuplot draw a figure as PNG, SVG or PDF, or several as the frames of a GIF, by the file's extension.
void render(std::size_t frames, const std::function<Figure(std::size_t frame)>& figure,
            const io::NewFile& file, double dots_per_inch);

/// Whether `render` wrote this file, which can therefore be drawn again.
bool is_own_figure(const std::filesystem::path& path);

}  // namespace fieldwalk::plot
