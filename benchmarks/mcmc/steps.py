"""Microseconds per stretch-move step of all walkers, in float64: fieldwalk beside JAX and emcee.

usage: python benchmarks/mcmc/steps.py [--device gpu|cpu] [--walkers 64 2048] [--peers jax emcee] [--times]

fieldwalk's time is `seconds.solve` of a whole run: set-up, steps, storing and the final analysis. The peers
store nothing. Compilation is left out for all.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

PROGRAM = Path(os.environ.get("FIELDWALK", Path(__file__).parents[2] / "build" / "fieldwalk")).resolve()
RANDOM = np.random.default_rng(0)
T = np.sort(RANDOM.uniform(0, 10, 1000))
Y = 2 * np.exp(-0.3 * T) * np.sin(1.5 * T + 0.4) + 0.1 + 0.1 * RANDOM.normal(size=1000)


@dataclass
class Target:
    name: str
    formula: str
    log_density: Callable[[Any, Any], Any]  # Of an array module and positions [walker, coordinate].
    centre: list[float]
    spread: float
    cost: float  # Relative, to keep the runs short.

    def start(self, walkers: int) -> np.ndarray:
        return self.centre + self.spread * np.random.default_rng(1).normal(size=(walkers, len(self.centre)))


def string(xp: Any, x: Any) -> Any:
    return -0.5 * xp.sum(xp.diff(x, prepend=0.0, append=0.0) ** 2, axis=-1)


def fit(xp: Any, x: Any) -> Any:
    a, b, c, d, e = (x[:, k, None] for k in range(5))
    return -50 * xp.sum((Y - a * xp.exp(-b * T) * xp.sin(c * T + d) - e) ** 2, axis=-1)


TARGETS = [
    Target("string", "-0.5 * (x[0]^2 + sum((x[1:] - x[:-1])^2) + x[-1]^2)", string, [0.0] * 10, 0.3, 1),
    Target(
        "fit",
        "-50 * sum((y - x[0] * exp(-x[1] * t) * sin(x[2] * t + x[3]) - x[4])^2)",
        fit,
        [2, 0.3, 1.5, 0.4, 0.1],
        0.003,
        100,
    ),
]


def run_fieldwalk(
    target: Target, device: str, walkers: int, burn_in: int, steps: int, thin: int
) -> dict[str, Any]:
    deck = f"""
        solver = "mcmc"
        seed = 1
        data = {{ t = {T.tolist()}, y = {Y.tolist()}, centre = {target.centre} }}
        parameters.x = {{ size = "size(centre)", start = "normal(centre, {target.spread})" }}
        model.log_likelihood = "{target.formula}"
        [mcmc]
        moves = {{ stretch = 1 }}
        walkers = {walkers}
        burn_in = {burn_in}
        steps = {steps}
        thin = {thin}
        """
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "deck.toml").write_text(deck)
        done = subprocess.run(
            [PROGRAM, "run", "deck.toml", "--device", device], cwd=folder, capture_output=True, text=True
        )
        if done.returncode not in (0, 3):
            raise RuntimeError(done.stderr)
        summary: dict[str, Any] = json.loads(
            subprocess.check_output([PROGRAM, "analyze", "--json", "deck.h5"], cwd=folder)
        )
    return summary


def median_seconds(work: Callable[[], object]) -> float:
    work()
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def jax_step(target: Target, walkers: int, steps: int) -> float:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    half, dimension = walkers // 2, len(target.centre)

    def move(key: Any, own: tuple[Any, Any], others: Any) -> tuple[Any, Any]:
        x, density = own
        u = jax.random.uniform(key, (3, half))
        z = (1 + u[0]) ** 2 / 2
        partner = others[(half * u[1]).astype(jnp.int32)]
        proposal = partner + z[:, None] * (x - partner)
        proposed = target.log_density(jnp, proposal)
        taken = jnp.log(u[2]) < (dimension - 1) * jnp.log(z) + proposed - density
        return jnp.where(taken[:, None], proposal, x), jnp.where(taken, proposed, density)

    def step(state: Any, key: Any) -> tuple[Any, None]:
        first, second = jax.random.split(key)
        red = move(first, state[0], state[1][0])
        return (red, move(second, state[1], red[0])), None

    start = tuple((x, target.log_density(jnp, x)) for x in jnp.split(jnp.asarray(target.start(walkers)), 2))
    keys = jax.random.split(jax.random.key(0), steps)
    run = jax.jit(lambda state: jax.lax.scan(step, state, keys, unroll=10)[0])
    return median_seconds(lambda: jax.block_until_ready(run(start))) / steps


def emcee_sampler(target: Target, walkers: int) -> Any:
    import emcee

    return emcee.EnsembleSampler(
        walkers, len(target.centre), lambda x: target.log_density(np, x), vectorize=True
    )


def emcee_step(target: Target, walkers: int, steps: int) -> float:
    sampler = emcee_sampler(target, walkers)
    state = sampler.run_mcmc(target.start(walkers), 1, store=False)
    return (
        median_seconds(lambda: sampler.run_mcmc(state, steps, store=False, skip_initial_state_check=True))
        / steps
    )


def compare_speed(target: Target, walkers: int, options: argparse.Namespace) -> str:
    work = walkers * target.cost
    on_gpu = options.device == "gpu"
    steps = int(np.clip((7e10 if on_gpu else 1e8) / work, 40, 200_000))
    run_fieldwalk(target, options.device, walkers, 0, 1, 1)
    ours = (
        run_fieldwalk(target, options.device, walkers, 0, steps, min(5000, steps))["seconds"]["solve"] / steps
    )
    line = f"{target.name:6} {walkers:6} walkers, {steps:6} steps: fieldwalk {1e6 * ours:9.2f} us"
    for name in options.peers:
        peer_steps = 500 if on_gpu else int(np.clip(2e6 / work, 2, 500))
        theirs = {"jax": jax_step, "emcee": emcee_step}[name](target, walkers, peer_steps)
        line += f" | {name} {1e6 * theirs:9.1f} us, {theirs / ours:5.1f}x"
    return line


def emcee_time(target: Target) -> float:
    sampler = emcee_sampler(target, 64)
    sampler.run_mcmc(target.start(64), 2000 if target.cost > 1 else 8000, thin_by=5)
    return float(5 * sampler.get_autocorr_time(discard=200, quiet=True).mean())


def fieldwalk_time(target: Target, walkers: int, device: str) -> float:
    steps = int(np.clip(1e7 / walkers, 6000, 100_000))
    estimates = run_fieldwalk(target, device, walkers, 2000, steps, 5 if walkers < 10_000 else 20)[
        "parameters"
    ]
    return float(np.mean([estimate["tau"] for estimate in estimates.values()]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="gpu", choices=["gpu", "cpu"])
    parser.add_argument("--walkers", type=int, nargs="+", default=[64, 2048, 65536])
    parser.add_argument("--peers", nargs="*", default=["jax"], choices=["jax", "emcee"])
    parser.add_argument("--times", action="store_true", help="compare autocorrelation times instead of speed")
    options = parser.parse_args()
    os.environ["JAX_PLATFORMS"] = "cuda" if options.device == "gpu" else "cpu"
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    for target in TARGETS:
        reference = emcee_time(target) if options.times else 0
        for walkers in options.walkers:
            if options.times:
                ours = fieldwalk_time(target, walkers, options.device)
                print(
                    f"{target.name:6} {walkers:6} walkers: tau {ours:.1f}, {ours / reference:.2f}x emcee's",
                    flush=True,
                )
            else:
                print(compare_speed(target, walkers, options), flush=True)


if __name__ == "__main__":
    main()
