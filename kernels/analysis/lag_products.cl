// products[lag] += the sum over rows t of y(t) y(t - lag), for many series side by side.
//
// Series lie in panels, [panel, row, PANEL]. The first `lags` rows of a panel came before those to be added.
// A work-item takes RUN lags, and keeps the values that they need in a window of registers.

#define UNROLL _Pragma("unroll")

__kernel void add_lag_products(__global const real* restrict values, __global real* restrict products,
                               int lags, int rows, int panel_rows) {
  const int column = get_local_id(0) * LANES, first_lag = get_group_id(0) % (lags / RUN) * RUN;
  const size_t panel = get_group_id(0) / (lags / RUN);
  __global const real* now = values + (panel * panel_rows + lags) * PANEL + column;
  __global const real* earlier = now - first_lag * PANEL;
  products += (panel * lags + first_lag) * PANEL + column;

  // Row t is kept in window[t % RUN].
  lane sums[RUN], window[RUN];
  UNROLL for (int k = 0; k < RUN; ++k) {
    sums[k] = LOAD_LANES(products + k * PANEL);
    window[k] = LOAD_LANES(earlier + (k - RUN) * PANEL);
  }
  for (int start = 0; start < rows; start += RUN, now += RUN * PANEL, earlier += RUN * PANEL) {
    UNROLL for (int t = 0; t < RUN; ++t) {
      const lane value = LOAD_LANES(now + t * PANEL);
      window[t] = LOAD_LANES(earlier + t * PANEL);
      UNROLL for (int k = 0; k < RUN; ++k) sums[k] += value * window[(t - k + RUN) % RUN];
    }
  }
  UNROLL for (int k = 0; k < RUN; ++k) STORE_LANES(sums[k], products + k * PANEL);
}
