// Factors K = L L^T row by row, and solves L z = y along the way.
real log_likelihood(const Parameters* p, const Data* d) {
  real L[SIZE_x][SIZE_x], z[SIZE_x], total = 0;
  for (int i = 0; i < SIZE_x; ++i) {
    z[i] = d->y[i];
    for (int j = 0; j <= i; ++j) {
      const real distance = (d->x[i] - d->x[j]) / p->rho;
      real entry = p->alpha * p->alpha * exp(-distance * distance / 2) + (i == j ? p->sigma : 0);
      for (int k = 0; k < j; ++k) entry -= L[i][k] * L[j][k];
      L[i][j] = i == j ? sqrt(entry) : entry / L[j][j];
      if (j < i) z[i] -= L[i][j] * z[j];
    }
    total += normal_lpdf(z[i], 0, L[i][i]);
    z[i] /= L[i][i];
  }
  return total;
}
