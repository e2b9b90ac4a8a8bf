#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

namespace fieldwalk::outputs {

/// What HDF5 does not do for a file that it writes: exclude other writers, reserve space, reach the disk.
///
/// The writer's lock is a record lock, which the `flock` calls of HDF5 programs do not see: their readers
/// neither wait for a run nor stop one. It ends with the process, however that ends.
class LockedFile {
 public:
  /// Opens or makes `path`. Messages call it `name`. Throws InputError if it has a writer.
  LockedFile(const std::filesystem::path& path, std::filesystem::path name, bool create);
  LockedFile(const LockedFile&) = delete;
  LockedFile& operator=(const LockedFile&) = delete;
  ~LockedFile();

  static bool has_writer(const std::filesystem::path& path);

  std::size_t size() const;
  /// Makes sure that the disk has room for a file of this size. Throws if it has not.
  void reserve(std::size_t size);
  /// Sets the length, which gives back what was reserved beyond it unless the file grows.
  void resize(std::size_t size) const;
  /// Starts writing to the disk after enough bytes, so that `sync` finds little left to do.
  void wrote(std::size_t bytes);
  void sync() const;

 private:
  [[noreturn]] void fail(std::string_view action) const;

  std::filesystem::path name_;
  int descriptor_;
  std::size_t reserved_ = 0;
  std::size_t unsent_ = 0;
};

}  // namespace fieldwalk::outputs
