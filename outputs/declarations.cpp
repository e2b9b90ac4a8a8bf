// The members of ResultFile that make HDF5 objects.

#include <hdf5_hl.h>

#include <algorithm>

#include "outputs/result_parts.hpp"

namespace fieldwalk::outputs {

using io::hdf5::check;
using io::hdf5::Handle;

namespace {

Handle text_type(std::size_t size, H5T_cset_t characters) {
  Handle type(H5Tcopy(H5T_C_S1), "make a text type");
  check(H5Tset_size(type, size), "set a text's length");
  check(H5Tset_cset(type, characters), "set a text's encoding");
  const H5T_str_t padding = characters == H5T_CSET_ASCII ? H5T_STR_NULLPAD : H5T_STR_NULLTERM;
  check(H5Tset_strpad(type, padding), "set a text's padding");
  return type;
}

Handle space_of(const io::Shape& shape) {
  const std::vector<hsize_t> extent(shape.begin(), shape.end());
  return {H5Screate_simple(static_cast<int>(extent.size()), extent.data(), nullptr), "describe a shape"};
}

/// A space with no rows yet, in which the given box of every future row is selected.
Handle every_row(const io::Shape& row_shape, std::size_t row_axis, const io::Shape& start,
                 const io::Shape& count) {
  const auto with_row_axis = [&](const io::Shape& values, hsize_t value) {
    std::vector<hsize_t> all(values.begin(), values.end());
    all.insert(all.begin() + static_cast<std::ptrdiff_t>(row_axis), value);
    return all;
  };
  const std::vector<hsize_t> ones(row_shape.size() + 1, 1);
  Handle space(H5Screate_simple(static_cast<int>(ones.size()), with_row_axis(row_shape, 0).data(),
                                with_row_axis(row_shape, H5S_UNLIMITED).data()),
               "describe a view");
  check(H5Sselect_hyperslab(space, H5S_SELECT_SET,
                            with_row_axis(start.empty() ? io::Shape(row_shape.size()) : start, 0).data(),
                            nullptr, ones.data(),
                            with_row_axis(count.empty() ? row_shape : count, H5S_UNLIMITED).data()),
        "select a view");
  return space;
}

struct AttributeWriter {
  void write(hid_t type, const io::Shape& shape, const void* values) const {
    const Handle attribute(H5Acreate2(object, name.c_str(), type, space_of(shape), H5P_DEFAULT, H5P_DEFAULT),
                           "create the attribute " + name);
    check(H5Awrite(attribute, type, values), "write the attribute " + name);
  }
  template <class Number>
  void operator()(const Number& value) const {
    write(io::hdf5::native_type(type_for<Number>()), {}, &value);
  }
  template <class Number>
  void operator()(const std::vector<Number>& values) const {
    write(io::hdf5::native_type(type_for<Number>()), {values.size()}, values.data());
  }
  void operator()(const std::string& text) const {
    const char* characters = text.c_str();
    write(text_type(H5T_VARIABLE, H5T_CSET_UTF8), {}, static_cast<const void*>(&characters));
  }
  void operator()(const AsciiText& ascii) const {
    write(text_type(std::max<std::size_t>(ascii.text.size(), 1), H5T_CSET_ASCII), {}, ascii.text.c_str());
  }

  hid_t object;
  const std::string& name;
};

void write_whole(Store& store, const std::string& path, hid_t type, const io::Shape& shape,
                 std::span<const std::byte> values) {
  store.reserve(values.size());
  const Handle dataset(
      H5Dcreate2(store.file, path.c_str(), type, space_of(shape), with_groups(), H5P_DEFAULT, H5P_DEFAULT),
      "create " + path);
  if (values.empty()) return;
  check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), "write " + path);
}

}  // namespace

Dataset ResultFile::stream(const std::string& path, io::Type type, const io::Shape& row_shape,
                           std::size_t expected_rows) {
  if (parts_->may_create()) {
    const auto row_bytes = static_cast<double>(io::element_count(row_shape) * io::size_of(type));
    const double wanted = expected_rows == 0 ? 32768 : row_bytes * static_cast<double>(expected_rows) / 8;
    const double chunk_bytes =
        std::clamp<double>(std::max(wanted, row_bytes), Store::page_bytes, largest_chunk_bytes);
    StoredRows::create(*parts_->store, path, type, row_shape, static_cast<std::size_t>(chunk_bytes), 0);
  }
  return Dataset(parts_->open_rows(path));
}

