#include "frameworks/io/raw.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "frameworks/support/error.hpp"

namespace fieldwalk::io {

RawFile::RawFile(const std::filesystem::path& path, const RawLayout& layout)
    : file_(std::make_shared<const BinaryFile>(path)), layout_(layout) {
  const std::size_t body = file_->size() - std::min(file_->size(), layout.file_header_bytes);
  const std::size_t room = (body - std::min(body, layout.record_header_bytes)) / size_of(layout.type);
  record_samples_ = layout.record_samples > 0 ? layout.record_samples : room;
  if (room == 0 || record_samples_ > room) {
    throw InputError(
        {path.string()},
        fmt::format("its {} bytes hold no whole record: after the headers there is room for {} samples of {}",
                    file_->size(), room, name_of(layout.type)));
  }
  record_bytes_ = layout.record_header_bytes + record_samples_ * size_of(layout.type);
  records_ = body / record_bytes_;
  leftover_bytes_ = body % record_bytes_;
}

Array RawFile::samples() const {
  return strided(layout_.record_samples > 0 ? Shape{records_, record_samples_} : Shape{record_samples_},
                 layout_.record_header_bytes, record_samples_, layout_.type);
}

Array RawFile::header_field(std::size_t offset, Type type) const {
  if (offset + size_of(type) > layout_.record_header_bytes) {
    throw InputError(fmt::format("a {} at byte {} does not fit in a record header of {} bytes", name_of(type),
                                 offset, layout_.record_header_bytes));
  }
  return strided({records_}, offset, 1, type);
}

Array RawFile::strided(Shape shape, std::size_t offset, std::size_t count, Type type) const {
  return {std::move(shape), type,
          [raw = *this, offset, count, type](std::size_t first, std::span<std::byte> out) {
            // Short records are fetched many at a time, through a buffer that stays in the cache.
            constexpr std::size_t fetch_bytes = 1 << 18;
            const std::size_t item = size_of(type);
            const bool is_gapless = raw.record_bytes_ == count * item;
            std::vector<std::byte> fetched;
            std::size_t fetched_from = 0;
            for (std::span<std::byte> rest = out; !rest.empty();) {
              const std::size_t at = raw.layout_.file_header_bytes + first / count * raw.record_bytes_ +
                                     offset + first % count * item;
              const auto part =
                  is_gapless ? rest : rest.first(std::min(rest.size(), (count - first % count) * item));
              if (is_gapless || raw.record_bytes_ > fetch_bytes / 16) {
                raw.file_->read(at, part);
              } else {
                if (at + part.size() > fetched_from + fetched.size()) {
                  fetched.resize(std::min(fetch_bytes, raw.file_->size() - at));
                  raw.file_->read(fetched_from = at, fetched);
                }
                std::memcpy(part.data(), &fetched[at - fetched_from], part.size());
              }
              rest = rest.subspan(part.size());
              first += part.size() / item;
            }
            to_host_order(out, item, raw.layout_.byte_order);
          }};
}

}  // namespace fieldwalk::io
