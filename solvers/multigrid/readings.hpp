#pragma once

#include <optional>
#include <vector>

#include "solvers/multigrid/assembly.hpp"

namespace fieldwalk::multigrid {

struct Flux {
  double value = 0;     ///< Into the domain.
  double rounding = 0;  ///< How much the last digit of u could change it.
};

/// A held cell that touches something held at another value.
struct Contact {
  std::size_t cell, region;
  std::optional<int> face;  ///< Absent if it touches another region.
};

/// Fluxes, point values and integrals of a solved load; see kernels/multigrid/readings.cl.
class Readings {
 public:
  Readings(const compute::Device& device, const poisson::Problem& problem, Assembly& assembly);

  /// Through each face of the box, then from each region.
  std::vector<Flux> fluxes(const Load& load) const;
  /// NaN inside a removed cell.
  std::vector<double> probes(const Load& load) const;
  double integral(const poisson::Term& integrand, const Load& load) const;
  /// A new field: how much discretisation may have added to the source and wall fluxes of each cell.
  compute::Buffer<double> source_errors(const Load& load) const;
  std::optional<Contact> find_contact(const Load& load) const;

 private:
  template <class... Arguments>
  void run(const char* kernel, const compute::Launch& launch, const Load& load,
           const Arguments&... arguments) const;

  compute::Device device_;
  const poisson::Problem& problem_;
  Assembly& assembly_;
  compute::Program program_;
  Box box_;
  compute::Launch cell_launch_, wall_launch_;
  Tallies cell_tallies_, wall_tallies_;
};

}  // namespace fieldwalk::multigrid
