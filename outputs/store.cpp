#include "outputs/store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "outputs/dataset.hpp"

namespace fieldwalk::outputs {

using io::hdf5::check;
using io::hdf5::Handle;

namespace {

constexpr std::size_t room_for_a_report = std::size_t{2} << 20;

Handle writer_access() {
  io::hdf5::silence();
  Handle access(H5Pcreate(H5P_FILE_ACCESS), "make a property list");
  check(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110), "choose the file format");
  check(H5Pset_file_locking(access, false, true), "turn off HDF5's locks");
  check(H5Pset_fclose_degree(access, H5F_CLOSE_STRONG), "set how the file closes");
  check(H5Pset_metadata_read_attempts(access, 1), "limit retries");
  H5AC_cache_config_t cache{.version = H5AC__CURR_CACHE_CONFIG_VERSION};
  check(H5Pget_mdc_config(access, &cache), "read the cache's settings");
  cache.evictions_enabled = false;
  cache.incr_mode = H5C_incr__off;
  cache.flash_incr_mode = H5C_flash_incr__off;
  cache.decr_mode = H5C_decr__off;
  check(H5Pset_mdc_config(access, &cache), "hold metadata in memory");
  return access;
}

std::size_t allocated_bytes(hid_t file) {
  haddr_t end = 0;
  check(H5Fget_eoa(file, &end), "measure the result");
  return end;
}

std::size_t pieces(std::size_t total, std::size_t piece) { return (total + piece - 1) / piece; }

/// Chunks are runs of the flattened array, of even size along the axis that they split.
std::vector<hsize_t> chunk_shape(const io::Shape& shape, std::size_t elements) {
  std::vector<hsize_t> chunk(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 0 && elements > 1;) {
    const std::size_t length = std::max<std::size_t>(shape[axis], 1);
    chunk[axis] = pieces(length, pieces(length, elements));
    elements /= length;
  }
  return chunk;
}

}  // namespace

void Store::create(const std::filesystem::path& path) {
  const Handle access = writer_access();
  const Handle creation(H5Pcreate(H5P_FILE_CREATE), "make a property list");
  check(H5Pset_file_space_strategy(creation, H5F_FSPACE_STRATEGY_PAGE, false, 1), "choose the paged layout");
  check(H5Pset_file_space_page_size(creation, page_bytes), "set the page size");
  file = Handle(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation, access), "create " + path.string());
  reserve(0);
}

void Store::create_in_memory() {
  const Handle access = writer_access();
  check(H5Pset_fapl_core(access, std::size_t{1} << 20, false), "keep the result in memory");
  const std::string name = fmt::format("memory {}", static_cast<const void*>(this));
  file = Handle(H5Fcreate(name.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access), "create a result in memory");
}

void Store::open(const std::filesystem::path& path) {
  const Handle access = writer_access();
  // What h5clear does: a killed writer leaves its mark in the file, and an end that lags behind its data.
  hbool_t clear = true;
  check(H5Pset(access, "clear_status_flags", &clear), "clear the mark of a killed writer");
  file = Handle(H5Fopen(path.c_str(), H5F_ACC_RDWR | H5F_ACC_SWMR_WRITE, access), "open " + path.string());
  const std::size_t end = std::max(disk->size(), allocated_bytes(file));
  check(H5Fincrement_filesize(file, pieces(end, page_bytes) * page_bytes - end), "find the result's end");
}

void Store::close() {
  if (!disk || !file.is_open()) return;
  flush();
  const Handle closing = std::move(file);
  // Closing by hand shows a failure; `closing` then finds its identifier gone.
  check(H5Fclose(closing), "close the result");
}

void Store::reserve(std::size_t bytes) {
  if (disk) disk->reserve(allocated_bytes(file) + bytes + room_for_a_report);
}

void Store::flush() {
  if (!disk) return;
  // The file must cover each chunk before an index points to it: after a kill its length is all that tells
  // which space is taken.
  if (const std::size_t end = allocated_bytes(file); disk->size() < end) disk->resize(end);
  check(H5Fflush(file, H5F_SCOPE_LOCAL), "write the result");
}

void Store::sync() {
  flush();
  if (disk) disk->sync();
}

Handle with_groups() {
  Handle links(H5Pcreate(H5P_LINK_CREATE), "make a property list");
  check(H5Pset_create_intermediate_group(links, 1), "allow new groups");
  return links;
}

