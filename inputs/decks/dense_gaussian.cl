// -x^T Q x / 2. SIZE_x is the length of the parameter x as a compile-time constant.
real log_likelihood(const Parameters* p, const Data* d) {
  real total = 0;
  for (int i = 0; i < SIZE_x; ++i) {
    real row = 0;
    for (int j = 0; j < SIZE_x; ++j) row += d->Q[i * d->Q_cols + j] * p->x[j];
    total += p->x[i] * row;
  }
  return -total / 2;
}
