double2 growth(const Parameters* p, double2 z) {
  return z * (double2)(p->theta[0] - p->theta[1] * z.y, p->theta[3] * z.x - p->theta[2]);
}

real misfit(const Parameters* p, global const real* seen, double2 z) {
  if (!(z.x > 0 && z.y > 0)) return -INFINITY;
  return normal_lpdf(log(seen[0] / z.x), 0, p->sigma[0]) + normal_lpdf(log(seen[1] / z.y), 0, p->sigma[1]);
}

// Four classical Runge-Kutta steps between readings.
real log_likelihood(const Parameters* p, const Data* d) {
  double2 z = (double2)(p->z_init[0], p->z_init[1]);
  real total = misfit(p, d->y_init, z);
  for (int n = 0; n < d->y_rows; ++n) {
    const real h = (d->ts[n] - (n > 0 ? d->ts[n - 1] : 0)) / 4;
    for (int part = 0; part < 4; ++part) {
      const double2 a = growth(p, z), b = growth(p, z + h / 2 * a);
      const double2 c = growth(p, z + h / 2 * b), e = growth(p, z + h * c);
      z += h / 6 * (a + 2 * (b + c) + e);
    }
    total += misfit(p, d->y + n * d->y_cols, z);
  }
  return total;
}
