#include "frameworks/compute/runtime.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace fieldwalk::compute {
namespace {

DeviceInfo describe(const cl::Device& device, int index) {
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  // Simulators claim every type; they run the GPU's kernels.
  const bool is_gpu = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0;
  return {.index = index,
          .name = device.getInfo<CL_DEVICE_NAME>(),
          .platform = platform.getInfo<CL_PLATFORM_NAME>(),
          .driver = device.getInfo<CL_DRIVER_VERSION>(),
          .is_gpu = is_gpu,
          .is_nvidia = device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_nv_") != std::string::npos,
          .has_float64 = device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() != 0,
          .memory_bytes = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(),
          .largest_buffer_bytes = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
          .local_memory_bytes = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>(),
          .largest_group = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
          .compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
          .vector_bytes = device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>() * sizeof(float)};
}

}  // namespace

std::vector<cl::Device> all_devices() {
  std::vector<cl::Platform> platforms;
  cl_uint platform_count = 0;
  // With no driver installed the loader reports an error instead of an empty list.
  if (clGetPlatformIDs(0, nullptr, &platform_count) == CL_SUCCESS && platform_count > 0) {
    cl::Platform::get(&platforms);
  }
  std::vector<cl::Device> devices;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> found;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &found);
    devices.insert(devices.end(), found.begin(), found.end());
  }
  if (devices.empty()) {
    throw DeviceError(
        "no OpenCL device was found. Install your GPU's OpenCL driver, or PoCL to run on the CPU "
        "(on Debian and Ubuntu: apt install pocl-opencl-icd)");
  }
  return devices;
}

std::vector<DeviceInfo> list_devices() {
  return guarded("listing the devices", [] {
    std::vector<DeviceInfo> infos;
    for (const cl::Device& device : all_devices())
      infos.push_back(describe(device, static_cast<int>(infos.size())));
    return infos;
  });
}

void throw_device_error(const cl::Error& error, std::string_view subject) {
  // Drivers allocate lazily, so memory held by other programs shows up at first use.
  const bool is_memory =
      error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE || error.err() == CL_OUT_OF_HOST_MEMORY;
  throw DeviceError(fmt::format(
      "the device failed in {} ({} gave OpenCL error {}){}", subject, error.what(), error.err(),
      is_memory ? ": it is out of memory. Stop other programs that use it, make the problem smaller, or "
                  "choose another device with --device"
                : ""));
}

Runtime::~Runtime() {
  // A driver's threads must not outlive the process's libraries.
  for (cl_command_queue queue : {compute_queue(), transfer_queue()}) {
    if (queue != nullptr) clFinish(queue);
  }
}

void Profiler::record(const std::string& name, const cl::Event& event) {
  constexpr std::size_t most_pending = 4096;
  KernelTime& total = totals_.try_emplace(name, KernelTime{name}).first->second;
  pending_.emplace_back(&total, event);
  collect_until(most_pending);
}

void Profiler::collect_until(std::size_t pending) {
  for (; pending_.size() > pending; pending_.pop_front()) {
    const auto& [total, event] = pending_.front();
    event.wait();
    const cl_ulong nanoseconds = event.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                 event.getProfilingInfo<CL_PROFILING_COMMAND_START>();
    total->launches += 1;
    total->seconds += 1e-9 * static_cast<double>(nanoseconds);
  }
}

std::vector<KernelTime> Profiler::totals() {
  collect_until(0);
  std::vector<KernelTime> times;
  times.reserve(totals_.size());
  for (const auto& [name, total] : totals_) times.push_back(total);
  std::ranges::sort(times, std::greater(), &KernelTime::seconds);
  return times;
}

}  // namespace fieldwalk::compute
