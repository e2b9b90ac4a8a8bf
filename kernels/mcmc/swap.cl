// Parallel tempering. Work-item w owns walker w of every temperature, so ensembles stay apart. It offers
// swaps from the hottest pair to the coldest, and first adds to the sums for the evidence:
// Z(beta[t - 1]) / Z(beta[t]) is the mean of likelihood^(beta[t - 1] - beta[t]) at temperature t.

#include "formula/elementary.cl"
#include "random/ranlux.cl"

#define EXCHANGE(type, a, b) \
  {                          \
    const type held = a;     \
    a = b;                   \
    b = held;                \
  }

kernel void swap_walkers(uint walkers, uint temperatures, uint dimension, global const wide* betas,
                         global const wide* references, global real* positions, global wide* log_priors,
                         global wide* log_likelihoods, global ulong* streams, global wide* ratio_sums) {
  const size_t walker = get_global_id(0);
  if (walker >= walkers) return;
  Ranlux random;
  ranlux_load(&random, streams + walker, walkers);
  for (uint t = 1; t < temperatures; ++t) {
    const size_t hot = (size_t)t * walkers + walker;
    ratio_sums[hot] += exp((betas[t - 1] - betas[t]) * (log_likelihoods[hot] - references[t]));
  }
  for (uint t = temperatures - 1; t > 0; --t) {
    const size_t hot = (size_t)t * walkers + walker, cold = hot - walkers;
    const wide rise = (betas[t - 1] - betas[t]) * (log_likelihoods[hot] - log_likelihoods[cold]);
    if (!(rise > lane_log_of_normal(uniform_of_word(ranlux_pair(&random)[0])))) continue;
    EXCHANGE(wide, log_priors[hot], log_priors[cold])
    EXCHANGE(wide, log_likelihoods[hot], log_likelihoods[cold])
    for (uint k = 0; k < dimension; ++k)
      EXCHANGE(real, positions[hot * dimension + k], positions[cold * dimension + k])
  }
  ranlux_store(&random, streams + walker, walkers);
}
