// WAV and its kin: one array per channel, in the converter's own counts rather than scaled to ±1.
#include <fmt/core.h>
#include <sndfile.h>

#include <cstring>
#include <mutex>

#include "frameworks/io/formats.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::io {
namespace {

class Recording {
 public:
  explicit Recording(const std::filesystem::path& path)
      : name_(path.string()), file_(sf_open(path.c_str(), SFM_READ, &info_), sf_close) {
    if (!file_) throw InputError({name_}, fmt::format("cannot open it as audio: {}", sf_strerror(nullptr)));
    sf_command(file_.get(), SFC_SET_NORM_DOUBLE, nullptr, SF_FALSE);
  }

  const SF_INFO& info() const { return info_; }

  Type type() const {
    switch (info_.format & SF_FORMAT_SUBMASK) {
      case SF_FORMAT_PCM_S8:
      case SF_FORMAT_PCM_U8:
        return Type::Int8;
      case SF_FORMAT_PCM_16:
        return Type::Int16;
      case SF_FORMAT_PCM_24:
      case SF_FORMAT_PCM_32:
        return Type::Int32;
      case SF_FORMAT_FLOAT:
        return Type::Float32;
      default:
        return Type::Float64;
    }
  }

  void read(std::size_t channel, std::size_t first, std::span<std::byte> out) {
    constexpr std::size_t most_frames = 1 << 13;
    const std::scoped_lock lock(mutex_);
    std::vector<double> frames(most_frames * info_.channels);
    sf_seek(file_.get(), static_cast<sf_count_t>(first), SEEK_SET);
    visit_type(type(), [&](auto sample) {
      while (!out.empty()) {
        const auto count = static_cast<sf_count_t>(std::min(most_frames, out.size() / sizeof sample));
        if (sf_readf_double(file_.get(), frames.data(), count) != count) {
          throw InputError({name_}, fmt::format("it is damaged or cut off: {}", sf_strerror(file_.get())));
        }
        for (sf_count_t frame = 0; frame < count; ++frame, out = out.subspan(sizeof sample)) {
          sample = static_cast<decltype(sample)>(frames[frame * info_.channels + channel]);
          std::memcpy(out.data(), &sample, sizeof sample);
        }
      }
    });
  }

 private:
  std::string name_;
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, decltype(&sf_close)> file_;
  std::mutex mutex_;
};

class AudioFile : public DataFile {
 public:
  explicit AudioFile(const std::filesystem::path& path)
      : DataFile(path), recording_(std::make_shared<Recording>(path)) {
    for (int channel = 0; channel < recording_->info().channels; ++channel) {
      names_.push_back(recording_->info().channels == 1 ? path.stem().string()
                                                        : fmt::format("channel{}", channel));
    }
  }

  std::optional<double> sample_rate() const override { return recording_->info().samplerate; }

 private:
  Array numbers(std::size_t position) const override {
    return {{static_cast<std::size_t>(recording_->info().frames)},
            recording_->type(),
            [recording = recording_, position](std::size_t first, std::span<std::byte> out) {
              recording->read(position, first, out);
            },
            Array::Access::Sequential};
  }

  std::shared_ptr<Recording> recording_;
};

}  // namespace

std::unique_ptr<DataFile> open_audio(const std::filesystem::path& path) {
  return std::make_unique<AudioFile>(path);
}

}  // namespace fieldwalk::io
