#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fieldwalk::io {

/// How an array's elements are stored.
enum class Type { Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64, Float32, Float64 };

/// Calls `function` with a zero of the C++ type that `type` names.
template <class Function>
decltype(auto) visit_type(Type type, Function&& function) {
  switch (type) {
    case Type::Int8:
      return function(std::int8_t{});
    case Type::UInt8:
      return function(std::uint8_t{});
    case Type::Int16:
      return function(std::int16_t{});
    case Type::UInt16:
      return function(std::uint16_t{});
    case Type::Int32:
      return function(std::int32_t{});
    case Type::UInt32:
      return function(std::uint32_t{});
    case Type::Int64:
      return function(std::int64_t{});
    case Type::UInt64:
      return function(std::uint64_t{});
    case Type::Float32:
      return function(0.0F);
    default:
      return function(0.0);
  }
}

std::size_t size_of(Type type);
constexpr bool is_integer(Type type) { return type < Type::Float32; }
/// NumPy's names, "int8" to "float64", in the order of `Type`.
const std::vector<std::string>& type_names();
const std::string& name_of(Type type);
std::optional<Type> type_named(std::string_view name);
/// The type of NumPy's kind 'i', 'u' or 'f' that has this size, if there is one.
std::optional<Type> type_of(char kind, std::size_t bytes);

/// Lengths of the axes, slowest first. Empty for a scalar.
using Shape = std::vector<std::size_t>;

/// The product of the lengths. Throws InputError when it is beyond any file's size.
std::size_t element_count(const Shape& shape);
/// "[2, 3]"
std::string to_string(const Shape& shape);

struct SparseMatrix;

/// Numbers in C order, held in a file or in memory and read one block at a time. A block is a run of the
/// flattened array, such as some rows or a slab of planes. Copies share the source, and any number of
/// threads may read at once.
class Array {
 public:
  /// Fills `out` with the elements from `first` on, in the stored type and the host's byte order.
  using Reader = std::function<void(std::size_t first, std::span<std::byte> out)>;

  /// Whether threads gain from reading different blocks at once, or the source is best read in order.
  enum class Access { Parallel, Sequential };

  Array(Shape shape, Type type, Reader reader, Access access = Access::Parallel, std::size_t granule = 1);
  /// Takes over values in memory.
  Array(Shape shape, std::vector<double> values);
  /// A matrix whose elements are not read, but reached through sparse().
  Array(Shape shape, std::shared_ptr<const SparseMatrix> matrix);
  /// Values that `fill` works out when they are read.
  static Array computed(Shape shape, std::function<void(std::size_t first, std::span<double> out)> fill);
  /// Refers to memory that the caller keeps alive.
  static Array view(Shape shape, Type type, const void* data);

  const Shape& shape() const { return shape_; }
  Type type() const { return type_; }
  std::size_t size() const { return size_; }
  Access access() const { return access_; }
  /// Blocks are cheapest when they begin and end at multiples of this many elements.
  std::size_t granule() const { return granule_; }
  /// Null for a dense array.
  const std::shared_ptr<const SparseMatrix>& sparse() const { return sparse_; }

  /// Fills `out` with the elements from `first` on, in the stored type.
  void read_bytes(std::size_t first, std::span<std::byte> out) const;
  /// The same, converted.
  void read(std::size_t first, std::span<double> out) const;
  /// All of it, converted.
  std::vector<double> values() const;

  /// The same elements under another shape of equal size.
  Array reshaped(Shape shape) const;
  /// NumPy's a[..., index].
  Array channel(std::size_t index) const;
  /// NumPy's a[first::step][:count].
  Array rows(std::size_t first, std::size_t count, std::size_t step = 1) const;
  /// NumPy's a[index].
  Array row(std::size_t index) const { return rows(index, 1).reshaped({shape_.begin() + 1, shape_.end()}); }
  /// Reads all of it in order, as blocks of at most `block_size` elements.
  void for_each_block(const std::function<void(std::size_t first, std::span<double> block)>& visit,
                      std::size_t block_size = 1 << 18) const;

 private:
  Shape shape_;
  Type type_;
  std::size_t size_;
  Reader reader_;
  Access access_;
  std::size_t granule_;
  std::shared_ptr<const SparseMatrix> sparse_;
};

}  // namespace fieldwalk::io
