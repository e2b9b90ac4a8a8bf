// Fluxes, gradients and point values of a solution. They follow the discrete equation: u is linear from each
// centre to each face, with a kink where k jumps.

// Mirrors `ReadingTerms` in solvers/multigrid/readings.cpp.
typedef struct {
  double spacing[3];
  double drop[3];
  double uniform_resistivity[3];
  int is_uniform;
  int resistivity_stride;
  int flux_walls;  // One bit per face; the wall values of these faces are fluxes.
  int unused;
} Terms;

#define SOLUTION                                                                             \
  Box box, Terms terms, global const wide *resistivity, global const wide *wall_resistivity, \
      global const wide *wall_values, global const wide *u
#define SOLUTION_NAMES box, terms, resistivity, wall_resistivity, wall_values, u

INLINE wide resistivity_at(SOLUTION, int cell, int axis) {
  return terms.is_uniform ? terms.uniform_resistivity[axis]
                          : resistivity[(size_t)axis * terms.resistivity_stride + cell];
}

INLINE bool is_removed(SOLUTION, int cell) {
  bool removed = true;
  for (int axis = 0; axis < box.dimensions; ++axis)
    removed &= isinf(resistivity_at(SOLUTION_NAMES, cell, axis));
  return removed;
}

INLINE bool faces_wall(Box box, Site site, int axis, int side) {
  return is_outermost(box, site, axis, side) && !is_periodic(box, axis);
}

// What u gains on crossing a face, by leaving its period.
INLINE wide seam(SOLUTION, Site site, int axis, int side) {
  return !is_outermost(box, site, axis, side) ? 0 : side ? -terms.drop[axis] : terms.drop[axis];
}

typedef struct {
  wide rise;      // From the cell's centre to the face.
  wide inflow;    // Per area.
  wide rounding;  // The size of what was subtracted to get it.
} Face;

INLINE Face face_of(SOLUTION, Site site, int axis, int side) {
  Face face = {0, 0, 0};
  const wide own = resistivity_at(SOLUTION_NAMES, site.index, axis), half_cell = terms.spacing[axis] / 2;
  const bool at_wall = faces_wall(box, site, axis, side);
  const int next = at_wall ? wall_index(box, site, axis, side) : next_index(box, site, axis, side);
  const wide other = at_wall ? wall_values[next] : u[next] + seam(SOLUTION_NAMES, site, axis, side);
  if (at_wall && (terms.flux_walls >> (2 * axis + side) & 1)) {
    if (own == 0 || is_removed(SOLUTION_NAMES, site.index)) return face;
    face.inflow = other;
  } else {
    const wide resistance =
        half_cell * (own + (at_wall ? wall_resistivity[next] : resistivity_at(SOLUTION_NAMES, next, axis)));
    if (resistance == 0 || (at_wall && own == 0)) return face;
    face.inflow = (other - u[site.index]) / resistance;
    face.rounding = (fabs(other) + fabs(u[site.index])) / resistance;
  }
  if (own < INFINITY) face.rise = face.inflow * own * half_cell;
  return face;
}

INLINE Tally add_inflow(Tally sum, Face face, wide factor) {
  return combine(sum, tally_of(factor * face.inflow, fabs(factor) * face.rounding, 0));
}

// Tallies the flux into the domain per cell volume, and its rounding, through one wall.
kernel void wall_inflow(SOLUTION, int wall, global Tally* partials) {
  local Tally scratch[GROUP_SIZE];
  Tally sum = tally_of(0, 0, 0);
  for (int place = get_global_id(0); place < cells_on_wall(box, wall); place += get_global_size(0)) {
    const Face face = face_of(SOLUTION_NAMES, site_on_wall(box, wall, place), wall / 2, wall % 2);
    sum = add_inflow(sum, face, 1 / terms.spacing[wall / 2]);
  }
  leave_tally(sum, scratch, partials, 0);
}

