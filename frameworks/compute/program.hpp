#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "frameworks/compute/buffer.hpp"

namespace fieldwalk::compute {

/// The shape of a launch. A work-group size of {0} leaves the choice to the driver.
struct Launch {
  std::array<std::size_t, 3> items{1, 1, 1};
  std::array<std::size_t, 3> group{0, 1, 1};

  /// `count` work-groups of `size` work-items.
  static Launch groups(std::size_t count, std::size_t size) { return {{count * size, 1, 1}, {size, 1, 1}}; }
  /// The fewest work-groups of `size` that hold `count` work-items.
  static Launch covering(std::size_t count, std::size_t size) {
    return groups((count + size - 1) / size, size);
  }
};

/// A kernel argument of type `real`, in the program's precision.
struct Real {
  double value;
};

/// A kernel argument of type `wide`: float64 wherever the device has it.
struct Wide {
  double value;
};

/// A kernel argument that points to this many bytes of local memory.
struct LocalBytes {
  std::size_t count;
};

class Kernel {
 public:
  /// Queues the kernel. Arguments are buffers, Real, Wide, LocalBytes, or values of the kernel's exact type.
  template <class... Arguments>
  void operator()(const Launch& launch, const Arguments&... arguments) const {
    [[maybe_unused]] unsigned index = 0;
    (set(index++, arguments), ...);
    enqueue(launch);
  }

  /// Sets one argument, which keeps its value over later launches.
  template <class T>
  void set(unsigned index, const T& argument) const {
    if constexpr (std::is_base_of_v<Memory, T>) {
      void* const handle = argument.native();
      set_bytes(index, sizeof(handle), &handle);
    } else if constexpr (std::is_same_v<T, Real> || std::is_same_v<T, Wide>) {
      set_floating(index, argument.value, std::is_same_v<T, Wide>);
    } else if constexpr (std::is_same_v<T, LocalBytes>) {
      set_bytes(index, argument.count, nullptr);
    } else {
      static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::is_same_v<T, bool>);
      set_bytes(index, sizeof(T), &argument);
    }
  }

  /// Queues the kernel with the arguments set so far. An empty launch does nothing.
  void enqueue(const Launch& launch) const;

  /// The largest work-group that this kernel's registers and local memory allow.
  std::size_t largest_group() const;

  struct Handle;

 private:
  friend class Program;
  void set_bytes(unsigned index, std::size_t size, const void* value) const;
  void set_floating(unsigned index, double value, bool is_wide) const;
  std::shared_ptr<Handle> handle_;
};

/// A compiled Source.
class Program {
 public:
  /// Each call gives a kernel with its own arguments.
  Kernel kernel(const std::string& name) const;
  /// The whole text that was compiled.
  const std::string& text() const;
  /// What the driver made of it: PTX on NVIDIA devices.
  std::vector<unsigned char> binary() const;

  struct Handle;

 private:
  friend class Device;
  std::shared_ptr<Handle> handle_;
};

}  // namespace fieldwalk::compute
