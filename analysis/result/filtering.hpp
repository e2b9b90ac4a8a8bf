#pragma once

#include "analysis/result/contents.hpp"
#include "frameworks/image/pipeline.hpp"

namespace fieldwalk::analysis {

struct Filtering {
  image::Pipeline pipeline;
  std::optional<image::Edge> edge;  ///< Absent: a field's periodic axes wrap, and all others reflect.
  bool is_colour = false;           ///< An array's last axis holds channels.
  std::optional<io::Type> type;     ///< Of the output.
  bool clips = false;               ///< Values beyond that type's range become its ends.
  std::string device;
};

/// Filters a field of a result, a picture or an array into an NPY, TIFF or PNG file, channel by channel.
/// Returns the shape and the type that it wrote.
std::string filter_file(const std::filesystem::path& input, const Choice& choice, Filtering filtering,
                        const io::NewFile& output);

/// The one array in a file; the columns of a text table stand side by side, as they are written.
io::Array read_kernel(const std::filesystem::path& path);

}  // namespace fieldwalk::analysis
