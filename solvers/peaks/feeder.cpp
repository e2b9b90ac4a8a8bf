#include "solvers/peaks/feeder.hpp"

#include <algorithm>

namespace fieldwalk::peaks {
namespace {

constexpr std::int64_t piece_bytes = std::int64_t{1} << 19;
constexpr std::int64_t most_slots = 6;

/// On a large machine two cores are left to the threads that drive the device and write the result.
unsigned reader_count() {
  const unsigned cores = std::max(std::thread::hardware_concurrency(), 1U);
  return cores < 8 ? cores : std::min(cores - 2, 24U);
}

std::size_t chunk_bytes(const Design& design) {
  return design.layout.room(0).input.size() * size_of(design.trace.type);
}

}  // namespace

std::size_t Feeder::device_bytes(const Design& design) {
  return std::min<std::int64_t>(2, Finder::step_count(design)) * chunk_bytes(design);
}

Feeder::Feeder(compute::Device device, const Design& design, io::Array samples)
    : device_(std::move(device)),
      design_(design),
      samples_(std::move(samples)),
      steps_(Finder::step_count(design)),
      slots_(std::min(steps_, most_slots)) {
  for (Slot& slot : slots_) slot.memory = device_.allocate_pinned(chunk_bytes(design));
  for (std::int64_t index = 0; index < std::min<std::int64_t>(2, steps_); ++index) {
    buffers_[index] = device_.allocate_bytes(chunk_bytes(design), "the trace");
  }
  const bool is_parallel = samples_.access() == io::Array::Access::Parallel;
  const unsigned threads = is_parallel ? reader_count() : 1;
  for (unsigned count = 0; count < threads; ++count) {
    readers_.emplace_back([this](const std::stop_token& stop) { read_pieces(stop); });
  }
}

Feeder::~Feeder() {
  readers_.clear();
  try {
    device_.finish();  // An upload may still be reading a slot.
  } catch (const compute::DeviceError&) {
    return;
  }
}

void Feeder::start_reading(std::int64_t step) {
  const filters::Chunk chunk = Finder::step(design_, step).chunk;
  const std::int64_t item = size_of(samples_.type());
  const std::int64_t first = chunk.first_record * design_.trace.samples + chunk.raw().first;
  const std::int64_t last = first + chunk.records * chunk.raw().size();
  const Slot& previous = slot_of(step + slots_.size() - 1);
  const bool is_parallel = samples_.access() == io::Array::Access::Parallel;
  std::span<const std::byte> known;
  if (!is_parallel && previous.elements.first <= first && first < previous.elements.last) {
    known = previous.memory.bytes().subspan((first - previous.elements.first) * item,
                                            (std::min(previous.elements.last, last) - first) * item);
  }

  Slot& slot = slot_of(step);
  const std::int64_t granule = samples_.granule();
  const std::int64_t length = is_parallel ? (piece_bytes / item + granule - 1) / granule * granule : last;
  const std::scoped_lock lock(mutex_);
  slot.elements = {first, last};
  for (std::int64_t from = first - first % length; from < last; from += length, ++slot.unread_pieces) {
    pieces_.push_back({&slot, {std::max(from, first), std::min(from + length, last)}, known});
  }
  has_work_.notify_all();
}

void Feeder::read_pieces(const std::stop_token& stop) {
  const std::size_t item = size_of(samples_.type());
  std::unique_lock lock(mutex_);
  while (has_work_.wait(lock, stop, [&] { return !pieces_.empty(); }) && !stop.stop_requested()) {
    const auto [slot, elements, known] = pieces_.front();
    pieces_.pop_front();
    const auto bytes =
        slot->memory.bytes().subspan((elements.first - slot->elements.first) * item, elements.size() * item);
    lock.unlock();
    std::exception_ptr fault;
    try {
      std::ranges::copy(known, bytes.begin());
      samples_.read_bytes(elements.first + known.size() / item, bytes.subspan(known.size()));
    } catch (...) {
      fault = std::current_exception();
    }
    lock.lock();
    if (!slot->fault) slot->fault = fault;
    if (--slot->unread_pieces == 0) is_read_.notify_one();
  }
}

void Feeder::start_upload(std::int64_t step) {
  const Slot& slot = slot_of(step);
  std::unique_lock lock(mutex_);
  is_read_.wait(lock, [&] { return slot.unread_pieces == 0; });
  if (slot.fault) std::rethrow_exception(slot.fault);
  lock.unlock();
  uploads_[step % 2] = device_.start_upload(
      slot.memory.bytes().first(slot.elements.size() * size_of(samples_.type())), buffers_[step % 2]);
}

const compute::Memory& Feeder::fetch(std::int64_t step) {
  if (next_read_ < 0) next_read_ = next_upload_ = step;
  while (next_read_ < std::min<std::int64_t>(step + slots_.size(), steps_)) start_reading(next_read_++);
  while (next_upload_ < std::min(step + 2, steps_)) start_upload(next_upload_++);
  uploads_[step % 2].wait();  // Sooner than a wait between the queues.
  return buffers_[step % 2];
}

}  // namespace fieldwalk::peaks
