#pragma once

#include "frameworks/filters/pass.hpp"

namespace fieldwalk::filters {

/// Indices from `first` up to `last`.
struct Range {
  std::int64_t first = 0;
  std::int64_t last = 0;

  std::int64_t size() const { return last - first; }
};

/// What one pass reads and writes for one chunk, in each of its records.
struct Stretch {
  Range input;
  Range output;
  Range tiles;
  Range segments;  ///< For convolution by FFT.
};

/// Several whole records, or a part of one. Neighbouring chunks overlap by all that their filters reach.
struct Chunk {
  std::int64_t first_record = 0;
  std::int64_t records = 0;
  std::int64_t part = 0;  ///< Among the chunks of its record.
  Range own;
  std::vector<Stretch> stretches;  ///< One for each pass.

  const Range& raw() const { return stretches.front().input; }
};

/// What a chunk needs on each side of its own samples, besides what the filters need.
struct Margins {
  std::int64_t raw = 0;
  std::int64_t filtered = 0;
};

/// The overlap-save segments of a pass: complex lines of `length`, each of which gives `hop` outputs.
struct Segmenting {
  std::int64_t length = 0;
  std::int64_t hop = 0;
};

/// Cuts records into chunks. Tiles, blocks and segments lie on grids that start with each record, so every
/// chunk size gives the same bits.
class Layout {
 public:
  /// `chunk_samples` is rounded up to whole tiles.
  Layout(std::vector<Pass> passes, TileShape tiles, std::int64_t records, std::int64_t samples,
         std::int64_t chunk_samples, Margins margins);

  const std::vector<Pass>& passes() const { return passes_; }
  const TileShape& tiles() const { return tiles_; }
  std::int64_t records() const { return records_; }
  std::int64_t samples() const { return samples_; }
  std::int64_t parts_per_record() const { return (samples_ + part_samples_ - 1) / part_samples_; }
  std::int64_t records_per_chunk() const { return records_per_chunk_; }
  std::int64_t chunk_count() const;
  Chunk chunk(std::int64_t index) const;
  Segmenting segmenting(const Pass& pass) const;

  /// The most that any chunk needs of a pass, over all its records; each range starts at 0.
  const Stretch& room(std::size_t pass) const { return room_[pass]; }

 private:
  Range widened(Range range, std::int64_t margin) const;

  std::vector<Pass> passes_;
  TileShape tiles_;
  std::int64_t records_;
  std::int64_t samples_;
  std::int64_t part_samples_;
  std::int64_t records_per_chunk_ = 1;
  Margins margins_;
  std::vector<Stretch> room_;
};

/// Long windows are summed in blocks of this many samples, which start with each input row.
constexpr std::int64_t total_block = 256;

}  // namespace fieldwalk::filters
