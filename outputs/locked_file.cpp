#include "outputs/locked_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "frameworks/support/error.hpp"

namespace fieldwalk::outputs {
namespace {

constexpr std::size_t large_step = std::size_t{32} << 20;

struct flock writer_lock() {
  struct flock lock {};
  lock.l_type = F_WRLCK;
  lock.l_len = 1;
  return lock;
}

/// False if another process writes. A file system without locks cannot tell, and lets the run go ahead.
bool take_locks(int descriptor) {
  // An HDF5 program that has the file open for writing holds an exclusive flock. This test comes first
  // because NFS makes flocks out of record locks.
  if (flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
  flock(descriptor, LOCK_UN);
  struct flock lock = writer_lock();
  return fcntl(descriptor, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool is_at(int descriptor, const std::filesystem::path& path) {
  struct stat opened {};
  struct stat named {};
  return fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

}  // namespace

LockedFile::LockedFile(const std::filesystem::path& path, std::filesystem::path name, bool create)
    : name_(std::move(name)),
      descriptor_(open(path.c_str(), O_RDWR | O_CLOEXEC | (create ? O_CREAT | O_NOFOLLOW : 0), 0666)) {
  if (descriptor_ < 0) {
    throw InputError({name_.string()}, "cannot write here: " + std::generic_category().message(errno));
  }
  if (!take_locks(descriptor_) || !is_at(descriptor_, path)) {
    close(descriptor_);
    throw InputError({name_.string()}, "another process is writing this file; wait for it, or stop it");
  }
}

LockedFile::~LockedFile() { close(descriptor_); }

bool LockedFile::has_writer(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  struct flock lock = writer_lock();
  const bool locked = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  close(descriptor);
  return locked;
}

std::size_t LockedFile::size() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) fail("measure");
  return status.st_size;
}

void LockedFile::reserve(std::size_t size) {
  if (size <= reserved_) return;
  for (const std::size_t end : {size + std::min(size / 4, large_step), size}) {
    int status = 0;
    do {
      status = fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, static_cast<off_t>(reserved_),
                         static_cast<off_t>(end - reserved_));
    } while (status != 0 && errno == EINTR);
    if (status == 0 || errno == EOPNOTSUPP || errno == ENOSYS) {
      reserved_ = end;
      return;
    }
  }
  fail("make room for");
}

void LockedFile::resize(std::size_t size) const {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail("resize");
}

void LockedFile::wrote(std::size_t bytes) {
  unsent_ += bytes;
  if (unsent_ < large_step) return;
  sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
  unsent_ = 0;
}

void LockedFile::sync() const {
  if (fdatasync(descriptor_) != 0) fail("save");
}

void LockedFile::fail(std::string_view action) const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(),
                          fmt::format("cannot {} {}", action, name_.string()));
}

}  // namespace fieldwalk::outputs
