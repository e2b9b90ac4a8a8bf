#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "frameworks/formula/evaluate.hpp"
#include "frameworks/support/precision.hpp"

namespace fieldwalk::formula {

/// The one buffer through which numbers, lengths and data reach emitted code (kernels/formula/formula.cl).
/// It is a row of 8-byte slots followed by the arrays. Each call returns the index of a slot.
class ConstantPool {
 public:
  std::size_t add_number(Expr scalar, Precision precision);
  std::size_t add_integer(std::ptrdiff_t value);
  /// The slot holds where the array starts. An array that is added again keeps its slot.
  std::size_t add_array(Expr array, Precision precision);
  std::size_t add_indices(Expr indices);

  /// Evaluates everything in float64 and then rounds it. Never empty. `known` may give other
  /// values to Data nodes.
  std::vector<std::uint64_t> words(const Values& known = {}) const;
  std::size_t bytes() const;
  /// The arrays of real numbers.
  std::vector<Expr> arrays() const;

 private:
  enum class Format { Float32, Float64, Int32 };
  struct Slot {
    Format format;
    Expr source;  ///< Absent for an integer.
    bool is_array = false;
    std::ptrdiff_t integer = 0;

    std::size_t array_words() const;
  };

  std::size_t add(const Slot& slot);

  std::vector<Slot> slots_;
  std::map<std::pair<Expr, Format>, std::size_t> array_slots_;
};

}  // namespace fieldwalk::formula
