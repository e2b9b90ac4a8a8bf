#pragma once

#include "analysis/result/contents.hpp"
#include "frameworks/io/new_file.hpp"

namespace fieldwalk::analysis {

/// Writes CSV, NPY or XDMF, by the file's extension. `data` is "chain", "fields", "series", "peaks",
/// "spectrum" or the path of a dataset; if empty, the first of those that there is.
void export_data(const Contents& contents, const std::string& data, const io::NewFile& file);

/// A description of the fields that points into the result, which must stay in the same place relative to it.
void write_xdmf(const Contents& contents, const io::NewFile& file);

}  // namespace fieldwalk::analysis
