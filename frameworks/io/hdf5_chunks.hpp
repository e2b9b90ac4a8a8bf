#pragma once

#include "frameworks/io/hdf5.hpp"

namespace fieldwalk::io::hdf5 {

/// HDF5 lets one thread in at a time, and inflates inside. For a dataset of one or two axes in the host's
/// byte order, with no filters but gzip and shuffle, this gives an Array that takes the chunks as stored and
/// unpacks them in the reading thread. Any other dataset gives `plain`, its ordinary Array, back.
Array with_parallel_chunks(Handle dataset, const Array& plain);

}  // namespace fieldwalk::io::hdf5
