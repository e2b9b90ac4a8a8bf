// Preloaded into a run, this numbers the calls that change a result file and spoils one of them.
//
//   WRITE_FAULT=count  prints "writes: FIRST END" as the file closes; FIRST follows its taking its name
//   WRITE_FAULT=kill   SIGKILL before call number WRITE_FAULT_AT
//   WRITE_FAULT=tear   the same, after writing up to the next page, as the kernel may when a kill arrives
//   WRITE_FAULT=term   SIGTERM before that call
//   WRITE_FAULT=full   from that call on the disk is full: no more space can be reserved

#include <dlfcn.h>
#include <sys/types.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

namespace {

std::atomic<long> calls = 0;
long first_named = 0;

std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool fault_is(std::string_view kind) { return setting("WRITE_FAULT") == kind; }
long fault_at() { return std::atol(setting("WRITE_FAULT_AT").data()); }

bool is_result(std::string_view path) { return path.ends_with(".h5") || path.ends_with(".h5.draft"); }

bool is_result(int descriptor) {
  std::error_code ignored;
  return is_result(
      std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored).native());
}

template <class Function>
Function* original(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

void count_call() {
  if (calls++ != fault_at()) return;
  if (fault_is("kill") || fault_is("tear")) std::raise(SIGKILL);
  if (fault_is("term")) std::raise(SIGTERM);
}

}  // namespace

// Each has a name of its own and takes the C library's only as a symbol, whatever its headers declare.
ssize_t faulty_pwrite(int descriptor, const void* data, size_t size, off_t offset) asm("pwrite");
ssize_t faulty_pwrite64(int descriptor, const void* data, size_t size, off_t offset) asm("pwrite64");
int faulty_ftruncate(int descriptor, off_t size) asm("ftruncate");
int faulty_ftruncate64(int descriptor, off_t size) asm("ftruncate64");
int faulty_fallocate(int descriptor, int mode, off_t offset, off_t size) asm("fallocate");
int faulty_rename(const char* from, const char* to) asm("rename");
int faulty_close(int descriptor) asm("close");

ssize_t faulty_pwrite(int descriptor, const void* data, size_t size, off_t offset) {
  const auto write = original(faulty_pwrite, "pwrite");
  if (is_result(descriptor)) {
    const size_t rest_of_page = 4096 - offset % 4096;
    if (fault_is("tear") && calls == fault_at() && size > rest_of_page) {
      write(descriptor, data, rest_of_page, offset);
    }
    count_call();
  }
  return write(descriptor, data, size, offset);
}

ssize_t faulty_pwrite64(int descriptor, const void* data, size_t size, off_t offset) {
  return faulty_pwrite(descriptor, data, size, offset);
}

int faulty_ftruncate(int descriptor, off_t size) {
  if (is_result(descriptor)) count_call();
  return original(faulty_ftruncate, "ftruncate")(descriptor, size);
}

int faulty_ftruncate64(int descriptor, off_t size) { return faulty_ftruncate(descriptor, size); }

int faulty_fallocate(int descriptor, int mode, off_t offset, off_t size) {
  if (is_result(descriptor) && fault_is("full") && calls >= fault_at()) {
    errno = ENOSPC;
    return -1;
  }
  return original(faulty_fallocate, "fallocate")(descriptor, mode, offset, size);
}

int faulty_rename(const char* from, const char* to) {
  if (is_result(to)) {
    count_call();
    first_named = calls;
  }
  return original(faulty_rename, "rename")(from, to);
}

int faulty_close(int descriptor) {
  if (first_named > 0 && fault_is("count") && is_result(descriptor)) {
    std::fprintf(stderr, "writes: %ld %ld\n", first_named, calls.load());
  }
  return original(faulty_close, "close")(descriptor);
}
