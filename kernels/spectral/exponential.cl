// Krogstad's (2005) exponential Runge-Kutta method of order 4 for u' = F(u), about a diagonal part L of F.
// With z = hL, G = F(u) + noise, and D(U) = F(U) - F(u) - L (U - u):
//
//   U2 = u + h/2 phi1(z/2) G
//   U3 = U2 + h phi2(z/2) D2
//   U4 = u + h phi1 G + 2h phi2 D3
//   u+ = u + h phi1 G + h (2 phi2 - 4 phi3) (D2 + D3) + h (4 phi3 - phi2) D4
//
// F(u+) starts the next step, and putting its D in place of D4 gives an embedded method of order 3.
// Registers: state u, trial U, first F(u), second D2 + D3, third D4 and then F(u+).

typedef struct {
  lane one, two, three;
} Phi;

// phi(k + 1) = (phi(k) - 1/k!) / z, with phi0 = exp(z); near 0, the series of phi3 and the same backwards.
INLINE Phi phi_functions(lane z) {
  const lane_mask small = fabs(z) < (real)0.25;
  Phi series, direct;
  series.three = (real)(1.0 / 6227020800);
  real coefficient = (real)(1.0 / 6227020800);
  UNROLL for (int n = 13; n > 3; --n) series.three = series.three * z + (coefficient *= n);
  series.two = series.three * z + (real)0.5;
  series.one = series.two * z + 1;
  if (ALL_LANES(small)) return series;
  const lane reciprocal = 1 / z;
  direct.one = (lane_exp(fmax(z, (real)-60)) - 1) * reciprocal;
  direct.two = (direct.one - 1) * reciprocal;
  direct.three = (direct.two - (real)0.5) * reciprocal;
  const Phi phi = {small ? series.one : direct.one, small ? series.two : direct.two,
                   small ? series.three : direct.three};
  return phi;
}

// A force, constant over the step, under which u' = L u gains exactly the variance of its noise:
// thermal h phi1(2z), where phi1(2z) = phi1(z) (1 + z phi1(z) / 2).
INLINE lane noise_force(Modes modes, Symbols symbols, size_t i, real h) {
#if NOISY
  const lane z = h * symbols.linear, phi = phi_functions(z).one;
  const lane force = modes.extra[i] * sqrt(symbols.thermal * (1 + z * phi / 2) / (h * phi));
  return modes.wave.live ? force : (lane)0;
#else
  return 0;
#endif
}

// Takes U and F(U), and returns the next U.
INLINE lane exponential_stage(int stage, Modes modes, int field, lane trial, lane rate, tally* tallies) {
  const size_t i = modes.index + field * REGISTER_LANES;
  const real h = modes.control[STEP];
  const Symbols symbols = symbols_of(modes, field);
  const bool commits = stage == STAGE_SECOND && modes.control[ACCEPTED] != 0;
  const lane u = commits ? trial : modes.state[i], first_rate = commits ? modes.third[i] : modes.first[i];
  const lane second = stage > STAGE_THIRD ? modes.second[i] : (lane)0;
  const lane fourth = stage == STAGE_ESTIMATE ? modes.third[i] : (lane)0;
  const lane change = rate - first_rate - symbols.linear * (trial - u);
  const Phi phi = phi_functions((stage <= STAGE_THIRD ? h / 2 : h) * symbols.linear);
  const lane last_weight = h * (4 * phi.three - phi.two), middle_weight = h * (2 * phi.two - 4 * phi.three);

  if (stage == STAGE_ESTIMATE) {
    modes.third[i] = rate;
    tally_solution(modes, symbols, trial, last_weight * (change - fourth), tallies);
    // The embedded method cannot see an error in forcing that depends on time alone; these differences can.
    const lane slope = middle_weight * fourth, bend = middle_weight * (fourth - second);
    tallies[METHOD_TALLY] += sum_of(slope * slope);
    tallies[METHOD_TALLY + 1] += sum_of(bend * bend);
    // The step itself, and the error if L damped none of it.
    const lane moved = trial - u, undamped = h * (change - fourth) * (real)(1.0 / 6);
    tallies[METHOD_TALLY + 2] += sum_of(moved * moved);
    tallies[METHOD_TALLY + 3] += sum_of(undamped * undamped);
    return trial;
  }
  if (stage == STAGE_THIRD) {
    modes.second[i] = change;
    return trial + h * phi.two * change;
  }
  const lane euler = h * phi.one * (NOISY ? first_rate + noise_force(modes, symbols, i, h) : first_rate);
  if (stage == STAGE_SECOND) {
    if (commits) {
      modes.state[i] = u;
      modes.first[i] = first_rate;
    }
    return u + euler / 2;
  }
  if (stage == STAGE_FOURTH) {
    modes.second[i] = second + change;
    return u + (euler + 2 * h * phi.two * change);
  }
  modes.third[i] = change;
  return u + (euler + middle_weight * second + last_weight * change);
}
