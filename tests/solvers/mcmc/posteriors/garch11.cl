real log_likelihood(const Parameters* p, const Data* d) {
  real variance = d->sigma1 * d->sigma1, total = 0;
  for (int t = 0; t < d->y_size; ++t) {
    const real square = (d->y[t] - p->mu) * (d->y[t] - p->mu);
    total -= (square / variance + log(variance)) / 2;
    variance = p->alpha0 + p->alpha1 * square + p->beta1 * variance;
  }
  return total;
}
