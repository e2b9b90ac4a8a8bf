#pragma once

#include <cstddef>

#include "frameworks/compute/device_info.hpp"
#include "models/pdf/target.hpp"

namespace fieldwalk::mcmc {

/// How the walkers are spread over a device; see kernels/mcmc/step.cl. Ensemble e holds the walkers from
/// e * walkers / ensembles on, and is dealt out among its own work-groups.
struct Layout {
  Precision precision = Precision::Double;
  std::size_t walkers = 0;  ///< In one population.
  std::size_t ensembles = 0;
  std::size_t fits = 1;  ///< At a time. At most one of these two counts of populations is above 1.
  std::size_t temperatures = 1;
  std::size_t groups_per_ensemble = 1;
  std::size_t lanes = 1;     ///< Walkers that one work-item handles at a time.
  std::size_t owners = 1;    ///< Work-items of a group that propose and accept.
  std::size_t team = 1;      ///< Work-items that share one walker's sums over data.
  bool is_resident = false;  ///< A group's walkers fit in local memory.
  std::size_t steps_per_grouping = 1;
  double step_seconds = 0;  ///< A rough guess from counted operations, for sizing batches of work.

  std::size_t populations() const { return fits * temperatures; }
  std::size_t all_walkers() const { return populations() * walkers; }
  std::size_t recorded_walkers() const { return fits * walkers; }
  std::size_t first_walker(std::size_t ensemble) const { return ensemble * walkers / ensembles; }
  std::size_t groups() const { return populations() * ensembles * groups_per_ensemble; }
  std::size_t streams() const { return groups() * owners * lanes; }
  std::size_t largest_group() const;
  /// Slots for one colour of a group, and the distance between a staged walker's coordinates.
  std::size_t colour_slots() const;
  std::size_t stride() const { return 2 * colour_slots() + (is_resident ? 0 : 16); }
};

/// Differential evolution needs two walkers of each colour.
constexpr std::size_t least_group = 4;

/// Completes a layout whose precision and counts of walkers, ensembles and populations are set.
Layout choose_layout(Layout layout, const compute::DeviceInfo& device, const pdf::Workload& work);

}  // namespace fieldwalk::mcmc
