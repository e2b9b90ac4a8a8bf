#include "frameworks/compute/binary_cache.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>

#include "frameworks/compute/device.hpp"

namespace fieldwalk::compute {

std::string default_cache_folder() {
  if (const char* chosen = std::getenv("FIELDWALK_CACHE")) return chosen;
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache != nullptr && *cache != 0) {
    return std::string(cache) + "/fieldwalk";
  }
  const char* home = std::getenv("HOME");
  return home != nullptr ? std::string(home) + "/.cache/fieldwalk" : "";
}

CacheEntry::CacheEntry(std::string folder, std::string_view key) : folder_(std::move(folder)) {
  const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
  path_ = fmt::format("{}/{:016x}{:016x}.bin", folder_, hash.high64, hash.low64);
}

std::optional<std::vector<unsigned char>> CacheEntry::load() const {
  XXH64_hash_t checksum = 0;
  std::ifstream file(path_, std::ios::binary | std::ios::ate);
  const std::streamoff size = file.tellg();
  if (size <= std::streamoff{sizeof(checksum)}) return {};
  std::vector<unsigned char> binary(size - sizeof(checksum));
  file.seekg(0);
  file.read(reinterpret_cast<char*>(&checksum), sizeof(checksum));
  file.read(reinterpret_cast<char*>(binary.data()), std::ssize(binary));
  if (!file || checksum != XXH3_64bits(binary.data(), binary.size())) return {};
  return binary;
}

void CacheEntry::store(std::span<const unsigned char> binary) const {
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  const std::string draft = fmt::format("{}.{:08x}", path_, std::random_device()());
  const XXH64_hash_t checksum = XXH3_64bits(binary.data(), binary.size());
  std::ofstream file(draft, std::ios::binary);
  file.write(reinterpret_cast<const char*>(&checksum), sizeof(checksum));
  file.write(reinterpret_cast<const char*>(binary.data()), std::ssize(binary));
  file.close();
  if (file) std::filesystem::rename(draft, path_, ignored);
  std::filesystem::remove(draft, ignored);
}

}  // namespace fieldwalk::compute
