#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "solvers/peaks/finder.hpp"

namespace fieldwalk::peaks {

/// Brings the steps' raw samples to the device ahead of their use. While one chunk is searched, the next
/// crosses the bus and several threads read later ones into pinned memory.
class Feeder {
 public:
  static std::size_t device_bytes(const Design& design);

  Feeder(compute::Device device, const Design& design, io::Array samples);
  Feeder(const Feeder&) = delete;
  Feeder& operator=(const Feeder&) = delete;
  ~Feeder();

  /// The samples of a step, ready for the compute queue. Steps are fetched in order, from any first one, and
  /// the memory lasts until the next call. Throws what reading threw.
  const compute::Memory& fetch(std::int64_t step);

 private:
  struct Slot {
    compute::PinnedMemory memory;
    filters::Range elements;
    int unread_pieces = 0;
    std::exception_ptr fault;
  };
  struct Piece {
    Slot* slot;
    filters::Range elements;
    /// Where the first elements already are: a source that is read in order must not be wound back.
    std::span<const std::byte> known;
  };

  Slot& slot_of(std::int64_t step) { return slots_[step % slots_.size()]; }
  void start_reading(std::int64_t step);
  void start_upload(std::int64_t step);
  void read_pieces(const std::stop_token& stop);

  compute::Device device_;
  const Design& design_;
  io::Array samples_;
  std::int64_t steps_;
  std::vector<Slot> slots_;
  std::array<compute::Memory, 2> buffers_;
  std::array<compute::Event, 2> uploads_;
  std::int64_t next_read_ = -1;
  std::int64_t next_upload_ = -1;

  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::condition_variable is_read_;
  std::deque<Piece> pieces_;
  std::vector<std::jthread> readers_;
};

}  // namespace fieldwalk::peaks
