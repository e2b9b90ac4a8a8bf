"""NumPyro's AIES and vectorised NUTS, compiled ahead and started from draws of the posterior.

They are spared all that can be: no draw leaves the device, only each group's mean. NUTS works in coordinates
whitened by the posterior's covariance, which is an ideal dense mass matrix at less than its cost.
"""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro.infer import AIES
from numpyro.infer.hmc import hmc
from numpyro.infer.util import constrain_fn, potential_energy, unconstrain_fn
from numpyro_models import MODELS

numpyro.enable_x64()
numpyro.enable_validation(False)


class Posterior:
    """A model as functions of flat vectors: `free` is unconstrained, and `natural` is as in the deck."""

    def __init__(self, case: str, data_file: Path) -> None:
        self.model, self.lengths = MODELS[case]
        data = {name: np.array(value, float) for name, value in json.loads(data_file.read_text()).items()}
        self.arguments = (data,)
        self.ends = np.cumsum([max(length, 1) for length in self.lengths.values()])
        self.dimension = int(self.ends[-1])

    def named(self, vector: Any) -> dict[str, Any]:
        parts = zip(self.lengths.items(), jnp.split(vector, self.ends[:-1]), strict=True)
        return {name: part if length else part[0] for (name, length), part in parts}

    def joined(self, values: dict[str, Any]) -> Any:
        return jnp.hstack([values[name] for name in self.lengths])

    def potential(self, free: Any) -> Any:
        return potential_energy(self.model, self.arguments, {}, self.named(free))

    def natural(self, free: Any) -> Any:
        return self.joined(constrain_fn(self.model, self.arguments, {}, self.named(free)))

    def free(self, natural: Any) -> Any:
        return self.joined(unconstrain_fn(self.model, self.arguments, {}, self.named(natural)))

    def moments(self, free: Any) -> tuple[Any, Any]:
        """Of positions [group, chain, coordinate]: each group's mean, and the variance over all."""
        natural = jax.vmap(jax.vmap(self.natural))(free)
        return natural.mean(axis=1), natural.var(axis=(0, 1))


