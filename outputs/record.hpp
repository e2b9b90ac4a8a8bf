#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "outputs/report.hpp"
#include "outputs/state.hpp"
#include "outputs/store.hpp"

namespace fieldwalk::outputs {

constexpr std::int64_t format_version = 1;

/// /checkpoints/0/KIND or /checkpoints/1/KIND, where KIND is "record" or "state".
std::string slot_path(int slot, std::string_view kind);

/// Where one name's bytes lie in a state dataset.
struct StatePiece {
  std::size_t offset = 0;
  std::size_t bytes = 0;
  std::uint64_t hash = 0;
};
using StateIndex = std::map<std::string, StatePiece, std::less<>>;

/// A checkpoint's table of contents. Writing it is what commits the checkpoint: each record goes to the
/// slot that does not hold the one before, as a line of JSON after its own hash.
struct Record {
  std::int64_t generation = 0;
  int slot = 1;  ///< Where this record lies.
  Report report;
  Json notes;
  std::map<std::string, std::size_t> rows;  ///< Of each dataset that grows.
  int state_slot = -1;                      ///< -1 before any state was saved.
  StateIndex state;

  std::string encode() const;
  /// The records of a file that match their hashes, newest first.
  static std::vector<Record> read(hid_t file);
};

StateIndex save_state(StoredRows& slot, const std::function<void(State&)>& visit);
void load_state(const io::Array& slot, const StateIndex& index, const std::function<void(State&)>& visit);
bool state_is_sound(const io::Array& slot, const StateIndex& index);

}  // namespace fieldwalk::outputs
