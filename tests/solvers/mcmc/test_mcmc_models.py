"""What a deck can say, and what its result holds."""

import os
import subprocess

import numpy as np
import pytest
from scipy import optimize, special, stats

SHORT = "[mcmc]\nwalkers = 32\nburn_in = 0\nsteps = 8\nthin = 1\n"


def kepler(mean, e):
    return optimize.brentq(lambda E: E - e * np.sin(E) - mean, mean - 1, mean + 1, xtol=1e-15)


# u is in (0, 1), v in (-40, 40), and w in (0.01, 50).
FUNCTIONS = {
    "exp(v)": lambda u, v, w: np.exp(v),
    "log(w) + log10(u) + log1p(u) + expm1(u)": lambda u, v, w: (
        np.log(w) + np.log10(u) + np.log1p(u) + np.expm1(u)
    ),
    "sqrt(w) * abs(v) + sign(v) + floor(v) * ceil(w)": lambda u, v, w: (
        np.sqrt(w) * abs(v) + np.sign(v) + np.floor(v) * np.ceil(w)
    ),
    "min(v, w) + 2 * max(v, u) + hypot(v, w)": lambda u, v, w: (
        np.minimum(v, w) + 2 * np.maximum(v, u) + np.hypot(v, w)
    ),
    "mod(v, w) + mod(w, v)": lambda u, v, w: np.mod(v, w) + np.mod(w, v),
    "sin(v) + 2 * cos(v) + tan(u)": lambda u, v, w: np.sin(v) + 2 * np.cos(v) + np.tan(u),
    "asin(u) + 2 * acos(u) + atan(v) + atan2(v, u - 0.5)": lambda u, v, w: (
        np.arcsin(u) + 2 * np.arccos(u) + np.arctan(v) + np.arctan2(v, u - 0.5)
    ),
    "sinh(u) + 2 * cosh(u) + tanh(v)": lambda u, v, w: np.sinh(u) + 2 * np.cosh(u) + np.tanh(v),
    "erf(u) + 2 * erfc(u) + lgamma(w)": lambda u, v, w: (
        special.erf(u) + 2 * special.erfc(u) + special.gammaln(w)
    ),
    "inv_logit(30 * v)": lambda u, v, w: special.expit(30 * v),
    "log_sum_exp(30 * v, w)": lambda u, v, w: np.logaddexp(30 * v, w),
    "log(normal_cdf(v / 2))": lambda u, v, w: special.log_ndtr(v / 2),
    "kepler(v, u)": lambda u, v, w: np.vectorize(kepler)(v, u),
    "normal_lpdf(v, u, w)": lambda u, v, w: stats.norm.logpdf(v, u, w),
    "lognormal_lpdf(v, u, w)": lambda u, v, w: stats.lognorm.logpdf(v, w, scale=np.exp(u)),
    "student_t_lpdf(v, w, 1, u)": lambda u, v, w: stats.t.logpdf(v, w, 1, u),
    "cauchy_lpdf(v, u, w)": lambda u, v, w: stats.cauchy.logpdf(v, u, w),
    "double_exponential_lpdf(v, u, w)": lambda u, v, w: stats.laplace.logpdf(v, u, w),
    "uniform_lpdf(v, -u, w)": lambda u, v, w: stats.uniform.logpdf(v, -u, w + u),
    "loguniform_lpdf(v, u, 1 + w)": lambda u, v, w: stats.loguniform.logpdf(v, u, 1 + w),
    "exponential_lpdf(v, w)": lambda u, v, w: stats.expon.logpdf(v, scale=1 / w),
    "gamma_lpdf(v, w, u)": lambda u, v, w: stats.gamma.logpdf(v, w, scale=1 / u),
    "beta_lpdf(v / 30, w, u)": lambda u, v, w: stats.beta.logpdf(v / 30, w, u),
    "von_mises_lpdf(v, u, w)": lambda u, v, w: stats.vonmises.logpdf(v, w, loc=u),
    "poisson_lpmf(floor(v), w)": lambda u, v, w: stats.poisson.logpmf(np.floor(v), w),
    "binomial_lpmf(floor(v), 20, u)": lambda u, v, w: stats.binom.logpmf(np.floor(v), 20, u),
    "bernoulli_logit_lpmf(u < 0.5, v)": lambda u, v, w: special.log_expit(np.where(u < 0.5, v, -v)),
    "neg_binomial_2_lpmf(floor(w), 9 * u, 2.5)": lambda u, v, w: stats.nbinom.logpmf(
        np.floor(w), 2.5, 2.5 / (2.5 + 9 * u)
    ),
}


