// A backward differentiation step solves U = psi + gamma F(U). Each Newton correction solves
// (1 - gamma J) x = psi + gamma F(U) - U. In a gradient flow that operator is symmetric in the inner product
// weighted by 1 / mobility, so conjugate gradients apply, preconditioned by 1 - gamma L.
// Registers: state u, trial U, first the residual r, second the direction p, third (1 - gamma J) p.

// u + sum of weights[j] (history[j] - u); in this form a conserved mode stays exactly as it is.
INLINE lane combine_history(Modes modes, size_t i, int weights) {
  const lane u = modes.state[i];
  lane sum = 0;
  UNROLL for (int j = 0; j < HISTORY; ++j) {
    sum += (real)modes.control[weights + j] * (modes.extra[i + j * FIELDS * REGISTER_LANES] - u);
  }
  return u + sum;
}

// Returns the vector for the next pass; `trial` is updated in place.
INLINE lane implicit_stage(int stage, Modes modes, int field, lane* trial, lane rate, tally* tallies) {
  const size_t i = modes.index + field * REGISTER_LANES;
  const Symbols symbols = symbols_of(modes, field);
  const real gamma = modes.control[GAMMA], alpha = modes.control[ALPHA], beta = modes.control[BETA];
  const lane_mask mobile = symbols.mobility > 0;
  const lane inverse = 1 / (1 + gamma * fmax(-symbols.linear, (real)0));
  const lane weight = mobile ? 1 / symbols.mobility : (lane)0;

  if (stage == STAGE_PREDICT) return *trial = combine_history(modes, i, PREDICTOR);
  if (stage == STAGE_CORRECT) return *trial += alpha * modes.second[i];
  if (stage == STAGE_RESIDUAL) {
    const lane residual = combine_history(modes, i, CORRECTOR) + gamma * rate - *trial;
    const lane error = (real)modes.control[ERROR_CONSTANT] * (*trial - combine_history(modes, i, PREDICTOR));
    const lane correction = inverse * residual;
    tally_solution(modes, symbols, *trial, error, tallies);
    tallies[METHOD_TALLY] += sum_of(correction * correction);
    tallies[METHOD_TALLY + 1] += sum_of(weight * residual * correction);
    modes.first[i] = mobile ? residual : (lane)0;
    modes.second[i] = 0;
    modes.third[i] = 0;
    // A mode without mobility is coupled to no other, so the preconditioner solves for it.
    return *trial += mobile ? (lane)0 : correction;
  }
  const lane direction = modes.second[i], residual = modes.first[i];
  if (stage == STAGE_DIRECTION) {
    const lane remaining = residual - alpha * modes.third[i], next = inverse * remaining + beta * direction;
    *trial += alpha * direction;
    modes.first[i] = remaining;
    modes.second[i] = next;
    return next;
  }
  // With these four, one reduction gives both the step length and the next residual's norm.
  const lane product = direction - gamma * rate;
  modes.third[i] = product;
  tallies[0] += sum_of(weight * direction * product);
  tallies[1] += sum_of(weight * inverse * residual * residual);
  tallies[2] += sum_of(weight * inverse * residual * product);
  tallies[3] += sum_of(weight * inverse * product * product);
  return direction;
}
