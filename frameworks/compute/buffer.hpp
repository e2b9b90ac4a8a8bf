#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "frameworks/support/precision.hpp"

namespace fieldwalk::compute {

/// Bytes of device memory. Copies share them, and the last copy frees them. All calls join the device's
/// in-order compute queue; reads and writes also wait for it. An empty Memory is a null kernel argument.
class Memory {
 public:
  std::size_t bytes() const { return bytes_; }

  void write_bytes(std::span<const std::byte> from, std::size_t offset = 0) const;
  void read_bytes(std::span<std::byte> into, std::size_t offset = 0) const;
  void zero() const;
  void copy_from(const Memory& source) const { copy_bytes(source, source.bytes(), 0, 0); }
  void copy_bytes(const Memory& source, std::size_t count, std::size_t source_offset,
                  std::size_t offset) const;

  /// The cl_mem, for libraries that take one.
  void* native() const;

  struct Allocation;

 protected:
  void fill_pattern(std::span<const std::byte> pattern) const;

 private:
  friend class Device;
  std::shared_ptr<Allocation> allocation_;
  std::size_t bytes_ = 0;
};

/// Device memory that holds values of type T.
template <class T>
class Buffer : public Memory {
 public:
  Buffer() = default;
  explicit Buffer(Memory memory) : Memory(std::move(memory)) {}

  std::size_t size() const { return bytes() / sizeof(T); }
  void write(std::span<const T> from, std::size_t first = 0) const {
    write_bytes(std::as_bytes(from), first * sizeof(T));
  }
  void read(std::span<T> into, std::size_t first = 0) const {
    read_bytes(std::as_writable_bytes(into), first * sizeof(T));
  }
  std::vector<T> read() const {
    std::vector<T> values(size());
    read(values);
    return values;
  }
  void fill(const T& value) const { fill_pattern(std::as_bytes(std::span(&value, 1))); }
};

/// Device memory that holds `real`, in a precision chosen at run time. The host sees doubles.
class RealBuffer : public Memory {
 public:
  RealBuffer() = default;
  RealBuffer(Memory memory, Precision precision) : Memory(std::move(memory)), precision_(precision) {}

  Precision precision() const { return precision_; }
  std::size_t size() const { return bytes() / bytes_per_real(precision_); }
  void write(std::span<const double> from, std::size_t first = 0) const;
  void read(std::span<double> into, std::size_t first = 0) const;
  std::vector<double> read() const;
  void fill(double value) const;

 private:
  Precision precision_ = Precision::Double;
};

/// Page-locked host memory, which a GPU copies to and from several times faster than ordinary memory.
class PinnedMemory {
 public:
  std::span<std::byte> bytes() const { return bytes_; }
  template <class T>
  std::span<T> as() const {
    return {reinterpret_cast<T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }

 private:
  friend class Device;
  std::shared_ptr<void> mapping_;
  std::span<std::byte> bytes_;
};

/// A point in one of the device's queues. A default Event has already happened.
class Event {
 public:
  /// Blocks until it has happened. Any thread may call this.
  void wait() const;
  bool has_happened() const;

  struct Handle;

 private:
  friend class Device;
  std::shared_ptr<Handle> handle_;
};

}  // namespace fieldwalk::compute