def test_every_function_agrees_with_scipy(fieldwalk):
    derived = "\n".join(f'f{k} = "{formula}"' for k, formula in enumerate(FUNCTIONS))
    priors = 'u = "uniform(0, 1)"\nv = "uniform(-40, 40)"\nw = "uniform(0.01, 50)"'
    deck = f'solver = "mcmc"\nseed = 1\n[parameters]\n{priors}\n[derived]\n{derived}\n{SHORT}'
    result = fieldwalk.run(deck, set={"mcmc.walkers": 128}, status=3)
    u, v, w = result.read("/mcmc/chain").T
    for values, (formula, exact) in zip(result.read("/mcmc/derived").T, FUNCTIONS.items(), strict=True):
        np.testing.assert_allclose(values, exact(u, v, w), rtol=1e-11, atol=1e-11, err_msg=formula)


def test_every_prior_is_sampled_as_stated(fieldwalk):
    priors = {
        "normal(1, 2)": stats.norm(1, 2),
        "lognormal(1, 0.7)": stats.lognorm(0.7, scale=np.e),
        "student_t(8, 1, 2)": stats.t(8, 1, 2),
        "double_exponential(1, 2)": stats.laplace(1, 2),
        "uniform(-1, 3)": stats.uniform(-1, 4),
        "loguniform(1e-6, 1e6)": stats.loguniform(1e-6, 1e6),
        "exponential(3)": stats.expon(scale=1 / 3),
        "gamma(0.6, 2)": stats.gamma(0.6, scale=0.5),
        "beta(2, 5)": stats.beta(2, 5),
        "von_mises(0, 2)": stats.vonmises(2),
    }
    lines = "\n".join(f'p{k} = "{prior}"' for k, prior in enumerate(priors))
    result = fieldwalk.run(f'solver = "mcmc"\nseed = 1\n[parameters]\n{lines}')
    chain = result.read("/mcmc/chain")
    for draws, (prior, law) in zip(chain.T, priors.items(), strict=True):
        assert stats.kstest(draws[:, ::20].ravel(), law.cdf).pvalue > 1e-4, prior
    exact = sum(law.logpdf(draws) for draws, law in zip(chain[-1].T, priors.values(), strict=True))
    np.testing.assert_allclose(result.read("/mcmc/log_prob")[-1], exact, atol=1e-9)


REGRESSION = """
solver = "mcmc"
seed = 5
[define]
noise = 0.5
[data]
X = [[1, 0.5], [1, 1.5], [1, 2.0]]
y = [1.0, 2.1, 2.4]
[parameters]
beta = { size = 2, prior = "normal(0, 3)" }
shift = "lognormal(0, 0.5)"
[derived]
total = "sum(beta) + shift"
[model]
"""
FORMULA = REGRESSION + 'log_likelihood = "sum(normal_lpdf(y, X @ beta, noise)) - abs(total)"\n'


