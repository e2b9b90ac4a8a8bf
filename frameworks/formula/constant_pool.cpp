#include "frameworks/formula/constant_pool.hpp"

#include <cstring>
#include <limits>

#include "frameworks/formula/evaluate.hpp"

namespace fieldwalk::formula {
namespace {

/// Arrays start on 128-byte lines.
std::size_t whole_lines(std::size_t words) { return (words / 16 + 1) * 16; }

template <class T>
void store_as(const std::vector<double>& values, std::uint64_t* destination) {
  const std::vector<T> converted(values.begin(), values.end());
  if (!converted.empty()) std::memcpy(destination, converted.data(), converted.size() * sizeof(T));
}

}  // namespace

std::size_t ConstantPool::Slot::array_words() const {
  return is_array ? whole_lines(source->size() / (format == Format::Float64 ? 1 : 2)) : 0;
}

std::size_t ConstantPool::add(const Slot& slot) {
  if (slot.is_array) {
    const auto [known, is_new] = array_slots_.try_emplace({slot.source, slot.format}, slots_.size());
    if (!is_new) return known->second;
  }
  slots_.push_back(slot);
  return slots_.size() - 1;
}

std::size_t ConstantPool::add_number(Expr scalar, Precision precision) {
  return add({precision == Precision::Double ? Format::Float64 : Format::Float32, scalar});
}

std::size_t ConstantPool::add_array(Expr array, Precision precision) {
  return add({precision == Precision::Double ? Format::Float64 : Format::Float32, array, true});
}

std::size_t ConstantPool::add_integer(std::ptrdiff_t value) {
  return add({.format = Format::Int32, .integer = value});
}
std::size_t ConstantPool::add_indices(Expr indices) { return add({Format::Int32, indices, true}); }

std::size_t ConstantPool::bytes() const {
  std::size_t count = whole_lines(slots_.size());
  for (const Slot& slot : slots_) count += slot.array_words();
  if (count > std::numeric_limits<std::int32_t>::max() / 2) {
    throw InputError("the formulas use more than 8 GiB of data, which is the limit");
  }
  return count * sizeof(std::uint64_t);
}

std::vector<std::uint64_t> ConstantPool::words(const Values& known) const {
  std::vector<std::uint64_t> pool(bytes() / sizeof(std::uint64_t));
  std::size_t next_array = whole_lines(slots_.size());
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    const std::vector<double> values =
        slot.source ? evaluate(slot.source, known) : std::vector{static_cast<double>(slot.integer)};
    const auto store = slot.format == Format::Float64   ? store_as<double>
                       : slot.format == Format::Float32 ? store_as<float>
                                                        : store_as<std::int32_t>;
    store(values, &pool[slot.is_array ? next_array : i]);
    if (slot.is_array) store_as<std::int32_t>({static_cast<double>(next_array)}, &pool[i]);
    next_array += slot.array_words();
  }
  return pool;
}

std::vector<Expr> ConstantPool::arrays() const {
  std::vector<Expr> found;
  for (const Slot& slot : slots_) {
    if (slot.is_array && slot.format != Format::Int32) found.push_back(slot.source);
  }
  return found;
}

}  // namespace fieldwalk::formula
