#pragma once

#include <cstdint>
#include <optional>

#include "frameworks/grid/evaluator.hpp"
#include "models/poisson/problem.hpp"
#include "solvers/multigrid/layout.hpp"

namespace fieldwalk::multigrid {

/// The labels of kernels/multigrid/assembly.cl. Region r has the label r + 1.
constexpr std::uint16_t free_label = 0, removed_label = 0xFFFF;

/// The program of kernels/multigrid/assembly.cl and readings.cl.
compute::Source field_source(const compute::DeviceInfo& device);

/// A problem's medium and loads on the device. Throws InputError at the first bad value, with its position.
class Assembly {
 public:
  Assembly(const compute::Device& device, const poisson::Problem& problem, std::uint64_t seed);

  const Medium& medium() const { return medium_; }
  /// Empty for a uniform medium.
  const compute::Buffer<std::uint16_t>& labels() const { return labels_; }
  /// Whether any cell is held or removed.
  bool has_special_cells() const { return free_cells_ < problem_.grid.cell_count(); }

  /// The problem's own load. All loads share their buffers.
  const Load& load();
  /// One region at 1, and nothing else.
  const Load& load_region(std::size_t region);

  /// Evaluates a formula in the cells with labels up to `highest`; a value that is not finite is refused.
  grid::Statistics evaluate(const poisson::Term& term, grid::Request request,
                            std::uint16_t highest = removed_label);

 private:
  void fill_conductivity();
  void hold_regions();
  void fill_walls();
  void clear_load();
  grid::Statistics evaluate_coefficient(const poisson::Term& term, const grid::Request& request);
  void invert(const compute::Buffer<double>& values, std::size_t first, std::size_t count,
              double factor) const;
  compute::Buffer<double> zeros(std::size_t count, const char* purpose) const;

  compute::Device device_;
  const poisson::Problem& problem_;
  compute::Program program_;
  grid::Evaluator evaluator_;
  Medium medium_;
  Load load_;
  Box box_;
  compute::Buffer<std::uint16_t> labels_;
  std::size_t free_cells_;
};

}  // namespace fieldwalk::multigrid
