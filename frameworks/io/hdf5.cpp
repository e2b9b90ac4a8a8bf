#include "frameworks/io/hdf5.hpp"

#include <fmt/core.h>

#include <array>
#include <memory>
#include <vector>

#include "frameworks/support/error.hpp"

#ifndef H5_HAVE_THREADSAFE
#error "fieldwalk reads traces while it writes results, so it needs a thread-safe build of HDF5"
#endif

namespace fieldwalk::io::hdf5 {
namespace {

Type stored_type(hid_t dataset, const std::string& name) {
  Handle type(H5Dget_type(dataset), "read a dataset's type");
  if (H5Tget_class(type) == H5T_ENUM) type = Handle(H5Tget_super(type), "read a dataset's type");
  if (H5Tget_class(type) == H5T_FLOAT) return H5Tget_size(type) <= 4 ? Type::Float32 : Type::Float64;
  if (H5Tget_class(type) == H5T_INTEGER) {
    return type_of(H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i', H5Tget_size(type)).value_or(Type::Int64);
  }
  throw Error(fmt::format("dataset '{}' holds {}", name,
                          H5Tget_class(type) == H5T_STRING
                              ? "text; list its values in `levels` to number them"
                              : "neither integers nor real numbers"));
}

void require_filters(hid_t dataset, const std::string& name) {
  const Handle creation(H5Dget_create_plist(dataset), "read a dataset's properties");
  for (int index = 0; index < H5Pget_nfilters(creation); ++index) {
    std::array<char, 128> label{};
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, index, nullptr, nullptr, nullptr, label.size() - 1, label.data(), nullptr);
    if (H5Zfilter_avail(filter) <= 0) {
      throw Error(
          fmt::format("dataset '{}' is compressed with the filter '{}' (number {}), which is not installed; "
                      "set HDF5_PLUGIN_PATH to the folder of its plugin",
                      name, label.data(), filter));
    }
  }
}

}  // namespace

void silence() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

void fail(std::string_view action) {
  std::string cause;
  const auto keep_first = [](unsigned /*depth*/, const H5E_error2_t* error, void* text) -> herr_t {
    auto& kept = *static_cast<std::string*>(text);
    if (kept.empty() && error->desc != nullptr) kept = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  throw Error(fmt::format("cannot {}{}{}", action, cause.empty() ? "" : ": ", cause));
}

hid_t native_type(Type type) {
  const std::array types{H5T_NATIVE_INT8,  H5T_NATIVE_UINT8,  H5T_NATIVE_INT16, H5T_NATIVE_UINT16,
                         H5T_NATIVE_INT32, H5T_NATIVE_UINT32, H5T_NATIVE_INT64, H5T_NATIVE_UINT64,
                         H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
  return types[static_cast<std::size_t>(type)];
}

Shape shape_of(hid_t dataset) {
  const Handle space(H5Dget_space(dataset), "read a dataset's shape");
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::array<hsize_t, H5S_MAX_RANK> lengths{};
  const int rank = check(H5Sget_simple_extent_dims(space, lengths.data(), nullptr), "read a dataset's shape");
  return {lengths.begin(), lengths.begin() + rank};
}

std::string file_name(hid_t object) {
  std::string name(std::max<ssize_t>(H5Fget_name(object, nullptr, 0), 0), '\0');
  H5Fget_name(object, name.data(), name.size() + 1);
  return name;
}

Handle open_attribute(hid_t file, const std::string& object, const std::string& name) {
  return {H5Aopen_by_name(file, object.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT),
          fmt::format("open the attribute '{}' of {}", name, object)};
}

std::int64_t integer_attribute(hid_t file, const std::string& object, const std::string& name) {
  const Handle attribute = open_attribute(file, object, name);
  const Handle space(H5Aget_space(attribute), "read the shape of " + name);
  if (H5Sget_simple_extent_npoints(space) != 1) throw Error(name + " is not one integer");
  std::int64_t value = 0;
  check(H5Aread(attribute, H5T_NATIVE_INT64, &value), "read " + name);
  return value;
}

std::vector<std::string> datasets_in(hid_t file, const std::string& path) {
  const auto add_dataset = [](hid_t group, const char* name, const H5L_info_t* /*link*/,
                              void* names) -> herr_t {
    const hid_t object = H5Oopen(group, name, H5P_DEFAULT);
    if (object < 0) return 0;
    if (H5Iget_type(object) == H5I_DATASET) static_cast<std::vector<std::string>*>(names)->emplace_back(name);
    return H5Oclose(object);
  };
  std::vector<std::string> found;
  check(H5Lvisit_by_name(file, path.c_str(), H5_INDEX_NAME, H5_ITER_INC, add_dataset, &found, H5P_DEFAULT),
        "list its datasets");
  return found;
}

void for_each_box(hid_t dataset, std::size_t first, std::size_t count, const BoxTransfer& transfer) {
  const Shape shape = shape_of(dataset);
  if (shape.empty()) return transfer(H5S_ALL, H5S_ALL, 0);
  const Handle space(H5Dget_space(dataset), "read a dataset's shape");
  for (std::size_t done = 0; done < count;) {
    std::vector<hsize_t> start(shape.size());
    std::vector<hsize_t> extent(shape.size(), 1);
    for (std::size_t axis = shape.size(), rest = first + done; axis-- > 0; rest /= shape[axis]) {
      start[axis] = rest % shape[axis];
    }
    std::size_t taken = 1;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      extent[axis] = std::min<hsize_t>(shape[axis] - start[axis], (count - done) / taken);
      taken *= extent[axis];
      if (extent[axis] < shape[axis]) break;
    }
    const Handle memory(H5Screate_simple(static_cast<int>(shape.size()), extent.data(), nullptr),
                        "describe a block");
    check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, extent.data(), nullptr),
          "select a block");
    transfer(memory, space, done);
    done += taken;
  }
}

Handle open_for_reading(const std::string& path) {
  silence();
  const Handle access(H5Pcreate(H5P_FILE_ACCESS), "make a property list");
  check(H5Pset_file_locking(access, false, true), "turn off file locking");
  hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, access);
  // HDF5 doubles its wait after each bad checksum, from 1 ns: its default of 100 attempts never ends.
  check(H5Pset_metadata_read_attempts(access, 30), "limit retries");
  if (file < 0) file = H5Fopen(path.c_str(), H5F_ACC_RDONLY | H5F_ACC_SWMR_READ, access);
  return {file, "open it as HDF5"};
}

Array open_array(hid_t location, const std::string& name) {
  // The cache holds a compressed chunk that spans several blocks, so that it is inflated once.
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS), "make a property list");
  H5Pset_chunk_cache(access, 10007, std::size_t{64} << 20, 1);
  const auto dataset = std::make_shared<const Handle>(H5Dopen2(location, name.c_str(), access),
                                                      fmt::format("open dataset '{}'", name));
  const Type type = stored_type(*dataset, name);
  require_filters(*dataset, name);
  return {shape_of(*dataset), type,
          [=](std::size_t first, std::span<std::byte> out) {
            silence();
            try {
              for_each_box(*dataset, first, out.size() / size_of(type),
                           [&](hid_t memory, hid_t space, std::size_t done) {
                             check(H5Dread(*dataset, native_type(type), memory, space, H5P_DEFAULT,
                                           &out[done * size_of(type)]),
                                   "read dataset '" + name + "'");
                           });
            } catch (const Error& error) {
              throw InputError({file_name(*dataset)}, error.what());
            }
          },
          Array::Access::Sequential};
}

}  // namespace fieldwalk::io::hdf5
