#include "analysis/plot/figure.hpp"

#include <algorithm>

namespace fieldwalk::plot {

void Figure::add_rows(std::vector<Panel> added, std::size_t columns, double panel_height) {
  constexpr double right_margin = 16;
  columns = std::min(columns, added.size());
  for (std::size_t index = 0; index < added.size(); ++index) {
    Panel& panel = added[index];
    const double pitch = (width - 4) / static_cast<double>(columns);
    if (index % columns == 0) height += panel.title.empty() ? 10 : 22;
    panel.box = {left_margin + static_cast<double>(index % columns) * pitch, height,
                 pitch - left_margin - right_margin, panel_height};
    if ((index + 1) % columns == 0 || index + 1 == added.size())
      height += panel_height + (panel.x.has_numbers ? bottom_margin : 0);
    panels.push_back(std::move(panel));
  }
}

}  // namespace fieldwalk::plot
