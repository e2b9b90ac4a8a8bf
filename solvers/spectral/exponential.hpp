#pragma once

#include "solvers/spectral/judge.hpp"

/// The launches of the exponential method, kernels/spectral/exponential.cl.
namespace fieldwalk::spectral::exponential {

constexpr int evaluations_per_step = 4;

/// Queues the rate, energy and norms of the trial solution, which must be the state. Attempts may follow.
void queue_start(Pipeline& pipeline, const Judge& judge, const phase_field::Equations& equations);

/// Queues one attempt. It first makes the last one the state, if that was accepted.
void queue_attempt(Pipeline& pipeline, const Judge& judge, const phase_field::Equations& equations,
                   Judging judging);

}  // namespace fieldwalk::spectral::exponential
