// Visiting a box in vectors of LANES cells along x, and fetching their neighbours. LANES is 4 or 8.

#define FOR_EACH_AXIS(axis) _Pragma("unroll") for (int axis = 0; axis < DIMENSIONS; ++axis)

#define FOR_SPAN(box, axis, name, step)                              \
  for (int name = get_global_id(axis) * box.span[axis],              \
           name##_end = min(name + box.span[axis], box.cells[axis]); \
       name < name##_end; name += step)

// On a CPU a work-item takes whole rows. On a GPU it takes one vector and marches with it, so that the
// cache still holds the planes behind it.
#if GROUP_SIZE == 1
#define FOR_EACH_XYZ(box) FOR_SPAN(box, 2, z, 1) FOR_SPAN(box, 1, y, 1) FOR_SPAN(box, 0, x, LANES)
#elif DIMENSIONS == 3
#define FOR_EACH_XYZ(box)                                       \
  const int x = get_global_id(0) * LANES, y = get_global_id(1); \
  if (x < box.cells[0] && y < box.cells[1]) _Pragma("unroll 1") FOR_SPAN(box, 2, z, 1)
#else
#define FOR_EACH_XYZ(box)                 \
  const int x = get_global_id(0) * LANES; \
  if (x < box.cells[0]) FOR_SPAN(box, 2, z, 1) _Pragma("unroll 1") FOR_SPAN(box, 1, y, 1)
#endif

// Starts to bring a field into the cache for the march's later steps. Unlike an early load, that takes no
// registers. `lead` is how far ahead the kernel reads already.
#if IS_NVIDIA && DIMENSIONS > 1
#define AHEAD 2
#define FETCH_AHEAD(field, box, site, lead)                                     \
  if ((site).at[DIMENSIONS - 1] + (lead) + AHEAD < (box).cells[DIMENSIONS - 1]) \
  __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(                            \
      (field) + ((site).index + ((lead) + AHEAD) * stride_of(box, DIMENSIONS - 1))))
#else
#define FETCH_AHEAD(field, box, site, lead)
#endif

// A work-item takes NODES_PER_ITEM of the nodes, or cells, from `first` to before `end`.
#define FOR_EACH_NODE(node, first, end)                                                                      \
  for (int node = (first) + get_global_id(0) * NODES_PER_ITEM, node##_end = min(node + NODES_PER_ITEM, end); \
       node < node##_end; ++node)

#define LANE_AT(pointer, index) (*(global lane*)((pointer) + (index)))
#define WIDE_LANE_AT(pointer, index) (*(global wide_lane*)((pointer) + (index)))

#if LANES == 4
typedef JOIN(REAL, 2) half_lane;
#define SHIFT_UP(type, first, v) (type)(first, v.s012)
#define SHIFT_DOWN(type, v, last) (type)(v.s123, last)
#define INTERLEAVE(a, b) (lane)(a.s0, b.s0, a.s1, b.s1)
#define FOLD_LANES(f, v) f(f(v.s0, v.s1), f(v.s2, v.s3))
#else
typedef JOIN(REAL, 4) half_lane;
#define SHIFT_UP(type, first, v) (type)(first, v.s012, v.s3456)
#define SHIFT_DOWN(type, v, last) (type)(v.s123, v.s4567, last)
#define INTERLEAVE(a, b) (lane)(a.s0, b.s0, a.s1, b.s1, a.s2, b.s2, a.s3, b.s3)
#define FOLD_LANES(f, v) f(f(f(v.s0, v.s1), f(v.s2, v.s3)), f(f(v.s4, v.s5), f(v.s6, v.s7)))
#endif

// mask ? a : b. NVIDIA's compiler makes three bitwise operations of that, unless it is given lane by lane.
#if GROUP_SIZE == 1
#define PICKED(type) mask ? a : b
#else
#define PICKED_LANE(number) mask.s##number ? a.s##number : b.s##number
#define PICKED(type) (type)(EACH_LANE(PICKED_LANE))
#endif
INLINE lane pick(lane_mask mask, lane a, lane b) { return PICKED(lane); }
INLINE wide_lane wide_pick(wide_mask mask, wide_lane a, wide_lane b) { return PICKED(wide_lane); }

INLINE wide plus(wide a, wide b) { return a + b; }
INLINE wide sum_of_lanes(wide_lane v) { return FOLD_LANES(plus, v); }

// A preconditioner needs no correctly rounded quotient.
INLINE lane reciprocal(lane value) {
#if REAL_BYTES == 4
  return native_recip(value);
#else
  return 1 / value;
#endif
}

// 1 / diagonal, or 0 for an empty row.
INLINE lane inverse_or_zero(lane diagonal) { return pick(diagonal > 0, reciprocal(diagonal), 0); }

INLINE int_lane columns(Site site) { return site.at[0] + LANE_INDICES; }

INLINE int_lane is_at(Site site, int axis, int place) {
  return axis == 0 ? columns(site) == place : (int_lane)(site.at[axis] == place ? -1 : 0);
}

// Defines `function(field, walls, box, site, axis, side, centre)`: the neighbours of a site on one side.
// Beyond a wall they come from `walls`, or are zero if that is null. There is no branch, so a GPU issues all
// of a stencil's loads at once.
#define DEFINE_NEIGHBOURS(function, scalar, vector, to_mask, choose)                                         \
  INLINE vector function(global const scalar* field, global const scalar* walls, Box box, Site site,         \
                         int axis, int side, vector centre) {                                                \
    const bool ends_row = site.at[0] + LANES >= box.cells[0];                                                \
    const bool along_row = axis == 0 && side == 1;                                                           \
    const bool outermost = along_row ? ends_row : is_outermost(box, site, axis, side);                       \
    const bool beyond = outermost && !is_periodic(box, axis);                                                \
    const int next =                                                                                         \
        along_row ? site.index + (ends_row ? -site.at[0] : LANES) : next_index(box, site, axis, side);       \
    global const scalar* place = walls && beyond ? walls + wall_index(box, site, axis, side) : field + next; \
    const scalar kept = !walls && beyond ? 0 : 1;                                                            \
    if (axis != 0) return kept * *(global const vector*)place;                                               \
    const scalar end = kept * *place;                                                                        \
    if (side == 0) return SHIFT_UP(vector, end, centre);                                                     \
    return choose(to_mask(columns(site) == box.cells[0] - 1), end, SHIFT_DOWN(vector, centre, end));         \
  }

DEFINE_NEIGHBOURS(neighbours, real, lane, to_lane_mask, pick)
DEFINE_NEIGHBOURS(wide_neighbours, wide, wide_lane, to_wide_mask, wide_pick)

// A e and the diagonal of A, at one site.
typedef struct {
  lane product;
  lane diagonal;
} Row;
