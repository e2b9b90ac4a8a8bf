#include "solvers/multigrid/layout.hpp"

#include <algorithm>
#include <bit>

#include "frameworks/support/rounding.hpp"

namespace fieldwalk::multigrid {
namespace {

// Sixteen bytes of float32 per load on a GPU.
int lanes_of(const compute::DeviceInfo& device) { return device.is_gpu ? 4 : 8; }

std::size_t nodes_per_item(const compute::DeviceInfo& device) { return device.is_gpu ? 1 : 4096; }

}  // namespace

std::array<std::size_t, 7> wall_offsets(const grid::Grid& grid) {
  std::array<std::size_t, 7> offsets = {};
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2;
    const std::size_t size = grid.field_size() / (axis == 0 ? grid.pitch() : grid.cells[axis]);
    offsets[face + 1] =
        offsets[face] + (axis < grid.dimensions ? divide_up(size, row_alignment) * row_alignment : 0);
  }
  return offsets;
}

std::size_t group_size(const compute::DeviceInfo& device) {
  return !device.is_gpu ? 1 : std::min<std::size_t>(256, std::bit_floor(device.largest_group));
}

Box Box::of(const grid::Grid& grid, const std::array<bool, 3>& periodic, const compute::DeviceInfo& device,
            int depth) {
  Box box = {.pitch = static_cast<std::int32_t>(grid.pitch()), .dimensions = grid.dimensions};
  for (int axis = 0; axis < 3; ++axis) {
    box.cells[axis] = static_cast<std::int32_t>(grid.cells[axis]);
    box.periodic |= periodic[axis] ? 1 << axis : 0;
  }
  std::ranges::copy_n(wall_offsets(grid).begin(), 6, box.walls.begin());
  if (device.is_gpu) {
    // March only as far as leaves the device full.
    const std::size_t resident_cells = device.compute_units * 1024 * lanes_of(device);
    const int march = std::clamp(static_cast<int>(box.size() / resident_cells), 1, depth);
    box.span = {lanes_of(device), grid.dimensions == 2 ? march : 1, grid.dimensions == 3 ? march : 1};
  } else {
    constexpr int cells_per_item = 1 << 15;
    const int row = std::min(box.pitch, cells_per_item), planes = std::min(8, box.cells[2]);
    box.span = {row, std::max(cells_per_item / row / planes, std::min(8, cells_per_item / row)), planes};
  }
  return box;
}

compute::Launch Box::launch(const compute::DeviceInfo& device) const {
  compute::Launch launch;
  for (int axis = 0; axis < 3; ++axis) launch.items[axis] = divide_up(cells[axis], span[axis]);
  // Flat tiles, as wide as a warp unless that would leave many work-items beyond the row's end.
  const std::size_t size = group_size(device), columns = launch.items[0];
  std::size_t width = std::min({size, std::bit_ceil(columns), std::size_t{32}});
  while (width > 8 && divide_up(columns, width) * width > columns + columns / 8) width /= 2;
  const std::size_t height = std::min(size / width, std::bit_ceil(launch.items[1]));
  const std::size_t thickness =
      std::min({size / width / height, std::bit_ceil(launch.items[2]), std::size_t{64}});
  launch.group = {size / height / thickness, height, thickness};
  for (int axis = 0; axis < 3; ++axis)
    launch.items[axis] = divide_up(launch.items[axis], launch.group[axis]) * launch.group[axis];
  return launch;
}

Coefficients Coefficients::of(const Medium& medium) {
  const grid::Grid& grid = medium.grid;
  Coefficients terms = {.absorption = medium.absorption,
                        .resistivity_stride = medium.resistivity.size() > grid.field_size()
                                                  ? static_cast<int>(grid.field_size())
                                                  : 0,
                        .absorption_varies = medium.absorption_field.size() > 0 ? 1 : 0};
  for (int face = 0; face < 2 * grid.dimensions; ++face) {
    const int axis = face / 2;
    const double own = 1 / medium.conductivity[axis];
    terms.weight[axis] = 2 / (grid.spacing[axis] * grid.spacing[axis]);
    terms.inner[axis] = terms.weight[axis] / (2 * own);
    terms.outer[face] =
        terms.weight[axis] / (own + (medium.periodic[axis] ? own : medium.uniform_wall_resistivity[face]));
  }
  terms.unit = 1 / (terms.inner[0] + terms.inner[1] + terms.inner[2] + terms.absorption);
  return terms;
}

compute::Launch node_launch(std::size_t nodes, const compute::DeviceInfo& device) {
  return compute::Launch::covering(divide_up(nodes, nodes_per_item(device)), group_size(device));
}

compute::Launch batch_launch(const compute::Kernel& kernel, const compute::DeviceInfo& device) {
  return compute::Launch::groups(1,
                                 device.is_gpu ? std::min(kernel.largest_group(), device.largest_group) : 1);
}

compute::Source base_source(const std::string& name, const compute::DeviceInfo& device, Precision precision,
                            const std::vector<std::pair<const char*, int>>& macros) {
  compute::Source source("multigrid_" + name, precision, lanes_of(device));
  source.define("GROUP_SIZE", group_size(device)).define("NODES_PER_ITEM", nodes_per_item(device));
  for (const auto& [macro, value] : macros) source.define(macro, value);
  source.include("multigrid/box.cl").include("multigrid/sites.cl").include("multigrid/medium.cl");
  return source;
}

Tallies::Tallies(const compute::Device& device, const compute::Program& program,
                 const compute::Launch& launch, int slots)
    : groups_(static_cast<std::int32_t>(launch.items[0] * launch.items[1] * launch.items[2] /
                                        group_size(device.info()))),
      group_size_(group_size(device.info())),
      finish_(program.kernel("finish_tallies")),
      partials_(device.allocate<Tally>(std::size_t(groups_) * slots, "partial sums")),
      totals_(device.upload(std::vector<Tally>(slots), "sums")) {}

void Tallies::finish(int first, int count) const {
  finish_(compute::Launch::groups(count, group_size_), partials_, groups_, first, totals_);
}

std::vector<Tally> Tallies::read(int first, int count) const {
  finish(first, count);
  return totals_.read();
}

}  // namespace fieldwalk::multigrid
