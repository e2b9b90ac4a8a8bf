"""What a JAX user would write, in float64. Compilation is never timed."""

import os
import time
from collections.abc import Callable
from typing import Any

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

jax.config.update("jax_enable_x64", True)

CHURCH_EPS = 0.1
CHURCH_CIRCLES = [
    (1 / 2, 1 / 2, 1 / 5),
    (1 / 4, 3 / 4, 2 / 15),
    (1 / 2, 5 / 4, 2 / 15),
    (1, 1 / 4, 1 / 10),
    (3 / 2, 1 / 4, 1 / 10),
    (1, 1, 1 / 4),
    (3 / 2, 3 / 2, 1 / 4),
]


def median_seconds(run: Callable[[], Any]) -> float:
    jax.block_until_ready(run())
    times = []
    for _ in range(3):
        start = time.perf_counter()
        jax.block_until_ready(run())
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def squared_wave_numbers(shape: tuple[int, ...], spacing: float) -> jax.Array:
    axes = [np.fft.fftfreq(n, spacing) for n in shape[:-1]] + [np.fft.rfftfreq(shape[-1], spacing)]
    squares = [jnp.asarray(2 * np.pi * k) ** 2 for k in np.meshgrid(*axes, indexing="ij", sparse=True)]
    return sum(squares[1:], squares[0])


def evaluation_seconds(shape: tuple[int, ...]) -> float:
    """Inverse transform, cubic, forward transform and a semi-implicit Euler update, on a periodic grid."""
    k2 = squared_wave_numbers(shape, 1.0)
    decay = 1 / (1 + 0.1 * k2 * k2)
    gain = -0.1 * k2 * decay
    start = jnp.fft.rfftn(0.1 * jax.random.normal(jax.random.key(0), shape))
    cells = 2e8 if jax.default_backend() == "gpu" else 1e7
    steps = 10 * int(np.clip(cells / np.prod(shape) / 10, 1, 20))

    @jax.jit
    def run(series: jax.Array, decay: jax.Array, gain: jax.Array) -> jax.Array:
        def step(_: int, series: jax.Array) -> jax.Array:
            u = jnp.fft.irfftn(series, shape)
            return decay * series + gain * jnp.fft.rfftn(u * u * u - u)

        return jax.lax.fori_loop(0, steps, step, series, unroll=10)

    return median_seconds(lambda: run(start, decay, gain)) / steps


def church_start(cells: int) -> NDArray[np.float64]:
    """On points that include both probes."""
    x, y = np.meshgrid(*2 * [np.arange(cells) * 2 * np.pi / cells])
    distance = np.min([np.hypot(x - a * np.pi, y - b * np.pi) - r * np.pi for a, b, r in CHURCH_CIRCLES], 0)
    return -1 + np.where(distance < 0, 2 * np.exp(-(CHURCH_EPS**2) / np.minimum(distance, -1e-9) ** 2), 0)


def church_run(cells: int, steps: int, end: float) -> Callable[[float], jax.Array]:
    """Church II by Krogstad's ETDRK4, as a function of the constant S that joins the linear part.

    It returns the field at the two probes at the start of each step.
    """
    shape, h = (cells, cells), end / steps
    k2 = squared_wave_numbers(shape, 2 * np.pi / cells)
    start = jnp.fft.rfftn(church_start(cells))
    probes = np.array([cells // 4, 3 * cells // 4])

    def phi(z: jax.Array) -> list[jax.Array]:
        """exp and phi1 to phi3, as means over a circle around z (Kassam and Trefethen 2005)."""
        w = z[..., None] + jnp.exp(1j * np.pi * (np.arange(16) + 0.5) / 16)
        values = [jnp.exp(w)]
        for constant in (1, 1, 0.5):
            values.append((values[-1] - constant) / w)
        return [value.mean(-1).real for value in values]

    @jax.jit
    def run(stabilizer: float) -> jax.Array:
        z = -h * k2 * (CHURCH_EPS**2 * k2 + stabilizer)
        (half, half1, half2, _), (whole, phi1, phi2, phi3) = phi(z / 2), phi(z)

        def rest(series: jax.Array) -> tuple[jax.Array, jax.Array]:
            u = jnp.fft.irfftn(series, shape)
            return -h * k2 * jnp.fft.rfftn(u * (u * u - 1 - stabilizer)), u[probes, probes]

        def step(series: jax.Array, _: None) -> tuple[jax.Array, jax.Array]:
            first, at_probes = rest(series)
            midpoint, euler = half * series + half1 / 2 * first, whole * series + phi1 * first
            second = rest(midpoint)[0] - first
            third = rest(midpoint + half2 * second)[0] - first
            fourth = rest(euler + 2 * phi2 * third)[0] - first
            return euler + (2 * phi2 - 4 * phi3) * (second + third) + (4 * phi3 - phi2) * fourth, at_probes

        return jax.lax.scan(step, start, length=steps, unroll=4)[1]

    return run


def crossing_times(values: jax.Array, end: float) -> list[float]:
    """Where each column first falls through 0, by linear interpolation."""
    times = []
    for column in np.asarray(values).T:
        after = int(np.argmax(column < 0))
        share = column[after - 1] / (column[after - 1] - column[after])
        times.append((after - 1 + share) * end / len(column) if after > 0 else np.nan)
    return times
