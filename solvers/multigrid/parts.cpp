#include "solvers/multigrid/hierarchy.hpp"

namespace fieldwalk::multigrid {

Parts::Parts(const compute::Device& device, const Hierarchy& hierarchy)
    : device_(device.info()),
      hierarchy_(hierarchy),
      gather_(hierarchy.program().kernel("gather_parts")),
      spread_(hierarchy.program().kernel("spread_parts")),
      subtract_(hierarchy.program().kernel("subtract_parts")),
      find_(hierarchy.program().kernel("find_part")),
      sums_(device.allocate<double>(2 * std::size_t(hierarchy.starts().back()),
                                    "sums over disconnected parts")),
      found_(device.allocate<std::int32_t>(1, "a cell's index")) {}

void Parts::find_ratios(const compute::Buffer<double>& field, const compute::Buffer<double>& scale) const {
  const std::vector<std::int32_t>& starts = hierarchy_.starts();
  for (int level = 1; level < hierarchy_.levels(); ++level) {
    hierarchy_.on_graph(gather_, node_launch(hierarchy_.size_of(level), device_), starts[level - 1],
                        starts[level], field, scale, sums_);
  }
  for (int level = hierarchy_.levels() - 1; level > 0; --level)
    hierarchy_.on_graph(spread_, node_launch(hierarchy_.size_of(level), device_), starts[level - 1],
                        starts[level], sums_);
}

std::optional<std::size_t> Parts::find_unbalanced(const compute::Buffer<double>& field,
                                                  const compute::Buffer<double>& scale, double limit) const {
  const auto cells = static_cast<std::int32_t>(hierarchy_.size_of(0));
  find_ratios(field, scale);
  found_.fill(cells);
  find_(node_launch(cells, device_), cells, hierarchy_.cell_parents(), sums_, limit, found_);
  const std::int32_t found = found_.read()[0];
  return found < cells ? std::optional<std::size_t>(found) : std::nullopt;
}

void Parts::remove_means(const compute::Buffer<double>& field) const {
  const auto cells = static_cast<std::int32_t>(hierarchy_.size_of(0));
  find_ratios(field, {});
  subtract_(node_launch(cells, device_), cells, hierarchy_.cell_parents(), sums_, field);
}

}  // namespace fieldwalk::multigrid
