#pragma once

#include <cstddef>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "frameworks/support/precision.hpp"

namespace fieldwalk::compute {

/// The device is missing, too small or has failed. The message says what to do.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct DeviceInfo {
  int index = 0;  ///< Position among the devices of all platforms.
  std::string name;
  std::string platform;
  std::string driver;
  bool is_gpu = false;
  bool is_nvidia = false;
  bool has_float64 = false;
  std::size_t memory_bytes = 0;
  std::size_t largest_buffer_bytes = 0;
  std::size_t local_memory_bytes = 0;
  std::size_t largest_group = 0;
  std::size_t compute_units = 0;
  std::size_t vector_bytes = 0;

  /// Values per `lane` that suit the device: one on a GPU, a vector register's worth on a CPU.
  int lanes(Precision precision) const;
  /// What `wide` means in a kernel.
  Precision wide_precision() const { return has_float64 ? Precision::Double : Precision::Single; }
};

/// The devices of all platforms. Throws DeviceError when there is none.
std::vector<DeviceInfo> list_devices();

/// The device that `choice` means: "" (the best GPU, else the CPU), "cpu", "gpu", an index, or part of a
/// name.
DeviceInfo choose_device(std::span<const DeviceInfo> devices, std::string_view choice);

}  // namespace fieldwalk::compute
