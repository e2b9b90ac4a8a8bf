#include "frameworks/filters/layout.hpp"

#include <algorithm>
#include <bit>

#include "frameworks/support/error.hpp"

namespace fieldwalk::filters {
namespace {

/// The cells of a grid that a range touches.
Range cells_of(Range range, std::int64_t cell) {
  return {range.first / cell, (range.last + cell - 1) / cell};
}
Range samples_of(Range cells, std::int64_t cell) { return {cells.first * cell, cells.last * cell}; }

}  // namespace

Layout::Layout(std::vector<Pass> passes, TileShape tiles, std::int64_t records, std::int64_t samples,
               std::int64_t chunk_samples, Margins margins)
    : passes_(std::move(passes)),
      tiles_(tiles),
      records_(records),
      samples_(samples),
      part_samples_(cells_of({0, chunk_samples}, tiles.own()).last * tiles.own()),
      margins_(margins),
      room_(passes_.size()) {
  constexpr std::array ranges{&Stretch::input, &Stretch::output, &Stretch::tiles, &Stretch::segments};
  std::int64_t footprint = std::max(samples, total_block);
  for (std::int64_t part = 0; part < parts_per_record(); ++part) {
    const Chunk piece = chunk(part);
    for (std::size_t pass = 0; pass < passes_.size(); ++pass) {
      for (const auto range : ranges) {
        (room_[pass].*range).last =
            std::max((room_[pass].*range).last, (piece.stretches[pass].*range).size());
      }
      footprint = std::max(footprint, room_[pass].segments.size() * segmenting(passes_[pass]).length * 2);
    }
  }
  records_per_chunk_ = std::clamp<std::int64_t>(part_samples_ / footprint, 1, records);
  for (Stretch& room : room_) {
    for (const auto range : ranges) (room.*range).last *= records_per_chunk_;
    // Kernels count a chunk's samples, and their mirror images, in 32 bits.
    if (room.input.size() > 1'000'000'000) {
      throw InputError("a chunk and the filters' reach span more than 1e9 samples; shorten them");
    }
  }
}

std::int64_t Layout::chunk_count() const {
  return cells_of({0, records_}, records_per_chunk_).last * parts_per_record();
}

Segmenting Layout::segmenting(const Pass& pass) const {
  if (pass.core != Core::Fft) return {};
  const std::uint64_t wanted =
      std::min(std::max<std::int64_t>(4 * pass.span(), 4096), samples_ / 2 + 1 + pass.span());
  const auto length = static_cast<std::int64_t>(std::bit_ceil(wanted));
  return {length, 2 * (length - pass.span() + 1)};
}

Range Layout::widened(Range range, std::int64_t margin) const {
  return {std::max<std::int64_t>(range.first - margin, 0), std::min(range.last + margin, samples_)};
}

Chunk Layout::chunk(std::int64_t index) const {
  Chunk chunk{.first_record = index / parts_per_record() * records_per_chunk_,
              .part = index % parts_per_record()};
  chunk.records = std::min(records_per_chunk_, records_ - chunk.first_record);
  chunk.own = widened(samples_of({chunk.part, chunk.part + 1}, part_samples_), 0);
  chunk.stretches.resize(passes_.size());
  Range needed = widened(chunk.own, margins_.filtered);
  for (std::size_t number = passes_.size(); number-- > 0;) {
    const Pass& pass = passes_[number];
    Stretch& stretch = chunk.stretches[number];
    stretch.output = needed;
    stretch.tiles = cells_of(needed, tiles_.own());
    // A tile works out a few more values than it owns, and rounding must not depend on the chunk in those.
    needed = widened(samples_of(stretch.tiles, tiles_.own()), 34);
    if (pass.core == Core::Fft) {
      stretch.segments = cells_of(needed, segmenting(pass).hop);
      needed = samples_of(stretch.segments, segmenting(pass).hop);
      // The last segment reads the mirror image of up to a whole hop.
      needed.first -= std::max<std::int64_t>(needed.last - samples_, 0);
    }
    needed = widened(needed, number == 0 ? std::max(pass.reach(), margins_.raw) : pass.reach());
    needed.first -= needed.first % total_block;
    if (needed.first == 0) needed.last = std::max(needed.last, pass.baseline_samples);
    stretch.input = needed;
  }
  return chunk;
}

}  // namespace fieldwalk::filters
