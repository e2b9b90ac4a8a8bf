#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frameworks/compute/buffer.hpp"
#include "frameworks/compute/device_info.hpp"
#include "frameworks/compute/program.hpp"
#include "frameworks/compute/source.hpp"

namespace fieldwalk::compute {

/// $FIELDWALK_CACHE, else fieldwalk/ in the user's cache folder.
std::string default_cache_folder();

struct DeviceOptions {
  std::string choice;                                 ///< See choose_device.
  bool profile = false;                               ///< Time every kernel with events.
  std::string cache_folder = default_cache_folder();  ///< For compiled programs; "" keeps none.
  /// Caps on what the device reports, to stand in for a smaller one.
  std::size_t memory_limit = std::numeric_limits<std::size_t>::max();
  std::size_t local_memory_limit = std::numeric_limits<std::size_t>::max();
  std::size_t group_limit = std::numeric_limits<std::size_t>::max();
};

struct KernelTime {
  std::string name;
  std::size_t launches = 0;
  double seconds = 0;
};

struct BuildCounts {
  int compiled = 0;
  int from_cache = 0;
  double seconds = 0;
};

/// The cl_platform_id, cl_device_id, cl_context and compute cl_command_queue, for libraries that take them.
struct NativeHandles {
  void* platform;
  void* device;
  void* context;
  void* queue;
};

struct Runtime;

/// An open device with an in-order compute queue and a transfer queue beside it. Copies share it.
/// One thread at a time drives it.
class Device {
 public:
  explicit Device(const DeviceOptions& options = {});

  const DeviceInfo& info() const;
  NativeHandles native() const;

  /// Compiles a program, or finds it in memory or in the cache folder.
  Program build(const Source& source) const;
  BuildCounts build_counts() const;

  /// Throws a DeviceError that says what to do unless the device can compute in this precision.
  void require(Precision precision) const;
  /// The same unless `bytes` more would fit. `purpose` completes "not enough memory for ...".
  void require_memory(std::size_t bytes, std::string_view purpose) const;
  std::size_t bytes_in_use() const;
  std::size_t peak_bytes() const;

  /// Uninitialised memory, checked against the budget first.
  Memory allocate_bytes(std::size_t bytes, std::string_view purpose) const;
  template <class T>
  Buffer<T> allocate(std::size_t count, std::string_view purpose) const {
    return Buffer<T>(allocate_bytes(count * sizeof(T), purpose));
  }
  RealBuffer allocate_real(std::size_t count, Precision precision, std::string_view purpose) const {
    return {allocate_bytes(count * bytes_per_real(precision), purpose), precision};
  }
  template <class T>
  Buffer<T> upload(const std::vector<T>& values, std::string_view purpose) const {
    Buffer<T> buffer = allocate<T>(values.size(), purpose);
    buffer.write(values);
    return buffer;
  }
  PinnedMemory allocate_pinned(std::size_t bytes) const;

  /// Copies on the transfer queue, which overlap kernels. Each starts once `after` has happened. The host
  /// bytes, best pinned, must stay until the returned event has happened.
  Event start_upload(std::span<const std::byte> from, const Memory& to, std::size_t offset = 0,
                     const Event& after = {}) const;
  Event start_download(const Memory& from, std::span<std::byte> to, std::size_t offset = 0,
                       const Event& after = {}) const;

  /// Happens when all that is now in the compute queue is done.
  Event mark() const;
  /// Holds later work in the compute queue until `event` has happened. The host does not wait.
  void hold_until(const Event& event) const;
  /// Blocks until both queues are empty.
  void finish() const;

  /// Time per kernel, longest first; empty unless profiling.
  std::vector<KernelTime> profile() const;

 private:
  std::shared_ptr<Runtime> runtime_;
};

}  // namespace fieldwalk::compute