def test_opencl_c_sees_parameters_data_and_functions(fieldwalk):
    fieldwalk.write(
        "model.cl",
        """
        #define first 0
        real log_likelihood(const Parameters* p, const Data* d) {
          real means[SIZE_y], total = -max(abs(p->total), 0);
          for (int i = first; i < d->X_rows; ++i) {
            means[i] = d->X[i * d->X_cols] * p->beta[0] + d->X[i * d->X_cols + 1] * p->beta[1];
          }
          for (int i = 0; i < d->y_size; ++i) total += normal_lpdf(d->y[i], means[i], d->noise);
          return p->shift > 0 ? total : -INFINITY;
        }
        """,
    )
    for deck in (REGRESSION + 'source = "model.cl"\n', FORMULA):
        result = fieldwalk.run(deck + SHORT, status=3)
        b0, b1, shift = result.read("/mcmc/chain").T
        exact = sum(stats.norm.logpdf(y, b0 + b1 * x, 0.5) for x, y in [(0.5, 1), (1.5, 2.1), (2, 2.4)])
        exact += stats.norm.logpdf([b0, b1], 0, 3).sum(axis=0) + stats.lognorm.logpdf(shift, 0.5)
        np.testing.assert_allclose(result.read("/mcmc/log_prob").T, exact - abs(b0 + b1 + shift), rtol=1e-12)


def test_an_error_in_opencl_c_has_its_place(fieldwalk):
    fieldwalk.write(
        "model.cl", "real log_likelihood(const Parameters* p, const Data* d) {\n  return p->bta[0];\n}\n"
    )
    assert "model.cl:2:13" in fieldwalk.error(REGRESSION + 'source = "model.cl"\n')


def test_new_constants_and_data_compile_nothing(fieldwalk):
    cache = fieldwalk.folder / "cache"
    changes = {
        "define.noise": 3,
        "data.X": [[2, 2]] * 4,
        "data.y": [1, 1, 1, 1],
        "parameters.shift": "lognormal(1, 1)",
    }
    for values in ({}, changes):
        fieldwalk.run(FORMULA + SHORT, set=values, status=3, env={"FIELDWALK_CACHE": str(cache)})
        assert len(list(cache.iterdir())) == 1


@pytest.mark.parametrize(
    "change, message",
    [
        ({"parameters.shift": "lognorml(0, 1)"}, "did you mean 'lognormal'"),
        ({"parameters.shift": "normal(0)"}, "normal takes 2 arguments, not 1"),
        ({"parameters.shift": "normal(y, 1)"}, "'shift' needs that size"),
        ({"parameters.beta.prior": "normal(0, shift)"}, "only earlier parameters, not 'shift'"),
        ({"parameters.beta.periodic": True}, "needs lower and upper"),
        ({"parameters.beta.lower": [1, 2, 3]}, "has 3 values, but the parameter has 2"),
        ({"parameters.beta.lower": 1, "parameters.beta.upper": 1}, "lower must be less than upper"),
        ({"parameters.beta.lower": 0, "parameters.beta.start": -1}, "-1 is outside the bounds"),
        ({"model.log_likelihood": "y * shift"}, "add its terms with sum()"),
        ({"model.constraint": "beta[0] == shift"}, "the constraint is zero"),
        ({"model.log_likelihood": "sum(poisson_lpmf(y, shift))"}, "check its constants and data"),
        ({"mcmc.walkers": 4}, "must be at least 5"),
        ({"mcmc.save": ["bta"]}, "did you mean 'beta'"),
        ({"mcmc.moves.stretch": 0}, "a positive weight"),
        ({"mcmc.steps": 5, "mcmc.thin": 6}, "nothing would be stored"),
    ],
)
def test_bad_decks_are_refused_with_the_cause(fieldwalk, change, message):
    assert message in fieldwalk.error(FORMULA, set=change)


