#pragma once

#include <string>
#include <vector>

#include "frameworks/io/array.hpp"
#include "frameworks/io/new_file.hpp"

namespace fieldwalk::io {

/// Begins an NPY file. `descriptor` is a Python literal: one of `npy_descriptor`, or a list of fields.
void write_npy_header(const NewFile& file, const std::string& descriptor, const Shape& shape);
/// "'<f8'", with its quotes.
std::string npy_descriptor(Type type);
void write_npy(const NewFile& file, const Array& array);

/// Pictures of shape [page, y, x, channel]. PNG takes one page of uint8 or uint16.
void write_tiff(const NewFile& file, const Array& pixels);
void write_png(const NewFile& file, const Array& pixels);

}  // namespace fieldwalk::io
