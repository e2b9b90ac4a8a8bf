#include "frameworks/compute/device.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "frameworks/compute/runtime.hpp"
#include "frameworks/support/bytes.hpp"

namespace fieldwalk::compute {
namespace {

std::vector<cl::Event> wait_list(const std::shared_ptr<Event::Handle>& handle) {
  return handle ? std::vector{handle->event} : std::vector<cl::Event>();
}

/// Calls `enqueue` with an event to fill in, and sends the queue on its way so that others can wait for it.
template <class Enqueue>
std::shared_ptr<Event::Handle> submit(const cl::CommandQueue& queue, Enqueue enqueue) {
  return guarded("a transfer", [&] {
    auto handle = std::make_shared<Event::Handle>();
    enqueue(&handle->event);
    queue.flush();
    return handle;
  });
}

}  // namespace

Device::Device(const DeviceOptions& options) : runtime_(std::make_shared<Runtime>()) {
  Runtime& runtime = *runtime_;
  runtime.options = options;
  DeviceInfo& info = runtime.info = choose_device(list_devices(), options.choice);
  info.memory_bytes = std::min(info.memory_bytes, options.memory_limit);
  info.local_memory_bytes = std::min(info.local_memory_bytes, options.local_memory_limit);
  info.largest_group = std::min(info.largest_group, options.group_limit);
  guarded("starting up", [&] {
    runtime.device = all_devices().at(info.index);
    runtime.context = cl::Context(runtime.device);
    runtime.compute_queue =
        cl::CommandQueue(runtime.context, runtime.device, options.profile ? CL_QUEUE_PROFILING_ENABLE : 0);
    runtime.transfer_queue = cl::CommandQueue(runtime.context, runtime.device);
  });
}

const DeviceInfo& Device::info() const { return runtime_->info; }
BuildCounts Device::build_counts() const { return runtime_->build_counts; }
std::size_t Device::bytes_in_use() const { return runtime_->bytes_in_use; }
std::size_t Device::peak_bytes() const { return runtime_->peak_bytes; }

NativeHandles Device::native() const {
  return {runtime_->device.getInfo<CL_DEVICE_PLATFORM>(), runtime_->device(), runtime_->context(),
          runtime_->compute_queue()};
}

void Device::require(Precision precision) const {
  if (precision == Precision::Single || info().has_float64) return;
  throw DeviceError(fmt::format(
      "{} has no float64. Set precision = \"single\" in the deck, or choose another device with --device",
      info().name));
}

void Device::require_memory(std::size_t bytes, std::string_view purpose) const {
  const std::size_t free_bytes = info().memory_bytes - bytes_in_use();
  if (bytes <= free_bytes) return;
  throw DeviceError(fmt::format(
      "not enough memory on {} for {}: {} is needed and {} is free. Make the problem smaller, set "
      "precision = \"single\", or choose another device with --device",
      info().name, purpose, format_bytes(bytes), format_bytes(free_bytes)));
}

Memory Device::allocate_bytes(std::size_t bytes, std::string_view purpose) const {
  require_memory(bytes, purpose);
  if (bytes > info().largest_buffer_bytes) {
    throw DeviceError(fmt::format(
        "{} cannot hold {}: {} is needed in one piece and its limit is {}. Make the problem smaller, or "
        "choose another device with --device",
        info().name, purpose, format_bytes(bytes), format_bytes(info().largest_buffer_bytes)));
  }
  Memory memory;
  if (bytes == 0) return memory;
  memory.allocation_ =
      guarded(purpose, [&] { return std::make_shared<Memory::Allocation>(runtime_, bytes); });
  memory.bytes_ = bytes;
  runtime_->peak_bytes = std::max(runtime_->peak_bytes, bytes_in_use());
  return memory;
}

PinnedMemory Device::allocate_pinned(std::size_t bytes) const {
  PinnedMemory pinned;
  if (bytes == 0) return pinned;
  guarded("pinning host memory", [&] {
    const auto buffer =
        std::make_shared<cl::Buffer>(runtime_->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes);
    void* start =
        runtime_->transfer_queue.enqueueMapBuffer(*buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes);
    pinned.bytes_ = {static_cast<std::byte*>(start), bytes};
    pinned.mapping_ = std::shared_ptr<void>(start, [runtime = runtime_, buffer](void* mapped) {
      clEnqueueUnmapMemObject(runtime->transfer_queue(), (*buffer)(), mapped, 0, nullptr, nullptr);
      clFinish(runtime->transfer_queue());
    });
  });
  return pinned;
}

Event Device::start_upload(std::span<const std::byte> from, const Memory& to, std::size_t offset,
                           const Event& after) const {
  if (from.empty()) return after;
  const cl::CommandQueue& queue = runtime_->transfer_queue;
  const auto waits = wait_list(after.handle_);
  Event done;
  done.handle_ = submit(queue, [&](cl::Event* event) {
    queue.enqueueWriteBuffer(to.allocation_->buffer, CL_FALSE, offset, from.size(), from.data(), &waits,
                             event);
  });
  return done;
}

Event Device::start_download(const Memory& from, std::span<std::byte> to, std::size_t offset,
                             const Event& after) const {
  if (to.empty()) return after;
  const cl::CommandQueue& queue = runtime_->transfer_queue;
  const auto waits = wait_list(after.handle_);
  Event done;
  done.handle_ = submit(queue, [&](cl::Event* event) {
    queue.enqueueReadBuffer(from.allocation_->buffer, CL_FALSE, offset, to.size(), to.data(), &waits, event);
  });
  return done;
}

Event Device::mark() const {
  const cl::CommandQueue& queue = runtime_->compute_queue;
  Event reached;
  reached.handle_ = submit(queue, [&](cl::Event* event) { queue.enqueueMarkerWithWaitList(nullptr, event); });
  return reached;
}

void Device::hold_until(const Event& event) const {
  const auto waits = wait_list(event.handle_);
  if (waits.empty()) return;
  guarded("a transfer", [&] { runtime_->compute_queue.enqueueBarrierWithWaitList(&waits); });
}

void Device::finish() const {
  guarded("queued work", [&] {
    runtime_->compute_queue.finish();
    runtime_->transfer_queue.finish();
  });
}

std::vector<KernelTime> Device::profile() const {
  return guarded("profiling", [&] { return runtime_->profiler.totals(); });
}

}  // namespace fieldwalk::compute
