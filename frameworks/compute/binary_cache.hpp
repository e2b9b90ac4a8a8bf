#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fieldwalk::compute {

/// One compiled program on disk, named by the hash of all that it depends on. Entries are checksummed and
/// replaced by renaming, so a damaged one is a miss and parallel runs are safe. A folder that cannot be
/// written only costs time.
class CacheEntry {
 public:
  CacheEntry(std::string folder, std::string_view key);

  std::optional<std::vector<unsigned char>> load() const;
  void store(std::span<const unsigned char> binary) const;

 private:
  std::string folder_;
  std::string path_;
};

}  // namespace fieldwalk::compute
