#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace fieldwalk::io {

/// A path's extension in lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

/// A file that is written under another name and takes its own only when it is whole, so a failure leaves
/// what was there before.
class NewFile {
 public:
  /// Throws InputError if the path is one of `inputs`, or if it exists and may not be replaced.
  NewFile(std::filesystem::path path, bool replace, std::span<const std::filesystem::path> inputs);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  const std::filesystem::path& path() const { return path_; }
  /// For libraries that write by themselves.
  int descriptor() const { return descriptor_; }
  void write(std::string_view bytes) const;
  void write(std::span<const std::byte> bytes) const {
    write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;
  int descriptor_ = -1;
};

}  // namespace fieldwalk::io
