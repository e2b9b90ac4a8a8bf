#pragma once

#include <optional>
#include <span>
#include <vector>

#include "frameworks/compute/reduce.hpp"
#include "solvers/multigrid/equation.hpp"

namespace fieldwalk::multigrid {

/// A varying medium in the cycle's precision, scaled to fit it: the kernels' CELLS.
struct Cells {
  Box box;
  Coefficients terms;
  compute::Memory resistivity, wall_resistivity, absorption;
};

/// The coarse levels of a varying medium, built on the device; see kernels/multigrid/coarsen.cl. Level 0 is
/// the cells. The nodes of all other levels share one numbering and one set of arrays.
class Hierarchy {
 public:
  /// A coarse level is softer than the plain sum of its members' links, which suits a V-cycle. Repeated
  /// corrections stay positive definite only if it is less than twice as soft.
  Hierarchy(const Equation& equation, bool for_repeated_corrections);
  static compute::Source source(const compute::DeviceInfo& device, Precision precision);

  /// `scratch` is three of the cycle's vectors. The arrays grow as needed, and a later call reuses them.
  void build(std::span<const compute::RealBuffer> scratch);

  int levels() const { return static_cast<int>(starts_.size()); }
  /// The nodes of a level from 1 on are those from `starts()[level - 1]` to before `starts()[level]`.
  const std::vector<std::int32_t>& starts() const { return starts_; }
  std::size_t size_of(int level) const;
  const Cells& cells() const { return cells_; }
  const compute::Buffer<std::int32_t>& cell_parents() const { return cell_parents_; }
  const compute::Program& program() const { return program_; }
  bool has_floating_parts() const { return has_floating_parts_; }

  /// Whether the next level joins four members in a line, which takes more smoothing.
  bool joins_four(int level) const { return joins_four_[level]; }

  /// Launches a kernel whose parameters start with GRAPH.
  template <class... Arguments>
  void on_graph(const compute::Kernel& kernel, const compute::Launch& launch,
                const Arguments&... arguments) const {
    kernel(launch, link_starts_, links_, anchors_, diagonals_, parents_, child_starts_, children_,
           arguments...);
  }

 private:
  struct Coarsening;
  struct Totals {
    std::size_t children = 0, links = 0;
  };

  void narrow_medium();
  /// Leaves each member's root in scratch[1], and returns the number of roots.
  std::size_t find_clusters(const Coarsening& level, std::span<const compute::RealBuffer> scratch);
  void add_level(const Coarsening& level, std::size_t nodes, std::span<const compute::RealBuffer> scratch,
                 Totals& totals);
  /// Turns `counts_` into the starts of a level's lists, after `offset` earlier entries. Returns their end.
  std::size_t place_lists(std::size_t nodes, std::size_t offset, const compute::Memory& starts);
  std::size_t scan(std::size_t count);
  void reserve(compute::Memory& array, std::size_t used_bytes, std::size_t bytes, double headroom = 0) const;
  template <class... Arguments>
  void on_members(const char* kernel, std::size_t items, const Coarsening& level,
                  const Arguments&... arguments) const;
  compute::Launch launch(std::size_t items) const { return node_launch(items, equation_.device.info()); }

  const Equation& equation_;
  bool for_repeated_corrections_;
  compute::Program program_;
  compute::Scanner scanner_;
  Cells cells_;
  std::vector<std::int32_t> starts_;
  bool has_floating_parts_ = false;
  std::vector<bool> joins_four_;
  compute::Buffer<std::int32_t> cell_parents_, any_floating_;
  compute::Memory link_starts_, links_, anchors_, diagonals_, parents_, child_starts_, children_;
  // These serve only while building.
  compute::Memory keys_, grounds_, masses_, root_bits_;
  compute::Buffer<std::uint32_t> counts_;
  compute::Buffer<std::uint64_t> offsets_;
};

/// Sums over the floating parts of a hierarchy; see kernels/multigrid/parts.cl and `Iteration`.
class Parts {
 public:
  Parts(const compute::Device& device, const Hierarchy& hierarchy);

  std::optional<std::size_t> find_unbalanced(const compute::Buffer<double>& field,
                                             const compute::Buffer<double>& scale, double limit) const;
  void remove_means(const compute::Buffer<double>& field) const;

 private:
  void find_ratios(const compute::Buffer<double>& field, const compute::Buffer<double>& scale) const;

  compute::DeviceInfo device_;
  const Hierarchy& hierarchy_;
  compute::Kernel gather_, spread_, subtract_, find_;
  compute::Buffer<double> sums_;
  compute::Buffer<std::int32_t> found_;
};

}  // namespace fieldwalk::multigrid
