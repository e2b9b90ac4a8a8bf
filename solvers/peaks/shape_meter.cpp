#include "solvers/peaks/shape_meter.hpp"

namespace fieldwalk::peaks {

std::size_t ShapeMeter::device_bytes(const Design& design) {
  return design.pyramid_levels() > 0 ? 2 * sizeof(double) * pyramid_room(design.filtered_room()) : 0;
}

ShapeMeter::ShapeMeter(compute::Device device, const Design& design)
    : device_(std::move(device)),
      design_(design),
      nodes_(device_.allocate_bytes(device_bytes(design), "the search for prominences")) {
  const compute::Program program = device_.build(design.shape_source());
  build_level_ = program.kernel("build_level");
  measure_shapes_ = program.kernel("measure_shapes");
  area_.room = nodes_.size() / 2;
  area_.levels = design.pyramid_levels();
}

void ShapeMeter::build_pyramid(std::int64_t count, int levels, bool is_skyline,
                               const compute::Buffer<double>& nodes) const {
  for (std::int32_t level = 1; level <= levels; ++level, count = (count + 15) / 16) {
    build_level_(compute::Launch::covering((count + 15) / 16, 128), static_cast<std::int32_t>(count), level,
                 filtered_, skyline_, static_cast<std::int32_t>(is_skyline), nodes,
                 static_cast<std::int32_t>(nodes.size() / 2));
  }
}

void ShapeMeter::look_at(const filters::Chunk& chunk, const compute::Memory& filtered) {
  const filters::Stretch& stretch = chunk.stretches.back();
  const filters::Range& row = design_.stores_filtered() ? stretch.output : stretch.input;
  filtered_ = filtered;
  part_ = chunk.part;
  area_.row_start = row.first;
  area_.row_length = row.size();
  // The skyline takes over where the chunk's own samples end.
  const filters::Range& searched = design_.needs_skyline() ? chunk.own : stretch.output;
  area_.first = searched.first;
  area_.last = searched.last;
  build_pyramid(row.size() * chunk.records, area_.levels, false, nodes_);
}

void ShapeMeter::survey(Skyline& skyline) const {
  std::vector<double> ranges(2 * ((area_.row_length + Skyline::block - 1) / Skyline::block));
  nodes_.read(ranges, std::size_t{2} * (area_.room - area_.room / 2));  // the second level
  const filters::Pass& pass = design_.fusion.passes.back();
  const io::Type type = pass.stores ? io::Type::Float64 : pass.input;
  const auto read = [&](filters::Range places) {
    std::vector<std::byte> stored(places.size() * size_of(type));
    filtered_.read_bytes(stored, places.first * size_of(type));
    std::vector<double> values =
        io::Array::view({static_cast<std::size_t>(places.size())}, type, stored.data()).values();
    for (double& value : values) value *= pass.stores ? 1 : pass.sign;
    return values;
  };
  skyline.add({{area_.first - area_.row_start, area_.last - area_.row_start}, area_.row_start, ranges, read});
}

void ShapeMeter::use(const Skyline& skyline) {
  area_.skyline_size = skyline.values.size();
  area_.skyline_room = pyramid_room(area_.skyline_size);
  area_.skyline_levels = levels_over(area_.skyline_size);
  skyline_ = device_.upload(skyline.values, "the trace's skyline");
  skyline_indices_ = device_.upload(skyline.indices, "the trace's skyline");
  skyline_nodes_ = device_.allocate<double>(std::size_t{2} * area_.skyline_room, "the trace's skyline");
  skyline_starts_ = skyline.starts;
  build_pyramid(area_.skyline_size, area_.skyline_levels, true, skyline_nodes_);
}

void ShapeMeter::measure(const compute::Launch& launch, std::int32_t count, const Rows& rows,
                         const compute::Memory& peaks, const compute::Memory& shapes,
                         const compute::Memory& fates) {
  if (design_.needs_skyline()) {
    area_.skyline_first = skyline_starts_[part_];
    area_.skyline_last = skyline_starts_[part_ + 1];
  }
  measure_shapes_(launch, count, rows, area_, design_.conditions, filtered_, nodes_, skyline_, skyline_nodes_,
                  skyline_indices_, peaks, shapes, fates);
}

}  // namespace fieldwalk::peaks
