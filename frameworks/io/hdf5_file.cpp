#include <fmt/core.h>

#include <cstring>

#include "frameworks/io/binary_file.hpp"
#include "frameworks/io/formats.hpp"
#include "frameworks/io/hdf5_chunks.hpp"

namespace fieldwalk::io {
namespace {

using hdf5::Handle;

class Hdf5File : public DataFile {
 public:
  explicit Hdf5File(const std::filesystem::path& path) : DataFile(path) {
    try {
      file_ = hdf5::open_for_reading(path.string());
      names_ = hdf5::datasets_in(file_, "/");
    } catch (const hdf5::Error& error) {
      fail(error.what());
    }
  }

 private:
  Array numbers(std::size_t position) const override try {
    Array array = hdf5::open_array(file_, names_[position]);
    Handle dataset(H5Dopen2(file_, names_[position].c_str(), H5P_DEFAULT), "open a dataset");
    const Handle type(H5Dget_type(dataset), "read a dataset's type");
    if (H5Tequal(type, hdf5::native_type(array.type())) <= 0) return array;
    // HDF5 lets one thread in at a time, so a dataset that lies in one piece is read from the file itself.
    const haddr_t offset = H5Dget_offset(dataset);
    if (offset == HADDR_UNDEF || H5Dget_storage_size(dataset) == 0)
      return hdf5::with_parallel_chunks(std::move(dataset), array);
    return contiguous_array(hdf5::file_name(dataset), offset, array.shape(), array.type(),
                            std::endian::native);
  } catch (const hdf5::Error& error) {
    fail(error.what());
  }

  std::vector<std::string> texts(std::size_t position) const override try {
    const Handle dataset(H5Dopen2(file_, names_[position].c_str(), H5P_DEFAULT), "open a dataset");
    const Handle type(H5Dget_type(dataset), "read a dataset's type");
    const Shape shape = hdf5::shape_of(dataset);
    if (H5Tget_class(type) != H5T_STRING || shape.size() != 1) return DataFile::texts(position);
    const std::size_t item = H5Tget_size(type);
    std::vector<char> items(element_count({shape[0], item}));
    hdf5::check(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, items.data()),
                "read a dataset of text");
    std::vector<std::string> words(shape[0]);
    for (std::size_t index = 0; index < words.size(); ++index) {
      const char* at = &items[index * item];
      if (H5Tis_variable_str(type) > 0) {
        char* word = nullptr;
        std::memcpy(&word, at, sizeof word);
        if (word != nullptr) words[index] = word;
        H5free_memory(word);
      } else {
        words[index].assign(at, strnlen(at, item));
        words[index].erase(words[index].find_last_not_of(' ') + 1);
      }
    }
    return words;
  } catch (const hdf5::Error& error) {
    fail(error.what());
  }

  Handle file_;
};

}  // namespace

std::unique_ptr<DataFile> open_hdf5(const std::filesystem::path& path) {
  return std::make_unique<Hdf5File>(path);
}

}  // namespace fieldwalk::io
