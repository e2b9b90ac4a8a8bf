"""The GPU peer for k = 1: a jitted V(2,2) cycle on 2^m - 1 vertices per axis, in float64.

usage: jax_peer.py N; prints one JSON object.
"""

import json
import statistics
import sys
import time
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)

CHEBYSHEV_WEIGHTS = (0.5695, 1.7319)
Field: TypeAlias = jax.Array


def defect(u: Field, f: Field, h: float) -> Field:
    padded = jnp.pad(u, 1)
    total = 6 * u
    for axis in range(3):
        for shifted in (slice(2, None), slice(None, -2)):
            total = total - padded[tuple(shifted if a == axis else slice(1, -1) for a in range(3))]
    return f - total / h**2


def relax(u: Field, f: Field, h: float) -> Field:
    for weight in CHEBYSHEV_WEIGHTS:
        u = u + weight * h * h / 6 * defect(u, f, h)
    return u


def full_weighting(fine: Field) -> Field:
    n = fine.shape[0]
    for axis in range(3):
        below, at, above = (jax.lax.slice_in_dim(fine, k, n - 2 + k, 2, axis) for k in range(3))
        fine = 0.25 * below + 0.5 * at + 0.25 * above
    return fine


def interpolate(coarse: Field) -> Field:
    for axis in range(3):
        below, at, above = (
            jax.lax.pad(coarse, 0.0, [(k, 2 - k, 1) if a == axis else (0, 0, 0) for a in range(3)])
            for k in range(3)
        )
        coarse = at + 0.5 * (below + above)
    return coarse


def cycle(u: Field, f: Field, h: float) -> Field:
    if f.shape[0] == 1:
        return f * h * h / 6
    u = relax(u, f, h)
    coarse = full_weighting(defect(u, f, h))
    return relax(u + interpolate(cycle(jnp.zeros_like(coarse), coarse, 2 * h)), f, h)


@jax.jit
def solve(f: Field) -> Any:
    h = 1 / (f.shape[0] + 1)
    goal = 1e-10 * jnp.linalg.norm(f)
    return jax.lax.while_loop(
        lambda state: (jnp.linalg.norm(defect(state[0], f, h)) > goal) & (state[1] < 50),
        lambda state: (cycle(state[0], f, h), state[1] + 1),
        (jnp.zeros_like(f), 0),
    )


def main() -> None:
    f = jax.random.normal(jax.random.key(0), (int(sys.argv[1]),) * 3)
    iterations = int(solve(f)[1])
    times = []
    for _ in range(5):
        start = time.perf_counter()
        jax.block_until_ready(solve(f))
        times.append(time.perf_counter() - start)
    print(json.dumps({"seconds": statistics.median(times), "iterations": iterations}))


if __name__ == "__main__":
    main()