// The same from one held region.
kernel void region_inflow(SOLUTION, global const ushort* labels, int label, global Tally* partials) {
  local Tally scratch[GROUP_SIZE];
  Tally sum = tally_of(0, 0, 0);
  FOR_EACH_XYZ(box) {
    for (int column = x; column < min(x + LANES, box.cells[0]); ++column) {
      const Site site = site_at(box, column, y, z);
      if (labels[site.index] != label) continue;
      for (int wall = 0; wall < 2 * box.dimensions; ++wall) {
        const Face face = face_of(SOLUTION_NAMES, site, wall / 2, wall % 2);
        sum = add_inflow(sum, face, -1 / terms.spacing[wall / 2]);
      }
    }
  }
  leave_tally(sum, scratch, partials, 0);
}

// Lowers found[wall] to the first held cell that touches that wall at another value, and found[6] to the
// first that so touches another region.
kernel void find_contacts(SOLUTION, global const ushort* labels, global int* found) {
  FOR_EACH_XYZ(box) {
    for (int column = x; column < min(x + LANES, box.cells[0]); ++column) {
      const Site site = site_at(box, column, y, z);
      if (labels[site.index] == FREE || labels[site.index] == REMOVED) continue;
      for (int wall = 0; wall < 2 * box.dimensions; ++wall) {
        const int axis = wall / 2, side = wall % 2;
        const bool at_wall = faces_wall(box, site, axis, side);
        const int next = at_wall ? wall_index(box, site, axis, side) : next_index(box, site, axis, side);
        const bool touches = at_wall ? wall_resistivity[next] == 0
                                     : resistivity[next] == 0 && labels[next] != labels[site.index];
        const wide other = at_wall ? wall_values[next] : u[next];
        if (touches && fabs(other - u[site.index]) > 1e-12 * fabs(other))
          atomic_min(found + (at_wall ? wall : 6), site.index);
      }
    }
  }
}

// A cell's source without the fluxes through the walls of one axis.
INLINE wide inner_source(SOLUTION, global const wide* source, Site site, int axis) {
  wide value = source[site.index];
  for (int side = 0; side < 2; ++side) {
    if (faces_wall(box, site, axis, side))
      value -= face_of(SOLUTION_NAMES, site, axis, side).inflow / terms.spacing[axis];
  }
  return value;
}

// What sampling at a cell's centre may add to the sum of the source, along one axis. The midpoint rule errs
// by a 24th of the second differences on smooth data, and by up to a quarter at a jump. Beside an insulator,
// whose surface is known to half a cell, the sources beyond have no say.
INLINE wide sampling_error(SOLUTION, global const wide* source, Site site, int axis) {
  if (isinf(resistivity_at(SOLUTION_NAMES, site.index, axis))) return 0;
  const int last = box.cells[axis] - 1, first = max(min(site.at[axis] - 1, last - 2), 0);
  wide difference = 0;
  for (int step = 0; step < 3; ++step) {
    const int cell = site.index + (min(first + step, last) - site.at[axis]) * stride_of(box, axis);
    if (isinf(resistivity_at(SOLUTION_NAMES, cell, axis)))
      return fabs(inner_source(SOLUTION_NAMES, source, site, axis)) / 2;
    difference += (step == 1 ? -2 : 1) * inner_source(SOLUTION_NAMES, source, site_of(box, cell), axis);
  }
  return fabs(difference) / 4;
}

// The sum of those over the axes, and a share of the source itself.
kernel void source_errors(SOLUTION, global const wide* source, wide share, global wide* errors) {
  FOR_EACH_XYZ(box) {
    for (int column = x; column < min(x + LANES, box.cells[0]); ++column) {
      const Site site = site_at(box, column, y, z);
      wide error = share * fabs(source[site.index]);
      for (int axis = 0; axis < box.dimensions; ++axis)
        error += sampling_error(SOLUTION_NAMES, source, site, axis);
      errors[site.index] = error;
    }
  }
}

