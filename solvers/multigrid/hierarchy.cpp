#include "solvers/multigrid/hierarchy.hpp"

#include <algorithm>
#include <bit>

#include <limits>

#include "solvers/multigrid/iteration.hpp"

namespace fieldwalk::multigrid {

struct Hierarchy::Coarsening {
  std::uint64_t block_bits = ~std::uint64_t{0}, kept_bits = 0;
  std::array<std::int32_t, 3> key_shift = {};
  std::int32_t of_cells = 1, first = 0, end = 0;
  float cap = 1, ground_cap = 2, stretch = 1;

  std::size_t members() const { return end - first; }
};

Hierarchy::Hierarchy(const Equation& equation, bool for_repeated_corrections)
    : equation_(equation),
      for_repeated_corrections_(for_repeated_corrections),
      program_(equation.device.build(source(equation.device.info(), equation.precision))),
      scanner_(equation.device),
      cell_parents_(equation.device.allocate<std::int32_t>(equation.box.size(), "the cells' clusters")),
      any_floating_(equation.device.allocate<std::int32_t>(1, "a flag")) {
  const Medium& medium = equation.medium;
  const auto room_for = [&](const compute::Buffer<double>& field) -> compute::Memory {
    if (equation.precision == Precision::Double || field.size() == 0) return field;
    return equation.device.allocate<float>(field.size(), "the cycle's coefficients");
  };
  cells_ = {equation.box,
            {},
            room_for(medium.resistivity),
            room_for(medium.wall_resistivity),
            room_for(medium.absorption_field)};
}

compute::Source Hierarchy::source(const compute::DeviceInfo& device, Precision precision) {
  compute::Source source = base_source("graphs", device, precision);
  for (const char* file : {"step", "graph", "graph_cycle", "coarsen", "parts"})
    source.include(std::string("multigrid/") + file + ".cl");
  return source;
}

std::size_t Hierarchy::size_of(int level) const {
  return level == 0 ? cells_.box.size() : starts_[level] - starts_[level - 1];
}

// For float32, the least resistivity and the largest weight become 1.
void Hierarchy::narrow_medium() {
  const Medium& medium = equation_.medium;
  cells_.terms = Coefficients::of(medium);
  if (equation_.precision == Precision::Double) return;
  const double k = medium.greatest_conductivity, unit = 1 / (k * std::ranges::max(cells_.terms.weight));
  for (double& weight : cells_.terms.weight) weight *= k * unit;
  cells_.terms.absorption *= unit;
  const compute::Kernel narrow = program_.kernel("narrow");
  const auto copy = [&](const compute::Buffer<double>& from, double factor, const compute::Memory& to) {
    for (std::size_t first = 0; first < from.size(); first += cells_.box.size()) {
      const std::size_t count = std::min(cells_.box.size(), from.size() - first);
      narrow(launch(count), std::uint64_t{first}, static_cast<std::int32_t>(count), from, factor, to);
    }
  };
  copy(medium.resistivity, k, cells_.resistivity);
  copy(medium.wall_resistivity, k, cells_.wall_resistivity);
  copy(medium.absorption_field, unit, cells_.absorption);
}

void Hierarchy::build(std::span<const compute::RealBuffer> scratch) {
  narrow_medium();
  any_floating_.zero();
  starts_ = {0};
  joins_four_.clear();
  const Medium& medium = equation_.medium;
  Coarsening level = {.end = static_cast<std::int32_t>(cells_.box.size())};
  if (for_repeated_corrections_) {
    level.cap = 0.8;
    level.ground_cap = 1.6;
  }
  std::array<std::uint64_t, 3> axis_bits = {};  // The bits of a key that tell the present blocks apart.
  for (int axis = 0, shift = 0; axis < 3; ++axis) {
    const std::size_t values = std::bit_ceil(medium.grid.cells[axis]);
    level.key_shift[axis] = shift;
    axis_bits[axis] = (values - 1) << shift;
    shift += std::countr_zero(values);
  }

  Totals totals;
  for (grid::Grid blocks = medium.grid;;) {
    const std::array<bool, 3> axes = strong_axes(blocks, medium.conductivity);
    blocks = coarsened(blocks, axes);
    // Halving one axis at a time would need as many nodes as there are cells.
    const bool quarters =
        std::ranges::count(axes, true) == 1 && strong_axes(blocks, medium.conductivity) == axes;
    if (quarters) blocks = coarsened(blocks, axes);
    joins_four_.push_back(quarters);
    level.stretch = quarters && !for_repeated_corrections_ ? 3 : 1;
    level.block_bits = level.kept_bits = 0;
    for (int axis = 0; axis < 3; ++axis) {
      for (int halving = 0; axes[axis] && halving < (quarters ? 2 : 1); ++halving)
        axis_bits[axis] &= axis_bits[axis] - 1;
      level.block_bits |= axis_bits[axis];
      level.kept_bits |= axes[axis] ? 0 : axis_bits[axis];
    }
    const std::size_t nodes = find_clusters(level, scratch);
    add_level(level, nodes, scratch, totals);

    if (nodes == 0) break;
    level.of_cells = 0;
    level.first = starts_.back();
    level.end = level.first + static_cast<std::int32_t>(nodes);
    starts_.push_back(level.end);
  }
  has_floating_parts_ = any_floating_.read()[0] != 0;
  for (compute::Memory* array :
       std::initializer_list<compute::Memory*>{&keys_, &grounds_, &masses_, &root_bits_, &counts_, &offsets_})
    *array = {};
}

template <class... Arguments>
void Hierarchy::on_members(const char* kernel, std::size_t items, const Coarsening& level,
                           const Arguments&... arguments) const {
  program_.kernel(kernel)(launch(items), level, cells_.box, cells_.terms, cells_.resistivity,
                          cells_.wall_resistivity, cells_.absorption, link_starts_, links_, keys_,
                          arguments...);
}

std::size_t Hierarchy::find_clusters(const Coarsening& level, std::span<const compute::RealBuffer> scratch) {
  const std::size_t members = level.members(), words = (members + 31) / 32;
  const auto count = static_cast<std::int32_t>(members);
  on_members("find_strengths", members, level, anchors_, scratch[0]);
  on_members("label_clusters", members, level, scratch[0], compute::Memory(), scratch[1]);
  on_members("label_clusters", members, level, scratch[0], scratch[1], scratch[2]);
  program_.kernel("find_roots")(launch(members), count, scratch[2], scratch[1]);
  reserve(root_bits_, 0, words * sizeof(std::uint32_t));
  reserve(counts_, 0, words * sizeof(std::uint32_t));
  program_.kernel("count_roots")(launch(words), count, scratch[1], root_bits_, counts_);
  return scan(words);
}

void Hierarchy::add_level(const Coarsening& level, std::size_t nodes,
                          std::span<const compute::RealBuffer> scratch, Totals& totals) {
  const std::size_t real = bytes_per_real(equation_.precision), index = sizeof(std::int32_t);
  const std::size_t used = starts_.back(), members = level.members();
  const std::int32_t first = starts_.back(), end = first + static_cast<std::int32_t>(nodes);
  // Leave room for later levels that shrink a little less than this one.
  const double shrink = std::min(0.5, 0.035 + static_cast<double>(nodes) / static_cast<double>(members));
  const double headroom = shrink / (1 - shrink);
  const auto extend = [&](compute::Memory& array, std::size_t size) {
    reserve(array, used * size, (used + nodes + 1) * size, headroom);
  };
  for (compute::Memory* array : {&link_starts_, &child_starts_, &parents_}) extend(*array, index);
  for (compute::Memory* array : {&anchors_, &diagonals_, &grounds_, &masses_}) extend(*array, real);
  extend(keys_, sizeof(std::uint64_t));
  reserve(counts_, 0, nodes * index);

  const compute::Memory& member_parents = level.of_cells != 0 ? cell_parents_ : parents_;
  counts_.zero();
  on_members("assign_parents", members, level, scratch[1], root_bits_, offsets_, first, member_parents, keys_,
             counts_);
  if (nodes == 0) return;

  const std::size_t children = place_lists(nodes, totals.children, child_starts_);
  reserve(children_, totals.children * index, children * index, headroom);
  on_members("list_children", members, level, member_parents, first, child_starts_, counts_, children_,
             scratch[0]);
  on_members("count_links", nodes, level, member_parents, first, end, child_starts_, children_, counts_);

  const std::size_t links = place_lists(nodes, totals.links, link_starts_);
  reserve(links_, totals.links * (index + real), links * (index + real), headroom);
  on_members("link_nodes", nodes, level, member_parents, scratch[0], first, end, child_starts_, children_,
             links_, grounds_, masses_, anchors_, diagonals_, any_floating_);
  totals = {children, links};
}

std::size_t Hierarchy::place_lists(std::size_t nodes, std::size_t offset, const compute::Memory& starts) {
  const std::size_t end = offset + scan(nodes);
  if (end > std::numeric_limits<std::int32_t>::max())
    throw compute::DeviceError("the coarse levels have more than 2^31 links; use fewer cells");
  program_.kernel("place_starts")(launch(nodes + 1), static_cast<std::int32_t>(nodes), offsets_,
                                  static_cast<std::int32_t>(offset), starts_.back(), starts);
  return end;
}

std::size_t Hierarchy::scan(std::size_t count) {
  reserve(offsets_, 0, (count + 1) * sizeof(std::uint64_t));
  scanner_(counts_, count, offsets_);
  std::uint64_t total = 0;
  offsets_.read({&total, 1}, count);
  return total;
}

void Hierarchy::reserve(compute::Memory& array, std::size_t used_bytes, std::size_t bytes,
                        double headroom) const {
  if (bytes <= array.bytes()) return;
  constexpr std::size_t granule = 1 << 14;
  const auto wanted = bytes + static_cast<std::size_t>(headroom * static_cast<double>(bytes - used_bytes));
  const compute::Memory larger =
      equation_.device.allocate_bytes((wanted / granule + 2) * granule, "the coarse levels");
  // One more entry closes a list of starts.
  if (used_bytes > 0)
    larger.copy_bytes(array, std::min(array.bytes(), used_bytes + sizeof(std::int32_t)), 0, 0);
  array = larger;
}

}  // namespace fieldwalk::multigrid
