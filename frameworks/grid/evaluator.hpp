#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frameworks/compute/device.hpp"
#include "frameworks/grid/formulas.hpp"

namespace fieldwalk::grid {

/// The cells whose label lies in a range; all cells if there are no labels.
struct Mask {
  compute::Buffer<std::uint16_t> labels;
  std::uint16_t lowest = 0, highest = std::numeric_limits<std::uint16_t>::max();
};

/// Where to evaluate a formula, and what it reads. All buffers are laid out like the grid's fields.
struct Request {
  compute::Memory out;  ///< Optional. Cells outside the mask, and the padding, are left alone.
  std::size_t out_offset = 0;
  /// Evaluates on that face of the box, with the data of the cells beside it. `out` is then one cell thick,
  /// and has no padding for an x face.
  std::optional<int> face;
  compute::Memory minus;  ///< Optional: a field to subtract, for error norms.
  std::size_t minus_offset = 0;
  Mask mask;
  double time = 0;
  std::vector<compute::Memory> fields;
  /// Queues out = d field / d axis. `field` is one of `fields` itself where the formula names one.
  std::function<void(int axis, const compute::Memory& field, const compute::Memory& out)> differentiate;
};

/// Of the values of a formula, in a fixed order of summation.
struct Statistics {
  struct Fault {
    double value;
    std::string place;  ///< "x = 0.5, y = 0.25 (cell 31, 15)"
  };

  std::size_t count = 0;
  double sum = 0, sum_of_squares = 0;
  double least = 0, greatest = 0, least_positive = 0;
  std::optional<Fault> first_not_finite, first_negative;
};

/// Turns formulas into fields, integrals and norms on a device. Data is uploaded only while it is needed.
class Evaluator {
 public:
  /// `precision` is that of all fields; the arithmetic is float64 wherever the device has it. Random draws
  /// depend on the seed, on their place in the deck and on the cell. `formulas` must outlive this.
  Evaluator(const compute::Device& device, const Formulas& formulas, Precision precision, std::uint64_t seed);

  /// Waits for the device.
  Statistics operator()(const Formula& formula, const Request& request = {});

 private:
  /// Mirrors kernels/grid/evaluate.cl.
  enum Layout : std::int32_t { Bytes, Floats, Wides, Field, Unused };
  struct Input {
    compute::Memory values;
    Layout layout;
  };

  Input prepare(const CellInput& input, const Request& request);
  Input upload(const io::Array& array) const;
  compute::RealBuffer new_field() const;

  compute::Device device_;
  const Formulas& formulas_;
  Precision precision_;
  std::uint64_t seed_;
  compute::Kernel kernel_;
  compute::Buffer<std::uint64_t> constants_;
  compute::RealBuffer partials_;
  compute::Buffer<std::int32_t> faults_;
};

}  // namespace fieldwalk::grid
