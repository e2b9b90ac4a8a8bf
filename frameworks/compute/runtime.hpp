#pragma once

// The OpenCL objects behind the handles of this folder. Only its own sources include this file.

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <atomic>
#include <deque>
#include <map>

#include "frameworks/compute/device.hpp"

namespace fieldwalk::compute {

/// Sums the time of kernels by name, holding only the events still in flight.
class Profiler {
 public:
  void record(const std::string& name, const cl::Event& event);
  std::vector<KernelTime> totals();

 private:
  void collect_until(std::size_t pending);
  std::deque<std::pair<KernelTime*, cl::Event>> pending_;
  std::map<std::string, KernelTime> totals_;
};

struct Runtime {
  Runtime() = default;
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  DeviceOptions options;
  DeviceInfo info;
  cl::Device device;
  cl::Context context;
  cl::CommandQueue compute_queue;
  cl::CommandQueue transfer_queue;
  std::atomic<std::size_t> bytes_in_use = 0;
  std::size_t peak_bytes = 0;
  std::map<std::string, cl::Program> programs;
  BuildCounts build_counts;
  Profiler profiler;
};

struct Memory::Allocation {
  Allocation(std::shared_ptr<Runtime> owner, std::size_t size);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() { runtime->bytes_in_use -= bytes; }

  std::shared_ptr<Runtime> runtime;
  std::size_t bytes;
  cl::Buffer buffer;
};

struct Event::Handle {
  cl::Event event;
};

struct Program::Handle {
  std::shared_ptr<Runtime> runtime;
  Precision precision;
  std::string text;
  cl::Program program;
};

struct Kernel::Handle {
  std::shared_ptr<Runtime> runtime;
  Precision precision;
  std::string name;
  cl::Kernel kernel;
};

/// The devices of all platforms, in the order of list_devices().
std::vector<cl::Device> all_devices();

[[noreturn]] void throw_device_error(const cl::Error& error, std::string_view subject);

/// Calls `action`, turning OpenCL's errors into DeviceError.
template <class Action>
auto guarded(std::string_view subject, Action action) {
  try {
    return action();
  } catch (const cl::Error& error) {
    throw_device_error(error, subject);
  }
}

}  // namespace fieldwalk::compute
