"""The benchmark's posteriors as NumPyro models, with the parameters of the decks, in the same order."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from numpyro import factor, sample
from numpyro.distributions import constraints

Data = dict[str, Any]


def flat(name: str, support: Any = constraints.real, shape: tuple[int, ...] = ()) -> Any:
    return sample(name, dist.ImproperUniform(support, (), shape))


def eight_schools(data: Data) -> None:
    eta = sample("eta", dist.Normal(0, 1).expand([8]))
    mu = sample("mu", dist.Normal(0, 5))
    tau = sample("tau", dist.HalfCauchy(5))
    sample("y", dist.Normal(mu + tau * eta, data["sigma"]), obs=data["y"])


def garch11(data: Data) -> None:
    mu, alpha0 = flat("mu"), flat("alpha0", constraints.positive)
    alpha1 = flat("alpha1", constraints.unit_interval)
    beta1 = flat("beta1", constraints.interval(0, 1 - alpha1))

    def step(variance: Any, shock: Any) -> tuple[Any, Any]:
        return shock + beta1 * variance, variance

    shocks = alpha0 + alpha1 * (data["y"] - mu) ** 2
    variances = jax.lax.scan(step, data["sigma1"] ** 2, shocks, unroll=20)[1]
    sample("y", dist.Normal(mu, jnp.sqrt(variances)), obs=data["y"])


def gauss_mix(data: Data) -> None:
    mu = flat("mu", constraints.ordered_vector, (2,))
    factor("mu_prior", dist.Normal(0, 2).log_prob(mu))
    sigma = sample("sigma", dist.HalfNormal(2).expand([2]))
    theta = sample("theta", dist.Beta(5, 5))
    first, second = (dist.Normal(mu[k], sigma[k]).log_prob(data["y"]) for k in range(2))
    factor("y", jnp.logaddexp(jnp.log(theta) + first, jnp.log1p(-theta) + second))


def gp_regr(data: Data) -> None:
    rho = sample("rho", dist.Gamma(25, 4))
    alpha = sample("alpha", dist.HalfNormal(2))
    sigma = sample("sigma", dist.HalfNormal(1))
    x = data["x"]
    covariance = alpha**2 * jnp.exp(-0.5 * ((x[:, None] - x) / rho) ** 2) + sigma * jnp.eye(len(x))
    sample("y", dist.MultivariateNormal(0, covariance), obs=data["y"])


def kidiq(data: Data) -> None:
    beta = flat("beta", shape=(2,))
    sigma = sample("sigma", dist.HalfCauchy(2.5))
    sample("y", dist.Normal(beta[0] + beta[1] * data["mom_iq"], sigma), obs=data["kid_score"])


def kilpisjarvi(data: Data) -> None:
    alpha = sample("alpha", dist.Normal(data["pmualpha"], data["psalpha"]))
    beta = sample("beta", dist.Normal(data["pmubeta"], data["psbeta"]))
    sigma = flat("sigma", constraints.positive)
    sample("y", dist.Normal(alpha + beta * data["x"], sigma), obs=data["y"])


def lotka_volterra(data: Data) -> None:
    """With the deck's four Runge-Kutta steps between readings."""
    theta = flat("theta", constraints.positive, (4,))
    prior = dist.Normal(jnp.array([1, 0.05, 1, 0.05]), jnp.array([0.5, 0.05, 0.5, 0.05]))
    factor("theta_prior", prior.log_prob(theta))
    start = sample("z_init", dist.LogNormal(jnp.log(10), 1).expand([2]))
    sigma = sample("sigma", dist.LogNormal(-1, 1).expand([2]))

    # The two species are separate scalars, so that a step is element-wise over the chains and fuses.
    def growth(u: Any, v: Any) -> tuple[Any, Any]:
        return u * (theta[0] - theta[1] * v), v * (theta[3] * u - theta[2])

    def step(z: Any, h: Any) -> tuple[Any, Any]:
        slopes = [growth(*z)]
        for share in (0.5, 0.5, 1):
            slopes.append(growth(z[0] + share * h * slopes[-1][0], z[1] + share * h * slopes[-1][1]))
        z = tuple(x + h / 6 * (a + 2 * (b + c) + d) for x, a, b, c, d in zip(z, *slopes, strict=True))
        return z, z

    steps = jnp.repeat(jnp.diff(data["ts"], prepend=0) / 4, 4)
    path = jnp.stack(jax.lax.scan(step, (start[0], start[1]), steps, unroll=2)[1], axis=1)
    seen = jnp.vstack([data["y_init"], data["y"]])
    sample("y", dist.Normal(jnp.log(jnp.vstack([start, path[3::4]])), sigma), obs=jnp.log(seen))


def sblrc(data: Data) -> None:
    beta = sample("beta", dist.Normal(0, 10).expand([5]))
    sigma = sample("sigma", dist.HalfNormal(10))
    sample("y", dist.Normal(data["X"] @ beta, sigma), obs=data["y"])


def logistic(data: Data) -> None:
    beta = sample("beta", dist.Normal(0, 1).expand([100]))
    sample("y", dist.BernoulliLogits(data["X"] @ beta), obs=data["y"])


# Each model, and the length of each parameter; 0 is a scalar.
MODELS: dict[str, tuple[Callable[[Data], None], dict[str, int]]] = {
    "eight_schools": (eight_schools, {"eta": 8, "mu": 0, "tau": 0}),
    "garch11": (garch11, {"mu": 0, "alpha0": 0, "alpha1": 0, "beta1": 0}),
    "gauss_mix": (gauss_mix, {"mu": 2, "sigma": 2, "theta": 0}),
    "gp_regr": (gp_regr, {"rho": 0, "alpha": 0, "sigma": 0}),
    "kidiq": (kidiq, {"beta": 2, "sigma": 0}),
    "kilpisjarvi": (kilpisjarvi, {"alpha": 0, "beta": 0, "sigma": 0}),
    "lotka_volterra": (lotka_volterra, {"theta": 4, "z_init": 2, "sigma": 2}),
    "sblrc": (sblrc, {"beta": 5, "sigma": 0}),
    "logistic": (logistic, {"beta": 100}),
}
