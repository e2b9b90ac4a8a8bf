#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "frameworks/io/hdf5.hpp"
#include "outputs/locked_file.hpp"

namespace fieldwalk::outputs {

/// An open HDF5 file whose structure reaches the disk only in `flush`, so that nothing half written shows.
struct Store {
  /// In HDF5's paged layout no small piece of metadata straddles a page, so a kill cannot tear its write.
  static constexpr std::size_t page_bytes = 4096;

  void create(const std::filesystem::path& path);
  void create_in_memory();
  /// Opens for single-writer, multiple-reader access, also after a kill.
  void open(const std::filesystem::path& path);
  void close();

  /// Throws, before HDF5 is asked to write, unless the disk has room for this much more and a last report.
  void reserve(std::size_t bytes);
  void flush();
  /// The same, and waits for the disk.
  void sync();

  std::recursive_mutex mutex;
  std::optional<LockedFile> disk;
  io::hdf5::Handle file;
};

/// Creation properties that make the missing groups of a path.
io::hdf5::Handle with_groups();

/// The dataset behind `Dataset`. Its extent can exceed its size: a resumed run writes the rows after its
/// checkpoint again, in place, because shrinking a dataset is not safe against a kill.
class StoredRows {
 public:
  /// Makes a dataset with no rows. It will never have more than `most_rows`, unless that is 0.
  static void create(Store& store, const std::string& path, io::Type type, const io::Shape& row_shape,
                     std::size_t chunk_bytes, std::size_t most_rows);

  StoredRows(std::shared_ptr<Store> store, std::string path, std::size_t rows);
  /// Takes up the dataset in the store's file, as it is opened.
  void open();

  void write(std::size_t first, io::Type type, const void* values, std::size_t count, bool reserve = true);
  void keep_rows(std::size_t rows);
  /// Notes that readers can see the present extent.
  void flushed() { flushed_extent_ = extent_; }
  /// Goes back to `rows`, and takes back the extent that no reader has seen.
  void roll_back(std::size_t rows);
  /// Removes the rows beyond the size.
  void trim() { set_extent(rows()); }

  const std::string& path() const { return path_; }
  const io::Shape& row_shape() const { return row_shape_; }
  std::size_t size() const;
  std::size_t rows() const { return row_size_ == 0 ? 0 : size() / row_size_; }
  bool has_whole_rows() const { return size() == rows() * row_size_; }
  std::size_t extent() const { return extent_; }
  hid_t id() const { return dataset_; }
  io::Array array() const;

 private:
  void set_extent(std::size_t rows);

  std::shared_ptr<Store> store_;
  std::string path_;
  io::hdf5::Handle dataset_;
  io::Shape row_shape_;
  std::size_t row_size_ = 0;
  std::size_t element_bytes_ = 0;
  std::size_t size_ = 0;
  std::size_t extent_ = 0;
  std::size_t flushed_extent_ = 0;
};

constexpr std::size_t largest_chunk_bytes = std::size_t{4} << 20;

/// The first `rows` rows of an array.
io::Array first_rows(const io::Array& array, std::size_t rows);

}  // namespace fieldwalk::outputs