class Aies:
    """Up to 16 independent ensembles side by side, with the default differential-evolution move."""

    warm_up_calls = 2
    draws_per_call = 10
    steps_per_draw = 5

    def __init__(self, posterior: Posterior, chains: int, tree_depth: int) -> None:
        self.posterior = posterior
        self.groups = next((n for n in (16, 8, 4, 2) if chains // n >= 4 * posterior.dimension), 1)
        self.kernel = AIES(potential_fn=posterior.potential)
        size = chains // self.groups
        keys = np.zeros((size, 2), np.uint32)
        self.blank = self.kernel.init(keys, 0, np.zeros((size, posterior.dimension)), (), {})

    def start(self, free: Any, centre: Any, factor: Any) -> Any:
        def ensemble(z: Any, keys: Any) -> Any:
            inner = self.blank.inner_state._replace(rng_key=keys[0])
            return self.blank._replace(z=z, inner_state=inner, rng_key=keys[1])

        keys = jax.random.split(jax.random.PRNGKey(1), (self.groups, 2))
        return jax.vmap(ensemble)(free.reshape(self.groups, -1, free.shape[1]), keys)

    def advance(self, state: Any, centre: Any, factor: Any, step_size: Any) -> tuple[Any, Any, Any]:
        step = jax.vmap(lambda ensemble: self.kernel.sample(ensemble, (), {}))

        def draw(state: Any, _: None) -> tuple[Any, Any]:
            state = jax.lax.fori_loop(0, self.steps_per_draw, lambda _, state: step(state), state)
            return state, self.posterior.moments(state.z)

        state, moments = jax.lax.scan(draw, state, length=self.draws_per_call)
        return state, moments, state.inner_state.mean_accept_prob.mean()


class Nuts:
    """Chains that share one step size, which the warm-up tunes to NumPyro's default acceptance of 0.8."""

    warm_up_calls = 8

    def __init__(self, posterior: Posterior, chains: int, tree_depth: int) -> None:
        self.posterior = posterior
        self.groups = int(np.gcd(chains, 256))
        self.tree_depth = tree_depth
        self.initialise, self.step = hmc(
            potential_fn_gen=lambda centre, factor: lambda z: posterior.potential(centre + factor @ z)
        )

    def start(self, free: Any, centre: Any, factor: Any) -> Any:
        def chain(z: Any, key: Any) -> Any:
            return self.initialise(
                z,
                num_warmup=0,
                adapt_step_size=False,
                adapt_mass_matrix=False,
                trajectory_length=None,
                max_tree_depth=self.tree_depth,
                model_args=(centre, factor),
                rng_key=key,
            )

        white = jax.scipy.linalg.solve_triangular(factor, (free - centre).T, lower=True).T
        return jax.vmap(chain)(white, jax.random.split(jax.random.PRNGKey(1), len(free)))

    def advance(self, state: Any, centre: Any, factor: Any, step_size: Any) -> tuple[Any, Any, Any]:
        def chain(state: Any) -> Any:
            adapted = state.adapt_state._replace(step_size=step_size)
            return self.step(state._replace(adapt_state=adapted), model_args=(centre, factor))

        state = jax.vmap(chain)(state)
        free = centre + state.z @ factor.T
        means, variances = self.posterior.moments(free.reshape(self.groups, -1, free.shape[1]))
        return state, (means[None], variances[None]), state.accept_prob.mean()


class Peer:
    """One sampler on one posterior, compiled for each count of chains."""

    least_calls = 8

    def __init__(self, sampler: str, posterior: Posterior, counts: list[int], tree_depth: int) -> None:
        self.kind: type[Aies | Nuts] = Aies if sampler == "aies" else Nuts
        self.step_size = np.float64(1.2 * posterior.dimension**-0.25)
        self.is_tuned = False
        size = posterior.dimension
        whitening = (np.zeros(size), np.eye(size))
        with ThreadPoolExecutor(2 * len(counts)) as pool:
            self.programs = {}
            for chains in counts:
                kernel = self.kind(posterior, chains, tree_depth)
                start = jax.jit(kernel.start).lower(np.zeros((chains, size)), *whitening)
                advance = jax.jit(kernel.advance).lower(start.out_info, *whitening, self.step_size)
                self.programs[chains] = pool.submit(start.compile), pool.submit(advance.compile)
            self.to_free = jax.jit(jax.vmap(posterior.free))
            self.to_free(np.zeros((max(counts), size)))

    def measure(self, chains: int, draws: np.ndarray, seconds: float) -> tuple[Any, ...]:
        """Group means [draw, group, parameter], variances [parameter], the time they took, and a remark."""
        start, advance = (program.result() for program in self.programs[chains])
        free = np.asarray(self.to_free(draws))
        whitening = jax.device_put((free.mean(axis=0), np.linalg.cholesky(np.cov(free.T))))
        state = start(free[:chains], *whitening)
        for call in range(2 if self.is_tuned else self.kind.warm_up_calls):
            began = time.perf_counter()
            state, _, acceptance = jax.block_until_ready(advance(state, *whitening, self.step_size))
            call_seconds = time.perf_counter() - began
            if not self.is_tuned:
                self.step_size *= np.exp(
                    np.clip((2 if call < 4 else 1) * (float(acceptance) - 0.8), -0.7, 0.7)
                )
        self.is_tuned = True

        step_size = jax.device_put(self.step_size)
        moments = []
        began = time.perf_counter()
        for _ in range(max(self.least_calls, round(seconds / call_seconds))):
            state, latest, acceptance = advance(state, *whitening, step_size)
            moments.append(latest)
        jax.block_until_ready(state)
        elapsed = time.perf_counter() - began
        means, variances = (np.concatenate(part) for part in zip(*jax.device_get(moments), strict=True))
        return means, variances.mean(axis=0), elapsed, f"acceptance {float(acceptance):.2f}"


def serve(
    pipe: Connection, sampler: str, case: str, data_file: Path, counts: list[int], tree_depth: int
) -> None:
    """Compiles and says so, then answers each request with a measurement or the error that prevented it."""
    peer = Peer(sampler, Posterior(case, data_file), counts, tree_depth)
    pipe.send(jax.devices()[0].device_kind)
    while request := pipe.recv():
        try:
            pipe.send(peer.measure(*request))
        except jax.errors.JaxRuntimeError as error:
            pipe.send(RuntimeError(str(error)))
