#include "solvers/mcmc/layout.hpp"

#include <algorithm>
#include <bit>

#include "frameworks/support/rounding.hpp"

namespace fieldwalk::mcmc {
namespace {

constexpr std::size_t most_per_group = 256;
constexpr std::size_t longest_grouping = 256;
constexpr std::size_t steps_per_swap = 4;

void set_group_size(Layout& layout, std::size_t wanted) {
  const std::size_t least_ensemble = layout.walkers / layout.ensembles;
  layout.groups_per_ensemble =
      std::min(divide_up(divide_up(layout.walkers, layout.ensembles), wanted), least_ensemble / least_group);
}

/// Enough work-items to fill the device, as long as each keeps a few rows and more work than sharing costs.
std::size_t team_size(const compute::DeviceInfo& device, const pdf::Workload& work, std::size_t walkers) {
  constexpr std::size_t items_per_unit = 512;
  if (work.operations < 400) return 1;
  const std::size_t useful = std::min({work.rows / 2, static_cast<std::size_t>(work.operations / 32),
                                       2 * device.compute_units * items_per_unit / walkers,
                                       device.largest_group / 2, most_per_group});
  return std::bit_floor(std::max<std::size_t>(useful, 1));
}

void fit_gpu(Layout& layout, const compute::DeviceInfo& device, const pdf::Workload& work) {
  const std::size_t walker_bytes = work.dimension * bytes_per_real(layout.precision);
  const std::size_t group_items = std::min(device.largest_group, most_per_group);
  layout.team = team_size(device, work, layout.all_walkers());
  // Local memory holds, per owner: two walkers with their densities and counts, and what its team exchanges.
  const std::size_t team_bytes = layout.team > 1 ? walker_bytes + 8 * layout.team : 0;
  const std::size_t owner_bytes = 2 * (walker_bytes + 24) + team_bytes;
  const std::size_t budget = device.local_memory_bytes - 64;
  std::size_t owners = std::clamp<std::size_t>(group_items / layout.team, 2, most_per_group / 2);
  // Smaller groups reach more compute units, and fit; less than a warp of work-items gains nothing.
  const auto wants_fewer = [&] {
    const bool leaves_units_idle =
        layout.all_walkers() < 2 * owners * device.compute_units && work.operations > 400;
    return leaves_units_idle || owners * owner_bytes > budget;
  };
  while (owners > 2 && ((owners * layout.team > 32 && wants_fewer()) || owners * team_bytes > budget))
    owners /= 2;
  set_group_size(layout, 2 * owners);
  layout.owners = std::min(owners, divide_up(layout.largest_group(), 2));
  layout.is_resident = layout.colour_slots() * owner_bytes <= budget;

  const double updates = static_cast<double>(layout.all_walkers()) * (work.operations + 300);
  const double latency =
      1e-6 + 1e-8 * (work.operations / static_cast<double>(layout.team) + 5.0 * work.dimension);
  layout.step_seconds = std::max(latency, updates / (6e10 * static_cast<double>(device.compute_units)));
}

void fit_cpu(Layout& layout, const compute::DeviceInfo& device, const pdf::Workload& work) {
  layout.lanes = work.is_user_code ? 1 : device.lanes(layout.precision);
  const double update_seconds =
      (work.operations + 10.0 * work.dimension + 200) / (3e9 * static_cast<double>(layout.lanes));
  // Groups shrink to occupy all cores only while a step outweighs the launches that small groups need.
  std::size_t size = most_per_group;
  set_group_size(layout, size);
  while (layout.groups() < device.compute_units && size > std::max(2 * layout.lanes, least_group) &&
         update_seconds * static_cast<double>(size) > 1e-4) {
    set_group_size(layout, size /= 2);
  }
  layout.step_seconds = update_seconds * static_cast<double>(layout.all_walkers()) /
                        static_cast<double>(std::min(layout.groups(), device.compute_units));
}

}  // namespace

std::size_t Layout::largest_group() const {
  return divide_up(divide_up(walkers, ensembles), groups_per_ensemble);
}

std::size_t Layout::colour_slots() const {
  return divide_up(largest_group(), 2 * owners * lanes) * owners * lanes;
}

Layout choose_layout(Layout layout, const compute::DeviceInfo& device, const pdf::Workload& work) {
  device.is_gpu ? fit_gpu(layout, device, work) : fit_cpu(layout, device, work);
  // A group that spans the space mixes by itself. A smaller one must be dealt out before partners repeat.
  const std::size_t group = layout.largest_group();
  const bool mixes_alone = layout.groups_per_ensemble == 1 || group >= 8 * work.dimension;
  layout.steps_per_grouping = mixes_alone ? longest_grouping : group / 2;
  if (layout.temperatures > 1)
    layout.steps_per_grouping = std::min(layout.steps_per_grouping, steps_per_swap);
  return layout;
}

}  // namespace fieldwalk::mcmc
