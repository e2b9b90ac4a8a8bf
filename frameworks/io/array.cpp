#include "frameworks/io/array.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "frameworks/support/error.hpp"

namespace fieldwalk::io {
namespace {

[[noreturn]] void refuse_sparse() {
  throw InputError("a sparse matrix can only multiply a vector in a formula; a dense array is needed here");
}

}  // namespace

std::size_t size_of(Type type) {
  return visit_type(type, [](auto zero) { return sizeof zero; });
}

const std::vector<std::string>& type_names() {
  static const std::vector<std::string> names{"int8",   "uint8", "int16",  "uint16",  "int32",
                                              "uint32", "int64", "uint64", "float32", "float64"};
  return names;
}

const std::string& name_of(Type type) { return type_names()[static_cast<std::size_t>(type)]; }

std::optional<Type> type_named(std::string_view name) {
  const auto found = std::ranges::find(type_names(), name);
  if (found == type_names().end()) return std::nullopt;
  return static_cast<Type>(found - type_names().begin());
}

std::optional<Type> type_of(char kind, std::size_t bytes) {
  const char* family = kind == 'i' ? "int" : kind == 'u' ? "uint" : kind == 'f' ? "float" : "";
  return type_named(fmt::format("{}{}", family, 8 * bytes));
}

std::size_t element_count(const Shape& shape) {
  constexpr std::size_t most = std::size_t{1} << 56;
  std::size_t count = 1;
  for (const std::size_t length : shape) {
    if (__builtin_mul_overflow(count, length, &count) || count > most) {
      throw InputError(fmt::format("the shape {} is larger than any file", to_string(shape)));
    }
  }
  return count;
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const std::size_t length : shape) text += fmt::format("{}{}", text.empty() ? "" : ", ", length);
  return "[" + text + "]";
}

Array::Array(Shape shape, Type type, Reader reader, Access access, std::size_t granule)
    : shape_(std::move(shape)),
      type_(type),
      size_(element_count(shape_)),
      reader_(std::move(reader)),
      access_(access),
      granule_(granule) {}

Array::Array(Shape shape, std::vector<double> values) : Array(std::move(shape), Type::Float64, nullptr) {
  if (values.size() != size_) throw std::invalid_argument("an array's values do not fill its shape");
  reader_ = [held = std::make_shared<const std::vector<double>>(std::move(values))](
                std::size_t first, std::span<std::byte> out) {
    std::memcpy(out.data(), held->data() + first, out.size());
  };
}

Array::Array(Shape shape, std::shared_ptr<const SparseMatrix> matrix)
    : Array(std::move(shape), Type::Float64, [](std::size_t, std::span<std::byte>) { refuse_sparse(); }) {
  sparse_ = std::move(matrix);
}

Array Array::view(Shape shape, Type type, const void* data) {
  return {std::move(shape), type, [=](std::size_t first, std::span<std::byte> out) {
            std::memcpy(out.data(), static_cast<const std::byte*>(data) + first * size_of(type), out.size());
          }};
}

void Array::read_bytes(std::size_t first, std::span<std::byte> out) const {
  if (first > size_ || out.size() > (size_ - first) * size_of(type_) || out.size() % size_of(type_) != 0) {
    throw std::out_of_range("a block lies outside its array");
  }
  if (!out.empty()) reader_(first, out);
}

void Array::read(std::size_t first, std::span<double> out) const {
  if (type_ == Type::Float64) return read_bytes(first, std::as_writable_bytes(out));
  visit_type(type_, [&](auto zero) {
    std::vector<decltype(zero)> stored(std::min<std::size_t>(out.size(), 1 << 20));
    for (std::size_t done = 0; done < out.size(); done += stored.size()) {
      const auto block = std::span(stored).first(std::min(stored.size(), out.size() - done));
      read_bytes(first + done, std::as_writable_bytes(block));
      std::copy(block.begin(), block.end(), out.begin() + done);
    }
  });
}

std::vector<double> Array::values() const {
  if (sparse_) refuse_sparse();
  std::vector<double> all(size_);
  read(0, all);
  return all;
}

Array Array::reshaped(Shape shape) const {
  if (element_count(shape) != size_) throw std::invalid_argument("reshaping would change an array's size");
  return {std::move(shape), type_, reader_, access_, granule_};
}

Array Array::computed(Shape shape, std::function<void(std::size_t, std::span<double>)> fill) {
  return {std::move(shape), Type::Float64,
          [fill = std::move(fill)](std::size_t first, std::span<std::byte> out) {
            fill(first, {reinterpret_cast<double*>(out.data()), out.size() / sizeof(double)});
          },
          Access::Sequential};
}

Array Array::channel(std::size_t index) const {
  const Shape shape(shape_.begin(), shape_.end() - 1);
  if (shape_.back() == 1) return reshaped(shape);
  return {shape, type_,
          [all = *this, index](std::size_t first, std::span<std::byte> out) {
            const std::size_t channels = all.shape().back();
            std::vector<std::byte> pixels(out.size() * channels);
            all.read_bytes(first * channels, pixels);
            visit_type(all.type(), [&](auto sample) {
              for (std::size_t at = 0; at < out.size(); at += sizeof sample)
                std::memcpy(&out[at], &pixels[at * channels + index * sizeof sample], sizeof sample);
            });
          },
          access_};
}

Array Array::rows(std::size_t first, std::size_t count, std::size_t step) const {
  Shape shape = shape_;
  shape.at(0) = count;
  const std::size_t row_size = element_count({shape_.begin() + 1, shape_.end()});
  return {shape, type_,
          [=, all = *this](std::size_t at, std::span<std::byte> out) {
            if (step == 1) return all.read_bytes(first * row_size + at, out);
            const std::size_t item = size_of(all.type());
            for (std::size_t run = 0; !out.empty(); at += run, out = out.subspan(run * item)) {
              run = std::min(row_size - at % row_size, out.size() / item);
              all.read_bytes((first + at / row_size * step) * row_size + at % row_size,
                             out.first(run * item));
            }
          },
          access_};
}

void Array::for_each_block(const std::function<void(std::size_t, std::span<double>)>& visit,
                           std::size_t block_size) const {
  std::vector<double> block;
  for (std::size_t first = 0; first < size_; first += block_size) {
    block.resize(std::min(block_size, size_ - first));
    read(first, block);
    visit(first, block);
  }
}

}  // namespace fieldwalk::io
