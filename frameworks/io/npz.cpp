#include <fmt/core.h>
#include <zip.h>

#include <mutex>

#include "frameworks/io/formats.hpp"
#include "frameworks/io/npy.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::io {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Archive open_archive(const std::filesystem::path& path) {
  int code = 0;
  Archive archive(zip_open(path.c_str(), ZIP_RDONLY, &code), zip_discard);
  if (!archive) throw InputError({path.string()}, "it is not an NPZ archive, or it is cut off");
  return archive;
}

/// One member, read as a stream. Going back in a compressed one starts it again.
class Member {
 public:
  Member(const std::filesystem::path& path, zip_uint64_t index)
      : archive_(open_archive(path)), index_(index) {
    zip_stat_index(archive_.get(), index, 0, &status_);
    name_ = fmt::format("{}, member {}", path.string(), status_.name);
    // Deflate packs at most 1032 bytes into one.
    if (status_.size / 1100 > std::filesystem::file_size(path)) {
      throw InputError({name_}, "it claims more data than the archive can hold");
    }
  }

  const std::string& name() const { return name_; }
  std::size_t size() const { return status_.size; }
  bool is_compressed() const { return status_.comp_method != ZIP_CM_STORE; }

  void read(std::size_t offset, std::span<std::byte> out) {
    const std::scoped_lock lock(mutex_);
    if (!stream_ || (offset < position_ && is_compressed())) {
      stream_.reset(zip_fopen_index(archive_.get(), index_, 0));
      if (!stream_) throw InputError({name_}, zip_strerror(archive_.get()));
      position_ = 0;
    }
    if (offset != position_ && !is_compressed()) {
      if (zip_fseek(stream_.get(), static_cast<zip_int64_t>(offset), SEEK_SET) < 0) fail();
      position_ = offset;
    }
    std::vector<std::byte> skipped(std::min<std::size_t>(offset - position_, 1 << 16));
    while (position_ < offset) take(std::span(skipped).first(std::min(skipped.size(), offset - position_)));
    take(out);
    // Reading past the end makes libzip verify the checksum.
    if (std::byte spare{}; position_ == size() && zip_fread(stream_.get(), &spare, 1) < 0) fail();
    if (position_ == size()) stream_.reset();
  }

 private:
  void take(std::span<std::byte> out) {
    if (zip_fread(stream_.get(), out.data(), out.size()) != static_cast<zip_int64_t>(out.size())) fail();
    position_ += out.size();
  }

  [[noreturn]] void fail() const {
    throw InputError({name_}, fmt::format("it is damaged: {}", zip_file_strerror(stream_.get())));
  }

  Archive archive_;
  zip_uint64_t index_;
  zip_stat_t status_{};
  std::string name_;
  std::mutex mutex_;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream_{nullptr, zip_fclose};
  std::size_t position_ = 0;
};

class NpzFile : public DataFile {
 public:
  explicit NpzFile(const std::filesystem::path& path) : DataFile(path) {
    const Archive archive = open_archive(path);
    for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
      const char* entry = zip_get_name(archive.get(), index, 0);
      const std::string_view name = entry != nullptr ? entry : "";
      if (!name.ends_with(".npy")) continue;
      names_.emplace_back(name.substr(0, name.size() - 4));
      indices_.push_back(index);
    }
  }

 private:
  Npy npy(std::size_t position) const {
    const auto member = std::make_shared<Member>(path(), indices_[position]);
    return Npy({member->name(), member->size(),
                [member](std::size_t offset, std::span<std::byte> out) { member->read(offset, out); },
                Array::Access::Sequential});
  }

  Array numbers(std::size_t position) const override { return npy(position).numbers(); }
  std::vector<std::string> texts(std::size_t position) const override { return npy(position).texts(); }

  std::vector<zip_uint64_t> indices_;
};

}  // namespace

std::unique_ptr<DataFile> open_npz(const std::filesystem::path& path) {
  return std::make_unique<NpzFile>(path);
}

}  // namespace fieldwalk::io
