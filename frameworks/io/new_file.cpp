#include "frameworks/io/new_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cctype>
#include <cstring>
#include <system_error>

#include "frameworks/support/error.hpp"

namespace fieldwalk::io {

std::string extension_of(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

NewFile::NewFile(std::filesystem::path path, bool replace, std::span<const std::filesystem::path> inputs)
    : path_(std::move(path)),
      draft_(path_.parent_path() / fmt::format(".{}.{}.draft", path_.filename().string(), getpid())) {
  const Location where{path_.string()};
  if (std::filesystem::exists(path_)) {
    for (const std::filesystem::path& input : inputs) {
      std::error_code absent;
      if (std::filesystem::equivalent(path_, input, absent))
        throw InputError(where, "this is an input; choose another name for the output");
    }
    if (!std::filesystem::is_regular_file(path_)) throw InputError(where, "this is not a regular file");
    if (!replace) throw InputError(where, "this file exists; --force replaces it");
  }
  descriptor_ = open(draft_.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
  if (descriptor_ < 0) throw InputError(where, fmt::format("cannot write there: {}", std::strerror(errno)));
}

NewFile::~NewFile() {
  close(descriptor_);
  unlink(draft_.c_str());
}

void NewFile::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0)
      throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
    bytes.remove_prefix(written);
  }
}

void NewFile::commit() { std::filesystem::rename(draft_, path_); }

}  // namespace fieldwalk::io
