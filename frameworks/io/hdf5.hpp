#pragma once

#include <hdf5.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "frameworks/io/array.hpp"

/// Ownership and errors for HDF5's C API. Include this from .cpp files only, and link HDF5::HDF5.
namespace fieldwalk::io::hdf5 {

/// A failed call, with the innermost cause on HDF5's error stack.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Stops HDF5 from printing its errors. The setting is per thread: call it before a thread's first use.
void silence();

/// Throws Error("cannot ACTION: cause").
[[noreturn]] void fail(std::string_view action);

/// Passes on a call's result unless it is negative: `check(H5Fflush(...), "flush the result")`.
template <class Status>
Status check(Status status, std::string_view action) {
  if (status < 0) fail(action);
  return status;
}

/// Owns an identifier of any kind: `Handle file(H5Fopen(...), "open run.h5")`.
class Handle {
 public:
  Handle() = default;
  Handle(hid_t id, std::string_view action) : id_(check(id, action)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  bool is_open() const { return id_ >= 0; }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

hid_t native_type(Type type);
Shape shape_of(hid_t dataset);
/// The path of the file that holds an object.
std::string file_name(hid_t object);

Handle open_attribute(hid_t file, const std::string& object, const std::string& name);
std::int64_t integer_attribute(hid_t file, const std::string& object, const std::string& name);
/// The datasets below a group, by their paths from there.
std::vector<std::string> datasets_in(hid_t file, const std::string& path);

/// Reads or writes one box; `done` counts the elements of the run that come before it.
using BoxTransfer = std::function<void(hid_t memory_space, hid_t file_space, std::size_t done)>;
/// Goes through a run of the flattened dataset as at most two boxes for each axis. Each has the same shape
/// in memory as in the file; otherwise HDF5 maps chunks element by element, ten times slower.
void for_each_box(hid_t dataset, std::size_t first, std::size_t count, const BoxTransfer& transfer);

/// Opens a file for reading without locking it, in SWMR mode if a writer holds it or was killed.
Handle open_for_reading(const std::string& path);

/// A numeric dataset as an Array, which keeps the dataset open. Throws Error for other datasets, and for
/// those that need a filter which is not installed.
Array open_array(hid_t location, const std::string& name);

}  // namespace fieldwalk::io::hdf5