def test_emcee_and_arviz_read_the_result_and_agree_with_it(fieldwalk):
    emcee, arviz = pytest.importorskip("emcee"), pytest.importorskip("arviz")
    for thin, tolerance in [(1, 0.02), (6, 1e-5)]:
        result = fieldwalk.run(FORMULA, set={"mcmc.walkers": 64, "mcmc.steps": 6000, "mcmc.thin": thin})
        backend = emcee.backends.HDFBackend(result.path, read_only=True)
        chain = backend.get_chain(flat=True)
        assert np.mean(backend.accepted / backend.iteration) == pytest.approx(result["acceptance"])
        for draws, tau, name in zip(
            chain.T, backend.get_autocorr_time(), ["beta[0]", "beta[1]", "shift"], strict=True
        ):
            ours = result["parameters"][name]
            assert ours["tau"] == pytest.approx(thin * tau, rel=tolerance)
            assert [ours["mean"], ours["sd"]] == pytest.approx([draws.mean(), draws.std(ddof=1)])
            expected = np.quantile(draws, [0.05, 0.5, 0.95])
            assert [ours["q05"], ours["q50"], ours["q95"]] == pytest.approx(expected, abs=1e-3 * ours["sd"])
    posterior = arviz.from_netcdf(result.path).posterior
    assert float(posterior["total"].mean()) == pytest.approx(result["parameters"]["total"]["mean"])
    assert posterior["beta"].sizes == {"draw": 1000, "chain": 64, "beta_dim_0": 2}


def test_save_keeps_only_what_it_names(fieldwalk):
    everything = fieldwalk.run(FORMULA)
    some = fieldwalk.run(FORMULA, set={"mcmc.save": ["shift"], "mcmc.steps": everything["steps"]})
    assert list(some["parameters"]) == ["shift"]
    np.testing.assert_array_equal(some.read("/mcmc/chain")[..., 0], everything.read("/mcmc/chain")[..., 2])


def test_a_killed_run_resumes_to_the_same_bits(fieldwalk):
    whole = fieldwalk.kill_and_resume(FORMULA, kills=6)
    assert whole["status"] == "complete"
    fieldwalk.run(FORMULA).assert_same_bits(whole)
    assert not np.array_equal(
        fieldwalk.run(FORMULA, set={"seed": 6}).read("/mcmc/chain")[0], whole.read("/mcmc/chain")[0]
    )


def test_the_cap_ends_a_run_as_unconverged_and_resume_lifts_it(fieldwalk):
    capped = fieldwalk.run(
        FORMULA, set={"mcmc.ess": 3e5, "mcmc.max_steps": 2000, "mcmc.walkers": 256}, status=3
    )
    assert capped["steps"] == 2000
    assert "stopped at max_steps = 2000" in capped["warnings"][0]
    resumed = fieldwalk.resume(capped, set={"mcmc.max_steps": 100_000})
    assert min(estimate["ess"] for estimate in list(resumed["parameters"].values())[:3]) >= 3e5


def test_host_memory_does_not_grow_with_the_chain(fieldwalk):
    def peak_kilobytes(steps):
        deck = fieldwalk.deck(FORMULA + f"[mcmc]\nthin = 1\nsteps = {steps}\n")
        command = [fieldwalk.executable, "run", deck, "--force", "-o", fieldwalk.folder / "long.h5"]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        assert status == 0
        return usage.ru_maxrss

    peak_kilobytes(1500)
    assert peak_kilobytes(9000) < peak_kilobytes(1500) + 20_000  # The chain grows by 300 MB.


def test_arviz_finds_the_pointwise_likelihood(fieldwalk):
    arviz = pytest.importorskip("arviz")
    values = {
        "derived.log_likelihood": "normal_lpdf(y, X @ beta, noise)",
        "mcmc.walkers": 64,
        "mcmc.ess": 2000,
    }
    result = fieldwalk.run(FORMULA, set=values)
    data = arviz.from_netcdf(result.path)
    beta = result.read("/posterior/beta")
    exact = stats.norm.logpdf([1.0, 2.1, 2.4], beta[..., :1] + beta[..., 1:] * [0.5, 1.5, 2], 0.5)
    np.testing.assert_allclose(data.log_likelihood["log_likelihood"], exact, atol=1e-12)
    assert arviz.loo(data).n_data_points == 3
