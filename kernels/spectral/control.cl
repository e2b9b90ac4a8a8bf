// Step control, in one work-group. It depends on neither the grid nor the model.

#include "spectral/names.cl"

// TEAM work-items add up one tally's partial results.
#define GROWTH 1.5f
#define TEAMS (LOCAL_SIZE / TEAM)
#define CONTROL_KERNEL __kernel __attribute__((reqd_work_group_size(LOCAL_SIZE, 1, 1))) void

typedef struct {
  __global const wide* partials;
  int tallies, groups;
} Partials;

// Reduces the tallies of up to three kernels, one after the other, into `totals`.
INLINE void add_up(Partials a, Partials b, Partials c, bool maxima, __local wide* scratch,
                   __local wide* totals) {
  const int id = get_local_id(0), count = a.tallies + b.tallies + c.tallies;
  for (int first = 0; first < count; first += TEAMS) {
    const int t = first + id / TEAM;
    const Partials from = t < a.tallies ? a : t < a.tallies + b.tallies ? b : c;
    const size_t row = t - (t < a.tallies               ? 0
                            : t < a.tallies + b.tallies ? a.tallies
                                                        : a.tallies + b.tallies);
    wide total = maxima ? -INFINITY : 0;
    _Pragma("unroll 8") for (int g = id % TEAM; g < (t < count ? from.groups : 0); g += TEAM) {
      const wide value = from.partials[row * from.groups + g];
      total = maxima ? fmax(total, value) : total + value;
    }
    scratch[id] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id % TEAM == 0 && t < count) {
      for (int i = 1; i < TEAM; ++i) total = maxima ? fmax(total, scratch[id + i]) : total + scratch[id + i];
      totals[t] = total;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

CONTROL_KERNEL total(__global const wide* partials, int first, int tallies, int groups, int maxima,
                     __global wide* results) {
  __local wide scratch[LOCAL_SIZE], totals[MOST_TOTALS];
  const Partials all = {partials + (size_t)first * groups, tallies, groups}, none = {partials, 0, 0};
  add_up(all, none, none, maxima, scratch, totals);
  for (int t = get_local_id(0); t < tallies; t += LOCAL_SIZE) results[t] = totals[t];
}

// A field's error is measured against its variation, or a part of its mean or its past if it has little.
INLINE wide scale_of(__local const wide* control, __local const wide* sums, wide peak) {
  const wide size = sqrt(sums[SQUARES]), rounding = 8 * control[EPSILON] * size / control[TOLERANCE];
  return fmax(fmax(sqrt(sums[VARYING_SQUARES]), rounding), fmax((wide)1e-2 * size, (wide)1e-3 * peak));
}

// An exponential step's error for one field, in tolerances.
INLINE wide exponential_error(__local const wide* control, __local const wide* sums, wide allowed) {
  const wide embedded = sqrt(sums[ERROR_SQUARES]), slope = sqrt(sums[METHOD_TALLY]),
             bend = sqrt(sums[METHOD_TALLY + 1]);
  // The third difference of the forcing, extrapolated from the first and the second.
  const wide forcing = bend > 0 ? (wide)0.1 * bend * bend / (slope + bend) : 0;
  // L damps the slow motion of an interface although the equation does not, so a long step lags, with a small
  // estimate. The estimate must also be small beside the step's own motion, unless it is small even undamped
  // and added up over the longest step.
  const wide above_rounding = embedded - 4 * control[EPSILON] * sqrt(sums[SQUARES]);
  const wide lag =
      above_rounding > 0 ? above_rounding / (4 * sqrt(control[TOLERANCE] * sums[METHOD_TALLY + 2])) : 0;
  const wide undamped = sqrt(sums[METHOD_TALLY + 3]) * control[LONGEST] / control[STEP];
  return fmax(fmax(embedded, forcing) / allowed, fmin(lag, undamped / allowed));
}

// The largest error of any field, in tolerances.
INLINE wide error_of(__local const wide* control, Counts counts, __local const wide* sums, int judging) {
  wide worst = 0;
  for (int f = 0; f < counts.fields; ++f, sums += FIELD_TALLIES) {
    const wide peak = control[counts.peaks + f];
    const wide allowed = control[TOLERANCE] * fmax(control[counts.scales + f], scale_of(control, sums, peak));
    // A field that leaves zero has no scale yet; it may do so in a short step.
    if (allowed == 0 || (peak == 0 && control[STEP] <= (wide)1e-6 * control[LONGEST])) continue;
    worst = fmax(worst, judging == JUDGE_IMPLICIT ? sqrt(sums[ERROR_SQUARES]) / allowed
                                                  : exponential_error(control, sums, allowed));
  }
  return worst;
}

INLINE wide side_of(__local const wide* control, Counts counts, __local const wide* probes, int event) {
  return sign(probes[counts.probes - counts.events + event] - control[counts.levels + event]);
}

INLINE int verdict_on(__local const wide* control, Counts counts, __local const wide* probes, wide size,
                      wide energy, wide error, int judging) {
  if (judging == JUDGE_IMPLICIT && control[VERDICT] != GOOD) return control[VERDICT];
  if (!isfinite(size + energy + error)) return NOT_FINITE;
  if (judging == JUDGE_START) return GOOD;
  if (control[FIXED] == 0) {
    if (error > 1) return INACCURATE;
    if (control[DISSIPATIVE] != 0 && energy > control[ENERGY] + control[ENERGY_ROUNDING]) return ENERGY_ROSE;
  }
  for (int e = 0; e < counts.events; ++e) {
    const wide side = control[counts.sides + e];
    if (fabs(side) == 1 && side_of(control, counts, probes, e) != side) return CROSSED;
  }
  return GOOD;
}

// Gustafsson's PI controller. A multistep method must lengthen its steps slowly.
INLINE wide next_step(__local const wide* control, int verdict, wide error, int judging) {
  const float order = judging == JUDGE_IMPLICIT ? HISTORY + 1 : 4, target = 0.6f,
              now = fmax((float)error, 1e-8f) / target;
  if (verdict == INACCURATE) return control[STEP] * clamp(0.9f * pow(now, -1 / order), 0.1f, 0.9f);
  if (verdict != GOOD) return control[STEP] * (verdict == NOT_FINITE ? (wide)0.25 : (wide)0.5);
  const float growth = judging == JUDGE_IMPLICIT ? GROWTH : 5,
              before = fmax((float)control[LAST_ERROR], 1e-3f) / target;
  const float factor = control[FIXED] != 0
                           ? growth
                           : clamp(pow(now, -0.8f / order) * pow(before, 0.24f / order), 0.2f, growth);
  // A step that was cut short to land on a time says nothing against the one proposed.
  if (judging == JUDGE_EXPONENTIAL && factor > 1) return fmax(control[STEP] * factor, control[PROPOSED]);
  return control[STEP] * factor;
}

INLINE void choose_step(__local wide* control) {
  const wide left = control[STOP] - control[TIME], step = fmin(control[PROPOSED], control[LONGEST]);
  control[PROPOSED] = step;
  control[STEP] = left <= step * (wide)1.000001            ? left
                  : control[FIXED] == 0 && left < 2 * step ? left / 2
                                                           : step;
}

INLINE void decide(__local wide* control, Counts counts, __local const wide* totals, __global wide* log,
                   int judging) {
  __local const wide *sums = totals + 1 + counts.integrals, *probes = sums + counts.fields * FIELD_TALLIES;
  wide energy = totals[0] * control[CELL_VOLUME], size = 0;
  for (int f = 0; f < counts.fields; ++f) {
    energy += sums[f * FIELD_TALLIES + GRADIENT_ENERGY] * control[VOLUME];
    size += sums[f * FIELD_TALLIES + SQUARES] +
            (judging == JUDGE_START ? 0 : sums[f * FIELD_TALLIES + ERROR_SQUARES]);
  }
  const bool lands = control[STEP] == control[STOP] - control[TIME];
  const wide time = judging == JUDGE_START ? control[TIME]
                    : lands                ? control[STOP]
                                           : control[TIME] + control[STEP];
  log += (int)control[ROWS] * (2 + counts.probes + counts.integrals);
  log[0] = time;
  log[1] = energy;
  for (int p = 0; p < counts.probes; ++p) log[2 + p] = probes[p];
  for (int i = 0; i < counts.integrals; ++i)
    log[2 + counts.probes + i] = totals[1 + i] * control[CELL_VOLUME];
  if (judging == JUDGE_NOTHING) return;

  const wide error = judging == JUDGE_START ? 0 : error_of(control, counts, sums, judging);
  const int verdict = verdict_on(control, counts, probes, size, energy, error, judging);
  control[VERDICT] = verdict;
  control[ACCEPTED] = verdict == GOOD;
  if (judging != JUDGE_START) {
    control[ATTEMPTS] += 1;
    if (verdict != CROSSED) control[PROPOSED] = next_step(control, verdict, error, judging);
    if (verdict == GOOD) control[LAST_ERROR] = error;
    if (verdict != GOOD && verdict != CROSSED) control[LAST_FAULT] = verdict;
    const wide strictest = control[TOLERANCE] / (1000 * control[EPSILON]);
    control[STRICTNESS] = fmin(
        verdict == ENERGY_ROSE ? 10 * (control[STRICTNESS] + 1) : (wide)0.9 * control[STRICTNESS], strictest);
    if (verdict == GOOD)
      control[ENERGY_RISES] += control[DISSIPATIVE] * (energy > control[ENERGY] + control[ENERGY_ROUNDING]);
  }
  if (verdict == GOOD) {
    control[TIME] = time;
    control[ENERGY] = energy;
    control[ROWS] += 1;
    for (int f = 0; f < counts.fields; ++f) {
      control[counts.peaks + f] = fmax(control[counts.peaks + f], sqrt(sums[f * FIELD_TALLIES + SQUARES]));
      control[counts.scales + f] = scale_of(control, sums + f * FIELD_TALLIES, control[counts.peaks + f]);
    }
    for (int e = 0; e < counts.events; ++e) {
      if (control[counts.sides + e] == 0) control[counts.sides + e] = side_of(control, counts, probes, e);
    }
  }
  // A fixed exponential step cannot be tried again, shorter.
  const bool final =
      verdict == CROSSED || judging == JUDGE_START || (judging == JUDGE_EXPONENTIAL && control[FIXED] != 0);
  control[ACTIVE] = control[TIME] < control[STOP] && (verdict == GOOD || !final);
  if (verdict != CROSSED) choose_step(control);
}

// Accepts or rejects the trial solution, logs it, and chooses the next step.
CONTROL_KERNEL judge(__global wide* block, Counts counts, __global const wide* row_partials,
                     __global const wide* column_partials, __global const wide* probe_partials, int judging,
                     int gate) {
  __local wide scratch[LOCAL_SIZE], totals[MOST_TOTALS], control[MOST_CONTROLS];
  if (block[gate] == 0) return;
  for (int i = get_local_id(0); i < counts.log; i += LOCAL_SIZE) control[i] = block[i];
  const Partials rows = {row_partials, 1 + counts.integrals, counts.row_groups};
  const Partials columns = {column_partials, counts.fields * FIELD_TALLIES, counts.column_groups};
  const Partials probes = {probe_partials, counts.probes, counts.column_groups};
  add_up(rows, columns, probes, false, scratch, totals);
  if (get_local_id(0) == 0) decide(control, counts, totals, block + counts.log, judging);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_local_id(0); i < counts.log; i += LOCAL_SIZE) block[i] = control[i];
}

INLINE void begin_gradients(__local wide* control, Counts counts, __local const wide* sums) {
  wide squares = 0, residual = 0;
  for (int f = 0; f < counts.fields; ++f, sums += FIELD_TALLIES) {
    const wide allowed = control[TOLERANCE] * fmax(control[counts.scales + f], scale_of(control, sums, 0));
    if (allowed != 0) squares += sums[METHOD_TALLY] / allowed / allowed;
    residual += sums[METHOD_TALLY + 1];
  }
  const wide norm = sqrt(squares) * (1 + control[STRICTNESS]), before = control[NEWTON_NORM];
  control[NEWTON_NORM] = norm;
  control[FIRST_RESIDUAL] = residual;
  control[ALPHA] = control[BETA] = control[GAIN_SO_FAR] = 0;
  control[DIRECTION_GAIN] = 1;
  if (!isfinite(residual + squares)) control[VERDICT] = NOT_FINITE;
  // Rounding leaves a residual too, which no correction removes.
  const bool corrected = control[CORRECTIONS] > 0, stalled = norm > before / 2;
  const bool converged = corrected && norm * (stalled ? 1 : fmax(control[GAIN], (wide)1)) < (wide)0.5;
  if (corrected && !converged && (control[CORRECTIONS] == 6 || norm > 2 * before))
    control[VERDICT] = NO_CONVERGENCE;
  control[CORRECTIONS] += 1;
  control[SOLVED] = converged || control[VERDICT] != GOOD;
  control[ITERATING] = control[SOLVED] == 0 && residual > 0;
  control[CORRECTING] = control[SOLVED] == 0 && control[ITERATING] == 0;
}

// The slowest modes, the motions of interfaces, leave the smallest residuals. The iteration's polynomial at
// zero, the sum of the reciprocal Ritz values, says by how much.
INLINE void continue_gradients(__local wide* control, Counts counts, __local const wide* sums) {
  wide dots[4] = {0, 0, 0, 0};
  for (int f = 0; f < counts.fields; ++f) {
    for (int d = 0; d < 4; ++d) dots[d] += sums[f * FIELD_TALLIES + d];
  }
  control[ITERATIONS] += 1;
  if (!(dots[0] > 0)) {
    control[VERDICT] = isfinite(dots[0]) ? NEGATIVE_CURVATURE : NOT_FINITE;
    control[ITERATING] = 0;
    control[SOLVED] = 1;
    return;
  }
  const wide alpha = dots[1] / dots[0],
             next = fmax(dots[1] - alpha * (2 * dots[2] - alpha * dots[3]), (wide)0);
  control[ALPHA] = alpha;
  control[BETA] = next / dots[1];
  control[GAIN_SO_FAR] += alpha * control[DIRECTION_GAIN];
  control[DIRECTION_GAIN] = 1 + next / dots[1] * control[DIRECTION_GAIN];
  const wide gain = fmax(control[GAIN], control[GAIN_SO_FAR]),
             reduction = sqrt(next / control[FIRST_RESIDUAL]);
  if (gain * control[NEWTON_NORM] * reduction < (wide)0.2 || reduction < (wide)1e-4 ||
      control[ITERATIONS] > 1000) {
    control[ITERATING] = 0;
    control[CORRECTING] = 1;
    control[GAIN] = fmax(control[GAIN_SO_FAR], (wide)0.8 * control[GAIN]);
  }
}

// The scalars of conjugate gradients, after a residual or after a product.
CONTROL_KERNEL gradients(__global wide* block, Counts counts, __global const wide* column_partials,
                         int gate) {
  __local wide scratch[LOCAL_SIZE], totals[MOST_TOTALS], control[MOST_CONTROLS];
  if (block[gate] == 0) return;
  for (int i = get_local_id(0); i < counts.log; i += LOCAL_SIZE) control[i] = block[i];
  const Partials columns = {column_partials, counts.fields * FIELD_TALLIES, counts.column_groups};
  const Partials none = {column_partials, 0, 0};
  add_up(columns, none, none, false, scratch, totals);
  if (get_local_id(0) == 0) {
    if (gate == ITERATING) {
      continue_gradients(control, counts, totals);
    } else {
      begin_gradients(control, counts, totals);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_local_id(0); i < counts.log; i += LOCAL_SIZE) block[i] = control[i];
}
