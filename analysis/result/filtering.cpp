#include "analysis/result/filtering.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "frameworks/io/data_file.hpp"
#include "frameworks/io/writers.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::analysis {
namespace {

struct Picture {
  std::vector<io::Array> channels;
  bool has_alpha = false;
};

Picture read_field(const Contents& contents, Filtering& filtering) {
  const Fields& fields = contents.fields_for("filter");
  const std::vector<Field> chosen = fields.named(contents.choice.only);
  if (chosen.size() != 1) contents.fail("it holds several fields; choose one with --only");
  filtering.pipeline.lower = fields.grid.lower;
  filtering.pipeline.spacing = fields.grid.spacing;
  for (std::size_t axis = 0; axis < 3; ++axis)
    filtering.pipeline.edges[axis] = fields.periodic[axis] ? image::Edge::Wrap : image::Edge::Reflect;
  return {{chosen[0].stored.row(fields.snapshot_at(contents.choice.time))}};
}

Picture read_picture(const std::filesystem::path& path, const Choice& choice, bool is_colour) {
  const Location where{path.string()};
  if (!io::DataFile::describes_itself(path))
    throw InputError(where, "filter reads a result, TIFF, PNG, NPY, NPZ or HDF5");
  if (choice.time || choice.only.size() > 1)
    throw InputError(where, "--time does not apply to it, and --only takes one name");
  const auto file = io::DataFile::open(path);
  const std::vector<std::string>& names = file->names();
  const std::string extension = io::extension_of(path);
  Picture picture;
  if (choice.only.empty() && (extension == ".png" || extension.starts_with(".tif"))) {
    for (std::size_t position = 0; position < names.size(); ++position)
      picture.channels.push_back(file->select({.position = position}));
    picture.has_alpha = names.size() % 2 == 0;
    return picture;
  }
  if (choice.only.empty() && names.size() > 1)
    throw InputError(where, fmt::format("it holds {} arrays; choose one with --only, such as '{}'",
                                        names.size(), names[0]));
  const io::Array array =
      file->select({.name = choice.only.empty() ? std::nullopt : std::optional(choice.only[0])});
  if (!is_colour) return {{array}};
  if (array.shape().size() < 3 || array.shape().back() == 0 || array.shape().back() > 4)
    throw InputError(
        where, fmt::format("--colour needs [y, x, 1 to 4 channels], not {}", io::to_string(array.shape())));
  for (std::size_t channel = 0; channel < array.shape().back(); ++channel)
    picture.channels.push_back(array.channel(channel));
  picture.has_alpha = picture.channels.size() % 2 == 0;
  return picture;
}

/// How values become the output's type.
struct Conversion {
  io::Type type;
  bool rounds, clips;

  template <class Number>
  Number operator()(double value, Number /*zero*/) const {
    if constexpr (std::is_integral_v<Number>) {
      // The largest 64-bit integers have no double.
      constexpr double lowest = std::numeric_limits<Number>::lowest();
      constexpr double highest = std::min(static_cast<double>(std::numeric_limits<Number>::max()), 9e18);
      const double whole = clips ? std::clamp(std::rint(value), lowest, highest) : std::rint(value);
      if (!(whole >= lowest && whole <= highest))
        throw InputError(
            fmt::format("the value {:g} does not fit {}; add --clip, or write .tif or .npy without --type",
                        value, name_of(type)));
      if (!rounds && whole != value)
        throw InputError(
            fmt::format("PNG would round values such as {:g}; allow that with --type uint8 or uint16, or "
                        "write .tif or .npy",
                        value));
      value = whole;
    }
    return static_cast<Number>(value);
  }
};

/// The channels side by side, [..., channel].
io::Array interleaved(const std::vector<io::Array>& channels, const Conversion& convert) {
  if (channels.size() == 1 && channels[0].type() == convert.type) return channels[0];
  io::Shape shape = channels[0].shape();
  if (channels.size() > 1) shape.push_back(channels.size());
  return {shape, convert.type, [=](std::size_t first, std::span<std::byte> out) {
            const std::size_t count = channels.size(), end = first + out.size() / size_of(convert.type);
            std::vector<double> values((end + count - 1) / count - first / count);
            for (std::size_t channel = 0; channel < count; ++channel) {
              channels[channel].read(first / count, values);
              visit_type(convert.type, [&](auto zero) {
                auto* numbers = reinterpret_cast<decltype(zero)*>(out.data());
                for (std::size_t i = 0, at = first / count * count + channel; at < end; ++i, at += count) {
                  if (at >= first) numbers[at - first] = convert(values[i], zero);
                }
              });
            }
          }};
}

Conversion conversion_for(const Filtering& filtering, io::Type input, io::Type computed, bool is_png) {
  using io::Type;
  const image::Pipeline& pipeline = filtering.pipeline;
  // Shrinkage overshoots a little at edges, which says nothing about the picture.
  const bool clips =
      filtering.clips || std::ranges::any_of(pipeline.steps, [&](const image::Step& step) {
        return !filtering.type && pipeline.keeps_scale() &&
               (std::holds_alternative<image::Denoise>(step) || std::holds_alternative<image::Shrink>(step));
      });
  if (filtering.type) return {*filtering.type, true, clips};
  if (is_png)
    return {input == Type::UInt16 ? input : Type::UInt8, is_integer(input) && pipeline.keeps_scale(), clips};
  if (!is_integer(input) || !pipeline.keeps_integers()) return {computed, true, clips};
  return {pipeline.keeps_scale() ? input : size_of(input) <= 2 ? Type::Int32 : Type::Int64, true, clips};
}

}  // namespace

