#include "frameworks/compute/device_info.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <tuple>

#include "frameworks/support/error.hpp"

namespace fieldwalk::compute {
namespace {

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

bool matches(const DeviceInfo& device, const std::string& choice) {
  if (choice.empty()) return true;
  if (choice == "cpu" || choice == "gpu") return device.is_gpu == (choice == "gpu");
  if (choice.find_first_not_of("0123456789") == std::string::npos)
    return choice == std::to_string(device.index);
  return lower_case(device.name).find(choice) != std::string::npos;
}

auto merit(const DeviceInfo& device) {
  return std::tuple(device.is_gpu, device.has_float64, device.compute_units, device.memory_bytes);
}

}  // namespace

int DeviceInfo::lanes(Precision precision) const {
  return is_gpu ? 1
                : static_cast<int>(std::clamp<std::size_t>(vector_bytes / bytes_per_real(precision), 1, 16));
}

DeviceInfo choose_device(std::span<const DeviceInfo> devices, std::string_view choice) {
  const DeviceInfo* best = nullptr;
  std::string listing;
  for (const DeviceInfo& device : devices) {
    listing += fmt::format("\n  {}: {} ({})", device.index, device.name, device.is_gpu ? "gpu" : "cpu");
    if (matches(device, lower_case(choice)) && (best == nullptr || merit(device) > merit(*best)))
      best = &device;
  }
  if (best == nullptr)
    throw InputError(fmt::format("no device matches '{}'; the devices are:{}", choice, listing));
  return *best;
}

}  // namespace fieldwalk::compute
