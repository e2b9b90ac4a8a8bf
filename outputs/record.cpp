#include "outputs/record.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <optional>

#include "frameworks/support/error.hpp"

namespace fieldwalk::outputs {
namespace {

constexpr std::size_t state_block_bytes = std::size_t{8} << 20;

std::string hash_prefix(std::string_view text) {
  return fmt::format("{:016x} ", XXH3_64bits(text.data(), text.size()));
}

Report decode_report(const Json& json) {
  Report report{.solver = json["solver"].text()};
  for (const Status status : {Status::Complete, Status::Unconverged, Status::Interrupted, Status::Failed}) {
    if (name_of(status) == json["status"].text()) report.status = status;
  }
  report.summary.values = json["summary"];
  report.summary.text = json["text"].text();
  for (const Json& warning : json["warnings"].items()) report.summary.warnings.push_back(warning.text());
  const Json& seconds = json["seconds"];
  report.seconds = {seconds["compile"].number(), seconds["solve"].number(), seconds["total"].number()};
  return report;
}

std::optional<Record> decode(std::string_view line, int slot) {
  constexpr std::size_t prefix_size = 17;
  line = line.substr(0, line.find('\n'));
  if (line.size() < prefix_size || !line.starts_with(hash_prefix(line.substr(prefix_size)))) return {};
  const Json json = Json::parse(line.substr(prefix_size));
  Record record{.generation = json["generation"].integer(),
                .slot = slot,
                .report = decode_report(json),
                .notes = json["notes"],
                .state_slot = static_cast<int>(json["state_slot"].integer())};
  for (const std::string& path : json["rows"].keys()) record.rows[path] = json["rows"][path].integer();
  for (const Json& piece : json["state"].items()) {
    record.state[piece["name"].text()] = {static_cast<std::size_t>(piece["offset"].integer()),
                                          static_cast<std::size_t>(piece["bytes"].integer()),
                                          static_cast<std::uint64_t>(piece["hash"].integer())};
  }
  return record;
}

/// Passes `bytes` through one block of memory and returns their hash, each block's being the next's seed.
std::uint64_t in_blocks(std::size_t bytes, const State::Transfer& fill) {
  std::vector<std::byte> memory(std::min(bytes, state_block_bytes));
  std::uint64_t hash = 0;
  for (std::size_t offset = 0; offset < bytes; offset += memory.size()) {
    const std::span block(memory.data(), std::min(memory.size(), bytes - offset));
    fill(offset, block);
    hash = XXH3_64bits_withSeed(block.data(), block.size(), hash);
  }
  return hash;
}

struct StateSaver final : State {
  explicit StateSaver(StoredRows& rows) : slot(rows) {}

  bool restoring() const override { return false; }
  std::size_t saved_bytes(std::string_view /*name*/) const override { return 0; }
  void blocks(std::string_view name, std::size_t bytes, const Transfer& transfer) override {
    const std::uint64_t hash = in_blocks(bytes, [&](std::size_t offset, std::span<std::byte> block) {
      transfer(offset, block);
      slot.write(end + offset, io::Type::UInt8, block.data(), block.size());
    });
    if (!index.emplace(name, StatePiece{end, bytes, hash}).second) {
      throw std::logic_error(fmt::format("state '{}' is saved twice", name));
    }
    end += bytes;
  }

  StoredRows& slot;
  StateIndex index;
  std::size_t end = 0;
};

struct StateLoader final : State {
  StateLoader(const io::Array& bytes, const StateIndex& pieces) : slot(bytes), index(pieces) {}

  const StatePiece& piece(std::string_view name) const {
    const auto found = index.find(name);
    if (found == index.end()) throw InputError(fmt::format("the checkpoint has no state '{}'", name));
    return found->second;
  }
  bool restoring() const override { return true; }
  std::size_t saved_bytes(std::string_view name) const override { return piece(name).bytes; }
  void blocks(std::string_view name, std::size_t bytes, const Transfer& transfer) override {
    const StatePiece& saved = piece(name);
    if (saved.bytes != bytes) {
      throw InputError(fmt::format(
          "the checkpoint's '{}' has {} bytes where this run needs {}; resume on the kind of device and "
          "with the version that began the run",
          name, saved.bytes, bytes));
    }
    in_blocks(bytes, [&](std::size_t offset, std::span<std::byte> block) {
      slot.read_bytes(saved.offset + offset, block);
      transfer(offset, block);
    });
  }

  const io::Array& slot;
  const StateIndex& index;
};

}  // namespace

std::string slot_path(int slot, std::string_view kind) {
  return fmt::format("/checkpoints/{}/{}", slot, kind);
}

std::string Record::encode() const {
  Json json =
      Report{report.solver, report.status, {.warnings = report.summary.warnings}, report.seconds}.json();
  json["summary"] = report.summary.values;
  json["text"] = report.summary.text;
  json["generation"] = generation;
  json["notes"] = notes;
  for (const auto& [path, count] : rows) json["rows"][path] = count;
  json["state_slot"] = state_slot;
  for (const auto& [name, piece] : state) {
    Json entry;
    entry["name"] = name;
    entry["offset"] = piece.offset;
    entry["bytes"] = piece.bytes;
    entry["hash"] = piece.hash;
    json["state"].push_back(std::move(entry));
  }
  const std::string line = json.dump();
  return hash_prefix(line) + line + '\n';
}

std::vector<Record> Record::read(hid_t file) {
  std::vector<Record> records;
  for (const int slot : {0, 1}) {
    const io::Array bytes = io::hdf5::open_array(file, slot_path(slot, "record"));
    std::string line(bytes.size(), '\0');
    if (!line.empty()) bytes.read_bytes(0, std::as_writable_bytes(std::span(line)));
    if (std::optional<Record> record = decode(line, slot)) records.push_back(std::move(*record));
  }
  if (records.size() == 2 && records[0].generation < records[1].generation) std::swap(records[0], records[1]);
  return records;
}

StateIndex save_state(StoredRows& slot, const std::function<void(State&)>& visit) {
  StateSaver saver(slot);
  visit(saver);
  return std::move(saver.index);
}

void load_state(const io::Array& slot, const StateIndex& index, const std::function<void(State&)>& visit) {
  StateLoader loader(slot, index);
  visit(loader);
}

bool state_is_sound(const io::Array& slot, const StateIndex& index) {
  return std::all_of(index.begin(), index.end(), [&](const auto& entry) {
    const StatePiece& piece = entry.second;
    const auto read = [&](std::size_t offset, std::span<std::byte> block) {
      slot.read_bytes(piece.offset + offset, block);
    };
    return piece.offset + piece.bytes <= slot.size() && in_blocks(piece.bytes, read) == piece.hash;
  });
}

}  // namespace fieldwalk::outputs
