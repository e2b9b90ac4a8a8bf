// A picture as named arrays, one for each channel.
#include <fmt/core.h>

#include "frameworks/io/formats.hpp"

namespace fieldwalk::io {
namespace {

class PictureFile : public DataFile {
 public:
  PictureFile(const std::filesystem::path& path, Array pixels) : DataFile(path), pixels_(std::move(pixels)) {
    const std::size_t channels = pixels_.shape().back();
    if (channels > 4) fail(fmt::format("it has {} channels per pixel; at most 4 are supported", channels));
    names_ =
        channels < 3 ? std::vector{path.stem().string()} : std::vector<std::string>{"red", "green", "blue"};
    if (channels % 2 == 0) names_.emplace_back("alpha");
  }

 private:
  Array numbers(std::size_t position) const override { return pixels_.channel(position); }

  Array pixels_;
};

}  // namespace

std::unique_ptr<DataFile> open_picture(const std::filesystem::path& path, const Array& pixels) {
  return std::make_unique<PictureFile>(path, pixels);
}

}  // namespace fieldwalk::io
