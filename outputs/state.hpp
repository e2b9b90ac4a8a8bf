#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <span>
#include <string_view>
#include <type_traits>

namespace fieldwalk::outputs {

/// A solver's named state on its way to or from a checkpoint. One function serves both directions, so the
/// two cannot drift apart:
///
///   void state(State& state) override {
///     state.value("step", step_);
///     state.list("history", history_);
///     state.buffer("u", u_);
///     if (state.restoring()) rebuild_what_follows_from_them();
///   }
///
/// Names, sizes and their number may change from one checkpoint to the next.
class State {
 public:
  /// Fills `block` with the bytes from `offset` on when saving, and takes them from it when restoring.
  using Transfer = std::function<void(std::size_t offset, std::span<std::byte> block)>;

  virtual ~State() = default;
  virtual bool restoring() const = 0;
  /// The bytes saved under a name. Only when restoring.
  virtual std::size_t saved_bytes(std::string_view name) const = 0;
  /// State of any size, in blocks of a few megabytes whose offsets are multiples of 4096. Restoring throws
  /// unless exactly `bytes` were saved.
  virtual void blocks(std::string_view name, std::size_t bytes, const Transfer& transfer) = 0;

  void bytes(std::string_view name, std::span<std::byte> memory) {
    blocks(name, memory.size(), [&](std::size_t offset, std::span<std::byte> block) {
      std::byte* place = memory.data() + offset;
      std::memcpy(restoring() ? place : block.data(), restoring() ? block.data() : place, block.size());
    });
  }
  /// A number, an enum, or a struct of them.
  template <class T>
  requires std::is_trivially_copyable_v<T>
  void value(std::string_view name, T& value) { bytes(name, std::as_writable_bytes(std::span(&value, 1))); }
  /// A std::vector of such values, or a std::string. Restoring sets its length.
  template <class List>
  requires std::is_trivially_copyable_v<typename List::value_type>
  void list(std::string_view name, List& values) {
    if (restoring()) values.resize(saved_bytes(name) / sizeof(typename List::value_type));
    bytes(name, std::as_writable_bytes(std::span(values)));
  }
  /// The whole of a device buffer, which has its size already.
  template <class Buffer>
  void buffer(std::string_view name, const Buffer& memory) {
    blocks(name, memory.bytes(), [&](std::size_t offset, std::span<std::byte> block) {
      restoring() ? memory.write_bytes(block, offset) : memory.read_bytes(block, offset);
    });
  }
};

}  // namespace fieldwalk::outputs