io::Array read_kernel(const std::filesystem::path& path) {
  const auto file = io::DataFile::open(path);
  if (io::DataFile::describes_itself(path)) return file->select();
  std::vector<io::Array> columns;
  for (std::size_t position = 0; position < file->names().size(); ++position)
    columns.push_back(file->select({.position = position}));
  const io::Array kernel = interleaved(columns, {io::Type::Float64});
  return kernel.shape()[0] == 1 ? kernel.reshaped({kernel.size()})
                                : kernel.reshaped({kernel.shape()[0], columns.size()});
}

std::string filter_file(const std::filesystem::path& input, const Choice& choice, Filtering filtering,
                        const io::NewFile& output) {
  const Location where{output.path().string()};
  const std::string extension = io::extension_of(output.path());
  const bool is_png = extension == ".png";
  if (!is_png && extension != ".npy" && extension != ".tif" && extension != ".tiff")
    throw InputError(where, "filter writes .npy, .tif or .png");
  Picture picture = outputs::is_result(input) ? read_field(Contents(input, choice), filtering)
                                              : read_picture(input, choice, filtering.is_colour);
  if (filtering.edge) filtering.pipeline.edges.fill(*filtering.edge);
  if (is_png && (picture.channels[0].shape().size() > 2 ||
                 (filtering.type && filtering.type != io::Type::UInt8 && filtering.type != io::Type::UInt16)))
    throw InputError(where, "PNG holds one plane of uint8 or uint16; write .tif or .npy");

  const compute::Device device({.choice = filtering.device});
  const io::Type input_type = picture.channels[0].type();
  for (io::Array& channel : picture.channels) {
    image::Pipeline pipeline = filtering.pipeline;
    // Opacity is no brightness: an edge filter or a threshold would make the picture vanish.
    if (picture.has_alpha && &channel == &picture.channels.back()) {
      std::erase_if(pipeline.steps, [](const image::Step& step) {
        return std::holds_alternative<image::Pointwise>(step) ||
               std::holds_alternative<image::Convolve>(step);
      });
    }
    channel = pipeline(device, channel);
  }
  const io::Array pixels = interleaved(
      picture.channels, conversion_for(filtering, input_type, picture.channels[0].type(), is_png));
  io::Shape pages = picture.channels[0].shape();
  pages.insert(pages.begin(), 3 - pages.size(), 1);
  pages.push_back(picture.channels.size());
  if (extension == ".npy") {
    io::write_npy(output, pixels);
  } else {
    (is_png ? io::write_png : io::write_tiff)(output, pixels.reshaped(pages));
  }
  return fmt::format("{} of {}", io::to_string(pixels.shape()), name_of(pixels.type()));
}

}  // namespace fieldwalk::analysis
