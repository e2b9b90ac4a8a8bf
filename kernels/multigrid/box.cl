// The layout of one level of cells. Rows are padded to `pitch`, a multiple of LANES, so that every row
// starts on a vector boundary. Mirrors `Box` in solvers/multigrid/box.hpp.
typedef struct {
  int cells[3];
  int pitch;
  int dimensions;
  int periodic;  // One bit per axis.
  int span[3];   // The cells that one work-item visits.
  int walls[6];  // Where each face starts in an array of wall values.
} Box;

INLINE bool is_periodic(Box box, int axis) { return (box.periodic >> axis) & 1; }

INLINE int stride_of(Box box, int axis) {
  return axis == 0 ? 1 : axis == 1 ? box.pitch : box.pitch * box.cells[1];
}

// A cell, or LANES cells along x.
typedef struct {
  int at[3];
  int index;
} Site;

INLINE Site site_at(Box box, int x, int y, int z) {
  const Site site = {{x, y, z}, x + box.pitch * (y + box.cells[1] * z)};
  return site;
}

INLINE Site site_of(Box box, int index) {
  const int row = (uint)index / (uint)box.pitch, z = (uint)row / (uint)box.cells[1];
  const Site site = {{index - row * box.pitch, row - z * box.cells[1], z}, index};
  return site;
}

// The wall that faces a site, on side 0 or 1 of an axis.
INLINE int wall_index(Box box, Site site, int axis, int side) {
  const int across = axis == 0 ? site.at[1] + box.cells[1] * site.at[2]
                               : site.at[0] + box.pitch * site.at[axis == 1 ? 2 : 1];
  return box.walls[2 * axis + side] + across;
}

INLINE bool is_outermost(Box box, Site site, int axis, int side) {
  return site.at[axis] == (side ? box.cells[axis] - 1 : 0);
}

// The next cell on one side, wrapped around the box.
INLINE int next_index(Box box, Site site, int axis, int side) {
  const int steps = is_outermost(box, site, axis, side) ? 1 - box.cells[axis] : 1;
  return site.index + (side ? steps : -steps) * stride_of(box, axis);
}

// Walls are numbered 2 axis + side.
INLINE int cells_on_wall(Box box, int wall) {
  return box.cells[wall < 2 ? 1 : 0] * box.cells[wall < 4 ? 2 : 1];
}

INLINE Site site_on_wall(Box box, int wall, int place) {
  const int width = box.cells[wall < 2 ? 1 : 0], fast = place % width, slow = place / width;
  const int depth = wall % 2 ? box.cells[wall / 2] - 1 : 0;
  return wall < 2   ? site_at(box, depth, fast, slow)
         : wall < 4 ? site_at(box, fast, depth, slow)
                    : site_at(box, fast, slow, depth);
}
