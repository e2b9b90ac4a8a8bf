#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "frameworks/compute/device.hpp"
#include "frameworks/fft/line_transform.hpp"
#include "solvers/spectral/blueprint.hpp"

namespace fieldwalk::spectral {

/// The series of all fields, several times over. The methods say what each holds.
struct Registers {
  compute::RealBuffer state, trial, first, second, third;
  compute::RealBuffer extra;  ///< The noise, or the history.
};

/// The kernels that take a model between modes and cells, and their memory. The methods above it do not know
/// whether an axis is fused or goes through VkFFT. Calls only queue work, which the device skips if the
/// `gate` of the control block is 0 by then.
class Pipeline {
 public:
  Pipeline(const compute::Device& device, const Problem& problem, const Blueprint& plan,
           const compute::RealBuffer& control);

  const Registers& registers() const { return registers_; }
  /// The fields in the order [field, z, y, x], which `load` reads and `store` writes.
  const compute::RealBuffer& cells() const { return cells_; }
  /// The arrays that the equations read, likewise.
  const compute::RealBuffer& data() const { return data_; }
  const compute::Memory& row_partials() const { return row_partials_; }
  const compute::Memory& column_partials() const { return column_partials_; }
  const compute::Memory& probe_partials() const { return probe_partials_; }

  void turn(const Turn& turn, Control gate);
  /// One pass, at `fraction` of the step. Its inputs must have been started by a turn.
  void pass(int pass, float fraction, Control gate);
  /// A chain of them, with `last` in place of its last pass.
  void chain(const phase_field::Chain& chain, int last, float fraction, Control gate);
  /// A whole chain on the trial solution, for its tallies.
  void survey(const phase_field::Chain& chain, float fraction, Control gate);

  void load();
  void store();
  void probe(Control gate);
  void spectrum();

  /// Copies register `index` of `values` to or from `slots`, in an order that is the same on all devices.
  void reorder(const compute::Memory& values, std::size_t index, const compute::Memory& slots, bool to_slots);
  std::size_t slot_count() const;

 private:
  /// Where the arguments that change lie in each kernel's list.
  enum Argument : unsigned { GateArgument = 5, PartsArgument = 6, CellsArgument = 9, FractionArgument = 11 };

  compute::Kernel axis_kernel(const compute::Program& program, const std::string& name, int axis) const;
  compute::Launch launch_along(int axis, std::size_t repeats = 1) const;
  /// Queues a kernel whole, or in parts around VkFFT's transforms of `channels` before and after its work.
  void run(const compute::Kernel& kernel, int axis, std::size_t repeats, int before, int after,
           bool forward_first);
  void upload_tables(const compute::Device& device, const Problem& problem);
  void make_kernels(const compute::Device& device, const Blueprint& plan);

  fft::Layout layout_;
  std::size_t fields_, probes_;
  std::vector<phase_field::Pass> passes_;
  int residual_, jacobian_;

  Registers registers_;
  compute::RealBuffer control_, work_, plain_lines_, cells_, iterate_, data_, axes_, bases_;
  std::array<compute::RealBuffer, 3> roots_;
  compute::Buffer<std::uint64_t> constants_;
  compute::Buffer<int> probe_fields_;
  compute::Memory row_partials_, column_partials_, probe_partials_;

  std::map<std::pair<int, int>, fft::LineTransform> transforms_;  ///< By axis and channels.
  compute::Kernel rows_, columns_, middle_forward_, middle_inverse_, probe_, spectrum_, reorder_;
  std::map<int, compute::Kernel> special_rows_;
  std::map<Turn, compute::Kernel> special_columns_;
};

}  // namespace fieldwalk::spectral
