// Names that the kernels and the host share: this file is both OpenCL C and C++.
// NOLINTBEGIN

// What the columns kernel does between its transforms.
enum Stage {
  STAGE_RELAY,  // nothing: it only starts or continues a chain of passes
  STAGE_LOAD,   // the outputs become the trial solution
  STAGE_EULER,  // a semi-implicit Euler step, the least that one evaluation can do
  STAGE_SECOND,
  STAGE_THIRD,
  STAGE_FOURTH,
  STAGE_COMBINE,
  STAGE_ESTIMATE,
  STAGE_PREDICT,
  STAGE_RESIDUAL,
  STAGE_DIRECTION,
  STAGE_PRODUCT,
  STAGE_CORRECT
};

// On an axis that is not fused, a kernel runs once for each part, with VkFFT in between.
enum { READ_PART, WORK_PART, WRITE_PART };

// What the spectrum kernel adds up for each field and axis: the power in the top third of the spectrum and in
// the middle third, each also as thermal noise alone would leave it; the power of all modes but the mean; and
// the top third's, times the rate at which L damps it.
enum { TOP_POWER, TOP_THERMAL, MIDDLE_POWER, MIDDLE_THERMAL, VARYING_POWER, TOP_DAMPING, SPECTRUM_TALLIES };

// What a stage adds up for each field; the last four are the method's own.
enum {
  ERROR_SQUARES,
  SQUARES,
  VARYING_SQUARES,
  GRADIENT_ENERGY,
  METHOD_TALLY,
  FIELD_TALLIES = METHOD_TALLY + 4
};

// The earlier solutions that the implicit method keeps, which is also its order.
enum { HISTORY = 4 };

// The control block lives on the device, so that many steps are judged without a word from the host. It
// starts with these numbers. A kernel returns at once if its gate is 0.
enum Control {
  ALWAYS,      // a gate: 1
  ACTIVE,      // a gate: there are steps to take
  ITERATING,   // a gate: conjugate gradients have not converged
  CORRECTING,  // a gate: they have, and the correction is still to be made
  SOLVED,      // a gate: Newton's method has ended
  TIME,
  STEP,      // of the attempt under way
  PROPOSED,  // what it would be if no time had to be landed on
  STOP,      // the next time to land on
  LONGEST,   // step
  FIXED,     // 1 if the error is not controlled
  TOLERANCE,
  ACCEPTED,    // 1 if the trial solution is the solution at TIME
  VERDICT,     // on the last attempt
  LAST_FAULT,  // the verdict on the last one that was rejected
  LAST_ERROR,
  ENERGY,
  ENERGY_ROUNDING,  // how far rounding can move it
  ENERGY_RISES,     // in fixed steps
  DISSIPATIVE,      // 1 if the energy must fall
  VOLUME,
  CELL_VOLUME,
  EPSILON,
  ATTEMPTS,  // since the host last looked
  ROWS,      // of the log
  GAMMA,
  ERROR_CONSTANT,
  ALPHA,
  BETA,
  ITERATIONS,
  CORRECTIONS,
  STRICTNESS,      // a rise of the energy divides Newton's tolerance by 1 + this, for a while
  NEWTON_NORM,     // of the preconditioned residual, in tolerances
  FIRST_RESIDUAL,  // r . z when conjugate gradients began
  GAIN,            // the true correction is at most this many times the preconditioned residual
  GAIN_SO_FAR,
  DIRECTION_GAIN,
  PREDICTOR,
  CORRECTOR = PREDICTOR + HISTORY,
  STIFFNESS = CORRECTOR + HISTORY  // the coefficients of L; after them come the lists that Counts places
};

enum Verdict { GOOD, INACCURATE, NOT_FINITE, ENERGY_ROSE, NEGATIVE_CURVATURE, NO_CONVERGENCE, CROSSED };

enum Judging {
  JUDGE_START,  // the trial solution is the state
  JUDGE_EXPONENTIAL,
  JUDGE_IMPLICIT,
  JUDGE_NOTHING  // only log the attempt
};

enum { MOST_CONTROLS = 1024, MOST_TOTALS = 512 };

// A row of the log is the time, the energy, the probes (those of events last) and the integrals.
typedef struct {
  int fields, probes, events, integrals;
  int row_groups, column_groups;
  int peaks;   // where each field's largest root mean square is
  int scales;  // what its error is measured against
  int levels;  // each event's level
  int sides;   // the side of it that the probe was on: -1, 1, or 0 if on it; 2 once the event is over
  int log;
} Counts;

// NOLINTEND