Dataset ResultFile::fixed(const std::string& path, io::Type type, const io::Shape& shape) {
  if (parts_->may_create()) {
    const std::size_t rows = std::max<std::size_t>(shape.at(0), 1);
    StoredRows::create(*parts_->store, path, type, {shape.begin() + 1, shape.end()}, largest_chunk_bytes,
                       rows);
  }
  return Dataset(parts_->open_rows(path));
}

void ResultFile::constant(const std::string& path, const io::Array& values) {
  if (!parts_->may_create()) return;
  std::vector<std::byte> bytes(values.size() * io::size_of(values.type()));
  values.read_bytes(0, bytes);
  write_whole(*parts_->store, path, io::hdf5::native_type(values.type()), values.shape(), bytes);
}

void ResultFile::text(const std::string& path, const std::string& text, std::size_t room) {
  if (!parts_->may_create()) return;
  std::string padded = text;
  padded.resize(text.size() + room + 1);
  write_whole(*parts_->store, path, text_type(padded.size(), H5T_CSET_UTF8), {},
              std::as_bytes(std::span(padded)));
}

void ResultFile::replace_text(const std::string& path, const std::string& text) {
  const Handle dataset(H5Dopen2(parts_->store->file, path.c_str(), H5P_DEFAULT), "open " + path);
  const Handle type(H5Dget_type(dataset), "read the type of " + path);
  std::string padded = text;
  padded.resize(H5Tget_size(type));
  if (padded.size() <= text.size()) throw std::length_error("the result has no room for a longer " + path);
  check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, padded.data()), "write " + path);
}

void ResultFile::group(const std::string& path) {
  if (!parts_->may_create() || H5Lexists(parts_->store->file, path.c_str(), H5P_DEFAULT) > 0) return;
  const Handle group(H5Gcreate2(parts_->store->file, path.c_str(), with_groups(), H5P_DEFAULT, H5P_DEFAULT),
                     "create " + path);
}

void ResultFile::attribute(const std::string& object, const std::string& name, const Attribute& value) {
  if (!parts_->may_create()) return;
  const Handle owner(H5Oopen(parts_->store->file, object.c_str(), H5P_DEFAULT), "open " + object);
  std::visit(AttributeWriter{owner, name}, value);
}

void ResultFile::link(const std::string& path, const std::string& target) {
  if (!parts_->may_create()) return;
  const hid_t file = parts_->store->file;
  check(H5Lcreate_hard(file, target.c_str(), file, path.c_str(), with_groups(), H5P_DEFAULT), "link " + path);
}

void ResultFile::view(const std::string& path, const Dataset& source, const View& view) {
  if (!parts_->may_create()) return;
  const StoredRows& rows = *source.rows_;
  const Handle space = every_row(view.row_shape, view.row_axis, {}, {});
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE), "make a property list");
  // HDF5 reads the source's name as a pattern.
  std::string pattern;
  for (const char letter : rows.path()) pattern.append(letter == '%' ? 2 : 1, letter);
  check(H5Pset_virtual(creation, space, ".", pattern.c_str(),
                       every_row(rows.row_shape(), 0, view.start, view.count)),
        "map " + path);
  const Handle type(H5Dget_type(rows.id()), "read the type of " + rows.path());
  const Handle dataset(
      H5Dcreate2(parts_->store->file, path.c_str(), type, space, with_groups(), creation, H5P_DEFAULT),
      "create " + path);
}

void ResultFile::dimensions(const std::string& path, const std::vector<std::string>& scales) {
  if (!parts_->may_create()) return;
  const hid_t file = parts_->store->file;
  const Handle dataset(H5Dopen2(file, path.c_str(), H5P_DEFAULT), "open " + path);
  for (unsigned axis = 0; axis < scales.size(); ++axis) {
    const std::string& name = scales[axis];
    const Handle scale(H5Dopen2(file, name.c_str(), H5P_DEFAULT), "open " + name);
    if (H5DSis_scale(scale) <= 0) {
      check(H5DSset_scale(scale, name.substr(name.rfind('/') + 1).c_str()), "make a scale of " + name);
    }
    check(H5DSattach_scale(dataset, scale, axis), "attach " + name);
  }
}

void ResultFile::row_counter(const std::string& object, const std::string& name, const Dataset& counted) {
  attribute(object, name, std::int64_t{0});
  parts_->row_counters[{object, name}] = counted.rows_;
}

}  // namespace fieldwalk::outputs
