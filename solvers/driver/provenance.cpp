#include "solvers/driver/provenance.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <algorithm>

#include "frameworks/io/binary_file.hpp"

namespace fieldwalk::driver {

using outputs::Json;

namespace {

constexpr std::size_t largest_deck = std::size_t{16} << 20;
constexpr std::size_t largest_hashed_whole = std::size_t{256} << 20;

/// Reading a large trace once more would double a run's time, so such a file is known by its size, its time
/// of change, and a hash of evenly spaced blocks.
Json fingerprint(const std::filesystem::path& path) {
  constexpr std::size_t block_bytes = 65536;
  constexpr std::size_t sampled_blocks = 256;
  const io::BinaryFile file(path);
  const bool sampled = file.size() > largest_hashed_whole;
  const std::size_t stride = sampled ? (file.size() - block_bytes) / (sampled_blocks - 1) : block_bytes;
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> hash(XXH3_createState(), XXH3_freeState);
  XXH3_64bits_reset(hash.get());
  std::vector<std::byte> memory(block_bytes);
  for (std::size_t offset = 0; offset < file.size(); offset += stride) {
    const std::span block(memory.data(), std::min(block_bytes, file.size() - offset));
    file.read(offset, block);
    XXH3_64bits_update(hash.get(), block.data(), block.size());
  }
  Json print;
  print["bytes"] = file.size();
  print[sampled ? "xxh3_of_samples" : "xxh3"] = fmt::format("{:016x}", XXH3_64bits_digest(hash.get()));
  if (struct stat status{}; sampled && stat(path.c_str(), &status) == 0) print["modified"] = status.st_mtime;
  return print;
}

void require_unchanged(const std::filesystem::path& path, const Json& recorded) {
  const Location where{path.lexically_normal().string()};
  if (!std::filesystem::exists(path)) throw InputError(where, "the run needs this file, which is gone");
  const Json now = fingerprint(path);
  for (const std::string& key : now.keys()) {
    if (now[key].dump() == recorded[key].dump()) continue;
    throw InputError(where,
                     key != "modified"
                         ? "this file has changed since the run began; restore it, or run the deck anew"
                         : fmt::format("this file was written to since the run began; if it is only a "
                                       "copy, restore its time with `touch -d @{}`",
                                       recorded[key].integer()));
  }
}

std::int64_t hash_of(const std::string& text) {
  return static_cast<std::int64_t>(XXH3_64bits(text.data(), text.size()));
}

/// HDF5 checksums attributes but not datasets, and a changed digit in a deck would go unnoticed.
void write_checked(outputs::ResultFile& result, const std::string& path, const std::string& text) {
  result.text(path, text);
  result.attribute(path, "xxh3", hash_of(text));
}

std::filesystem::path folder_of(const std::filesystem::path& file) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(file).parent_path());
}

}  // namespace

DeckSource DeckSource::load(const std::filesystem::path& path, std::vector<std::string> assignments) {
  const io::BinaryFile file(path);
  if (file.size() > largest_deck) {
    throw InputError({path.string()}, "a deck may have 16 MiB at most; put large data in a file of its own");
  }
  DeckSource source{path.string(), file.read_all(), path.parent_path(), std::move(assignments)};
  if (source.text.starts_with("\x89HDF")) {
    throw InputError({path.string()},
                     "this is an HDF5 file, not a deck; `resume` and `analyze` take results");
  }
  return source;
}

inputs::Value DeckSource::tree() const {
  inputs::Value tree = inputs::parse_toml(text, name);
  for (const std::string& assignment : assignments) inputs::assign(tree, assignment);
  return tree;
}

DeckSource DeckSource::recall(const outputs::ResultReader& result, const std::filesystem::path& result_path) {
  const auto read_checked = [&](const std::string& path) {
    std::string text = result.text(path);
    if (hash_of(text) == result.integer_attribute(path, "xxh3")) return text;
    throw InputError({result_path.string()},
                     "this result is damaged: " + path + " does not match its checksum");
  };
  const Json origin = Json::parse(read_checked("/inputs/origin"));
  const Json files = Json::parse(read_checked("/inputs/files"));
  DeckSource source{.name = origin["name"].text(), .text = read_checked("/inputs/deck")};
  for (const Json& assignment : origin["set"].items()) source.assignments.push_back(assignment.text());
  source.assignments.push_back(fmt::format("seed={}", result.integer_attribute("/", "seed")));

  // Either the result has moved together with its inputs, or they have stayed behind.
  const auto has_files = [&](const std::filesystem::path& folder) {
    return std::all_of(files.keys().begin(), files.keys().end(),
                       [&](const std::string& name) { return std::filesystem::exists(folder / name); });
  };
  source.folder = (folder_of(result_path) / origin["folder_from_result"].text()).lexically_normal();
  if (!has_files(source.folder)) source.folder = origin["folder"].text();
  for (const std::string& name : files.keys()) require_unchanged(source.folder / name, files[name]);
  return source;
}

void record_inputs(outputs::ResultFile& result, const std::filesystem::path& result_path,
                   const DeckSource& source, const inputs::Deck& deck) {
  constexpr std::size_t room_for_extensions = 4096;
  result.text("/deck", deck.resolved(), room_for_extensions);
  write_checked(result, "/inputs/deck", source.text);

  const std::filesystem::path folder = folder_of(source.folder / "deck");
  Json origin;
  origin["name"] = source.name;
  origin["set"] = source.assignments;
  origin["folder"] = folder.string();
  if (!result_path.empty()) {
    origin["folder_from_result"] = folder.lexically_relative(folder_of(result_path)).string();
  }
  write_checked(result, "/inputs/origin", origin.dump(true));

  Json files = Json::object();
  for (const std::string& name : deck.files()) files[name] = fingerprint(source.folder / name);
  write_checked(result, "/inputs/files", files.dump(true));

  for (std::size_t index = 0; index < deck.sources().size(); ++index) {
    const std::string path = index == 0 ? "/inputs/source" : fmt::format("/inputs/source_{}", index);
    result.text(path, deck.sources()[index].text);
    result.attribute(path, "name", deck.sources()[index].name);
  }
}

}  // namespace fieldwalk::driver