kernel void gradient(SOLUTION, int axis, global wide* out) {
  FOR_EACH_XYZ(box) {
    for (int column = x; column < min(x + LANES, box.cells[0]); ++column) {
      const Site site = site_at(box, column, y, z);
      const wide rise =
          face_of(SOLUTION_NAMES, site, axis, 1).rise - face_of(SOLUTION_NAMES, site, axis, 0).rise;
      out[site.index] = rise / terms.spacing[axis];
    }
  }
}

// The derivative of any other field: central differences, or one-sided ones beside the box's faces and
// removed cells.
kernel void differentiate(SOLUTION, int axis, global const wide* field, global wide* out) {
  FOR_EACH_XYZ(box) {
    for (int column = x; column < min(x + LANES, box.cells[0]); ++column) {
      const Site site = site_at(box, column, y, z);
      wide rise = 0, steps = 0;
      for (int side = 0; side < 2; ++side) {
        const int next = next_index(box, site, axis, side);
        const bool is_cut =
            is_outermost(box, site, axis, side) && (!is_periodic(box, axis) || terms.drop[axis] != 0);
        if (is_cut || is_removed(SOLUTION_NAMES, next)) continue;
        rise += (2 * side - 1) * (field[next] - field[site.index]);
        steps += 1;
      }
      out[site.index] = rise / (max(steps, 1.0) * terms.spacing[axis]);
    }
  }
}

// u at points given in cells from the lower corner, or NaN inside a removed cell. Each of the nearest centres
// is first carried towards the walls beside the point; then pairs are merged axis by axis.
kernel void probe(SOLUTION, global const double4* points, global wide* values) {
  const double4 given = points[get_global_id(0)];
  const wide point[3] = {given.x, given.y, given.z};
  int at[3], side[3];
  wide towards_face[3];
  for (int axis = 0; axis < 3; ++axis) {
    at[axis] = clamp((int)point[axis], 0, box.cells[axis] - 1);
    const wide offset = axis < box.dimensions ? point[axis] - at[axis] - 0.5 : 0;
    side[axis] = offset > 0;
    towards_face[axis] = min(2 * fabs(offset), 1.0);
  }
  const Site home = site_at(box, at[0], at[1], at[2]);
  int cell[8];
  wide value[8];
  for (int corner = 0; corner < 1 << box.dimensions; ++corner) {
    Site site = home;
    value[corner] = 0;
    for (int axis = 0; axis < box.dimensions; ++axis) {
      if (!(corner >> axis & 1) || faces_wall(box, home, axis, side[axis])) continue;
      value[corner] += seam(SOLUTION_NAMES, site, axis, side[axis]);
      site = site_of(box, next_index(box, site, axis, side[axis]));
    }
    cell[corner] = site.index;
    value[corner] += u[site.index];
    for (int axis = 0; axis < box.dimensions; ++axis) {
      if (faces_wall(box, home, axis, side[axis]))
        value[corner] += towards_face[axis] * face_of(SOLUTION_NAMES, site, axis, side[axis]).rise;
    }
  }
  for (int axis = 0; axis < box.dimensions; ++axis) {
    for (int near = 0; near < 1 << box.dimensions; near += 2 << axis) {
      const int far = near + (1 << axis);
      const wide own = resistivity_at(SOLUTION_NAMES, cell[near], axis);
      const wide beyond = resistivity_at(SOLUTION_NAMES, cell[far], axis);
      if (own > 0 && own < INFINITY) {
        value[near] += towards_face[axis] * own / (own + beyond) * (value[far] - value[near]);
      } else if (is_removed(SOLUTION_NAMES, cell[near]) && towards_face[axis] > 1 - 1e-9) {
        cell[near] = cell[far];
        value[near] = value[far];
      }
    }
  }
  values[get_global_id(0)] = is_removed(SOLUTION_NAMES, cell[0]) ? NAN : value[0];
}
