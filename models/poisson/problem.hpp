#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "frameworks/grid/formulas.hpp"
#include "models/domain/domain.hpp"

namespace fieldwalk::poisson {

/// One of the problem's formulas, with the key to blame for a bad value.
struct Term {
  grid::Formula formula;
  inputs::Entry entry;
};

struct Wall {
  domain::Face::Kind kind = domain::Face::Kind::Unset;
  Term value;     ///< The value, the flux or the ambient value.
  Term transfer;  ///< Infinite for a value, and 0 for a flux.
};

struct Region {
  std::string name;
  Term where, value;
};

struct Integral {
  std::string name;
  Term integrand;
};

/// What [multigrid] asks for besides the field.
struct Requests {
  inputs::Entry homogenize, capacitance;
};

/// -div(k grad u) + c u = f as a deck states it, checked as far as is possible without visiting the cells.
struct Problem {
  static constexpr std::size_t max_regions = 30000;

  /// `grid` comes from `domain::read_grid`.
  Problem(inputs::Deck& deck, const grid::Grid& grid, const Requests& requests);

  /// Whether k, c and each transfer coefficient are constants, no cell is held or removed, and u has no
  /// drop over a period.
  bool is_uniform() const;
  bool is_periodic(int axis) const {
    return walls[2 * std::size_t(axis)].kind == domain::Face::Kind::Periodic;
  }
  bool has_wall(int face) const { return face < 2 * grid.dimensions && !is_periodic(face / 2); }

  grid::Grid grid;
  grid::Formulas formulas;         ///< Its one field is u.
  std::vector<Term> conductivity;  ///< One, or one per axis.
  Term absorption, source;
  std::optional<Term> exact;
  std::array<Wall, 6> walls;
  std::vector<Region> regions;
  std::vector<domain::Probe> probes;
  std::vector<Integral> integrals;
  std::optional<int> homogenized_axis;
  std::vector<std::size_t> capacitance;  ///< Places in `regions`.

 private:
  void read_model(const inputs::Entry& table);
  void read_regions(const inputs::Entry& table, const inputs::Entry& wanted);
  void read_walls(inputs::Deck& deck);
  void homogenize(const inputs::Entry& request);
};

}  // namespace fieldwalk::poisson
