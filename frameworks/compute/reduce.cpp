#include "frameworks/compute/reduce.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace fieldwalk::compute {
namespace {

constexpr std::size_t most_parts = 1024;

/// A CPU's work-item streams through a whole part alone.
std::size_t group_size_for(const DeviceInfo& info) {
  return info.is_gpu ? std::bit_floor(std::min<std::size_t>(256, info.largest_group)) : 1;
}

/// The buffer is cut into this many contiguous parts, one per work-group.
std::size_t part_count(std::size_t count) { return std::clamp<std::size_t>(count / 4096, 1, most_parts); }

}  // namespace

Reducer::Reducer(const Device& device, Precision precision)
    : group_size_(group_size_for(device.info())),
      reduce_(
          device
              .build(
                  Source("reduce", precision).define("GROUP_SIZE", group_size_).include("compute/reduce.cl"))
              .kernel("reduce")),
      partials_(device.allocate_real(4 * most_parts, device.info().wide_precision(), "partial sums")) {}

Totals Reducer::operator()(const RealBuffer& values, std::size_t count) const {
  const std::size_t parts = part_count(count);
  reduce_(Launch::groups(parts, group_size_), values, std::uint64_t{count}, partials_);
  std::vector<double> partials(4 * parts);
  partials_.read(partials);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Totals totals{0, 0, infinity, -infinity};
  for (std::size_t i = 0; i < partials.size(); i += 4) {
    totals = {totals.sum + partials[i], totals.sum_of_squares + partials[i + 1],
              std::min(totals.least, partials[i + 2]), std::max(totals.greatest, partials[i + 3])};
  }
  return totals;
}

Scanner::Scanner(const Device& device)
    : group_size_(group_size_for(device.info())),
      part_totals_(device.allocate<std::uint64_t>(most_parts, "partial sums")) {
  const Program program = device.build(
      Source("scan", Precision::Single).define("GROUP_SIZE", group_size_).include("compute/scan.cl"));
  total_parts_ = program.kernel("total_parts");
  scan_parts_ = program.kernel("scan_parts");
}

void Scanner::operator()(const Buffer<std::uint32_t>& counts, std::size_t count,
                         const Buffer<std::uint64_t>& offsets) const {
  const Launch launch = Launch::groups(part_count(count), group_size_);
  total_parts_(launch, counts, std::uint64_t{count}, part_totals_);
  scan_parts_(launch, counts, std::uint64_t{count}, part_totals_, offsets);
}

}  // namespace fieldwalk::compute