void StoredRows::create(Store& store, const std::string& path, io::Type type, const io::Shape& row_shape,
                        std::size_t chunk_bytes, std::size_t most_rows) {
  const std::size_t elements = chunk_bytes / io::size_of(type);
  const std::size_t row_size = std::max<std::size_t>(io::element_count(row_shape), 1);
  io::Shape shape{most_rows > 0 ? most_rows : elements / row_size};
  shape.insert(shape.end(), row_shape.begin(), row_shape.end());
  const std::vector<hsize_t> chunk = chunk_shape(shape, elements);
  const int rank = static_cast<int>(shape.size());
  std::vector<hsize_t> extent(shape.begin(), shape.end());
  std::vector<hsize_t> limit = extent;
  extent[0] = 0;
  limit[0] = H5S_UNLIMITED;

  const Handle space(H5Screate_simple(rank, extent.data(), limit.data()), "describe " + path);
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE), "make a property list");
  check(H5Pset_chunk(creation, rank, chunk.data()), "set the chunks of " + path);
  check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER), "turn off filling");
  const Handle dataset(H5Dcreate2(store.file, path.c_str(), io::hdf5::native_type(type), space, with_groups(),
                                  creation, H5P_DEFAULT),
                       "create " + path);
}

StoredRows::StoredRows(std::shared_ptr<Store> store, std::string path, std::size_t rows)
    : store_(std::move(store)), path_(std::move(path)) {
  open();
  if (rows > extent_) throw io::hdf5::Error(fmt::format("{} has lost rows: the result is damaged", path_));
  size_ = rows * row_size_;
}

void StoredRows::open() {
  // With no chunk cache, values go from the caller's memory straight to the file.
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS), "make a property list");
  check(H5Pset_chunk_cache(access, 0, 0, 1), "turn off the chunk cache");
  dataset_ = Handle(H5Dopen2(store_->file, path_.c_str(), access), "open " + path_);
  const io::Shape shape = io::hdf5::shape_of(dataset_);
  row_shape_.assign(shape.begin() + 1, shape.end());
  row_size_ = io::element_count(row_shape_);
  element_bytes_ = H5Tget_size(Handle(H5Dget_type(dataset_), "read the type of " + path_));
  extent_ = flushed_extent_ = shape[0];
}

void StoredRows::set_extent(std::size_t rows) {
  if (rows == extent_) return;
  std::vector<hsize_t> extent{rows};
  extent.insert(extent.end(), row_shape_.begin(), row_shape_.end());
  check(H5Dset_extent(dataset_, extent.data()), "resize " + path_);
  extent_ = rows;
}

void StoredRows::write(std::size_t first, io::Type type, const void* values, std::size_t count,
                       bool reserve) {
  if (count == 0) return;
  const std::scoped_lock lock(store_->mutex);
  io::hdf5::silence();
  if (first > size_ || row_size_ == 0) throw std::logic_error("a write would leave a gap in " + path_);
  const std::size_t end = first + count;
  if (reserve && end > size_) store_->reserve((end - size_) * element_bytes_ + 2 * largest_chunk_bytes);
  set_extent(std::max(extent_, pieces(end, row_size_)));

  io::hdf5::for_each_box(dataset_, first, count, [&](hid_t memory, hid_t space, std::size_t done) {
    const std::byte* box = static_cast<const std::byte*>(values) + done * io::size_of(type);
    check(H5Dwrite(dataset_, io::hdf5::native_type(type), memory, space, H5P_DEFAULT, box), "write " + path_);
  });
  size_ = std::max(size_, end);
  if (store_->disk) store_->disk->wrote(count * element_bytes_);
}

void StoredRows::keep_rows(std::size_t rows) {
  const std::scoped_lock lock(store_->mutex);
  size_ = std::min(size_, rows * row_size_);
}

void StoredRows::roll_back(std::size_t rows) {
  size_ = rows * row_size_;
  set_extent(flushed_extent_);
}

std::size_t StoredRows::size() const {
  const std::scoped_lock lock(store_->mutex);
  return size_;
}

io::Array StoredRows::array() const {
  const std::scoped_lock lock(store_->mutex);
  return first_rows(io::hdf5::open_array(store_->file, path_), rows());
}

io::Array first_rows(const io::Array& array, std::size_t rows) {
  return array.rows(0, std::min(array.shape()[0], rows));
}

void Dataset::write(std::size_t first, io::Type type, const void* values, std::size_t count) const {
  rows_->write(first, type, values, count);
}
void Dataset::keep_rows(std::size_t rows) const { rows_->keep_rows(rows); }
const std::string& Dataset::path() const { return rows_->path(); }
std::size_t Dataset::size() const { return rows_->size(); }
std::size_t Dataset::rows() const { return rows_->rows(); }
io::Array Dataset::array() const { return rows_->array(); }

}  // namespace fieldwalk::outputs
