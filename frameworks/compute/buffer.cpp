#include "frameworks/compute/buffer.hpp"

#include <algorithm>

#include "frameworks/compute/runtime.hpp"

namespace fieldwalk::compute {

Memory::Allocation::Allocation(std::shared_ptr<Runtime> owner, std::size_t size)
    : runtime(std::move(owner)), bytes(size), buffer(runtime->context, CL_MEM_READ_WRITE, size) {
  runtime->bytes_in_use += bytes;
}

void* Memory::native() const { return allocation_ ? allocation_->buffer() : nullptr; }

void Memory::write_bytes(std::span<const std::byte> from, std::size_t offset) const {
  if (from.empty()) return;
  guarded("a write to its memory", [&] {
    allocation_->runtime->compute_queue.enqueueWriteBuffer(allocation_->buffer, CL_TRUE, offset, from.size(),
                                                           from.data());
  });
}

void Memory::read_bytes(std::span<std::byte> into, std::size_t offset) const {
  if (into.empty()) return;
  guarded("queued work or a read of its results", [&] {
    allocation_->runtime->compute_queue.enqueueReadBuffer(allocation_->buffer, CL_TRUE, offset, into.size(),
                                                          into.data());
  });
}

void Memory::copy_bytes(const Memory& source, std::size_t count, std::size_t source_offset,
                        std::size_t offset) const {
  if (count == 0) return;
  guarded("a copy", [&] {
    allocation_->runtime->compute_queue.enqueueCopyBuffer(source.allocation_->buffer, allocation_->buffer,
                                                          source_offset, offset, count);
  });
}

void Memory::fill_pattern(std::span<const std::byte> pattern) const {
  if (bytes_ == 0) return;
  guarded("a fill", [&] {
    // CLHPP takes patterns only by static type.
    const cl_int status = clEnqueueFillBuffer(allocation_->runtime->compute_queue(), allocation_->buffer(),
                                              pattern.data(), pattern.size(), 0, bytes_, 0, nullptr, nullptr);
    if (status != CL_SUCCESS) throw cl::Error(status, "clEnqueueFillBuffer");
  });
}

void Memory::zero() const {
  // Wide patterns fill faster; the width must be a power of two that divides the size.
  const std::array<std::byte, 8> zeros{};
  fill_pattern(std::span(zeros).first(std::min(zeros.size(), bytes_ & -bytes_)));
}

void RealBuffer::write(std::span<const double> from, std::size_t first) const {
  if (precision_ == Precision::Double) return Buffer<double>(*this).write(from, first);
  Buffer<float>(*this).write(std::vector<float>(from.begin(), from.end()), first);
}

void RealBuffer::read(std::span<double> into, std::size_t first) const {
  if (precision_ == Precision::Double) return Buffer<double>(*this).read(into, first);
  std::vector<float> stored(into.size());
  Buffer<float>(*this).read(stored, first);
  std::ranges::copy(stored, into.begin());
}

std::vector<double> RealBuffer::read() const {
  std::vector<double> values(size());
  read(values);
  return values;
}

void RealBuffer::fill(double value) const {
  if (precision_ == Precision::Double) return Buffer<double>(*this).fill(value);
  Buffer<float>(*this).fill(static_cast<float>(value));
}

void Event::wait() const {
  if (handle_) guarded("queued work", [&] { handle_->event.wait(); });
}

bool Event::has_happened() const {
  return !handle_ || guarded("queued work", [&] {
    return handle_->event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() <= CL_COMPLETE;
  });
}

}  // namespace fieldwalk::compute
