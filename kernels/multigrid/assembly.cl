// From the values of a deck's formulas to the arrays of equation.cl.

// A cell's label is FREE, REMOVED, or its region's number from 1.
#define FREE 0
#define REMOVED 0xFFFF

// Turns conductivities or transfer coefficients into resistivities.
kernel void invert(ulong first, int count, wide factor, global wide* values) {
  FOR_EACH_NODE(index, 0, count) values[first + index] = factor / fabs(values[first + index]);
}

kernel void label_removed(int cells, int arrays, global const wide* resistivity, global ushort* labels) {
  FOR_EACH_NODE(cell, 0, cells) {
    bool removed = true;
    for (int array = 0; array < arrays; ++array) removed &= isinf(resistivity[(size_t)array * cells + cell]);
    labels[cell] = removed ? REMOVED : FREE;
  }
}

// Holds the cells where `inside` is not 0. Lowers `overlap` to the first that another region holds.
kernel void label_region(int cells, int arrays, global const wide* inside, int label,
                         global wide* resistivity, global ushort* labels, global int* overlap) {
  FOR_EACH_NODE(cell, 0, cells) {
    if (inside[cell] == 0) continue;
    if (labels[cell] != FREE && labels[cell] != REMOVED) {
      atomic_min(overlap, cell);
      continue;
    }
    labels[cell] = label;
    for (int array = 0; array < arrays; ++array) resistivity[(size_t)array * cells + cell] = 0;
  }
}

// Adds a wall's flux to the source of the free cells beside it. `labels` may be null.
kernel void add_wall_flux(Box box, int wall, wide spacing, global const wide* wall_values,
                          global const ushort* labels, global wide* source) {
  FOR_EACH_NODE(place, 0, cells_on_wall(box, wall)) {
    const Site site = site_on_wall(box, wall, place);
    if (!labels || labels[site.index] == FREE)
      source[site.index] += wall_values[wall_index(box, site, wall / 2, wall % 2)] / spacing;
  }
}
