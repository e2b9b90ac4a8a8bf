"""`fieldwalk analyze` on chains, against emcee, ArviZ, NumPy and exact answers."""

import numpy as np
import pytest
from post_samples import FIT, analyzed, autoregressive, write_emcee
from scipy import stats

emcee = pytest.importorskip("emcee")


def column(table, key):
    return np.array([row[key] for row in table.values()])


def test_a_chain_that_emcee_wrote(fieldwalk, tmp_path):
    backend = emcee.backends.HDFBackend(tmp_path / "run.h5", name="fit")
    sampler = emcee.EnsembleSampler(
        16, 2, lambda x: -0.5 * (x[:, 0] ** 2 + (x[:, 1] - x[:, 0]) ** 2), backend=backend, vectorize=True
    )
    sampler.run_mcmc(np.random.default_rng(0).normal(size=(16, 2)), 300)
    backend.grow(100, None)  # As a run that is still going leaves it.
    found = analyzed(
        fieldwalk, "run.h5", "--group", "fit", "--names", "a,b", "--discard", 51, "--thin", 2, "--all"
    )
    flat = backend.get_chain(discard=51, thin=2, flat=True)
    assert list(found["parameters"]) == ["a", "b"]
    np.testing.assert_allclose(column(found["parameters"], "mean"), flat.mean(0))
    np.testing.assert_allclose(column(found["parameters"], "q05"), np.quantile(flat, 0.05, axis=0))
    np.testing.assert_allclose(found["covariance"]["matrix"], np.cov(flat.T))
    np.testing.assert_allclose(found["covariance"]["correlation"], np.corrcoef(flat.T))
    np.testing.assert_allclose(
        column(found["autocorrelation"], "tau"), backend.get_autocorr_time(discard=51, thin=2, tol=0)
    )
    assert found["acceptance"] == pytest.approx(sampler.acceptance_fraction.mean())
    assert found["status"] == "unconverged" and "steps are needed" in found["warnings"][0]


def test_autoregressive_series_give_their_exact_times(fieldwalk, tmp_path):
    memories = np.array([0, 0.5, 0.9, 0.99, 0.998])
    chain = 1e6 + autoregressive(memories, 120_000, 6)
    found = analyzed(fieldwalk, write_emcee(tmp_path / "a.h5", chain), "--autocorrelation")["autocorrelation"]
    tau, exact = column(found, "tau"), (1 + memories) / (1 - memories)
    assert np.all(np.abs(tau - exact) < 3 * column(found, "error"))
    assert np.all(column(found, "error") < 0.2 * exact)
    expected = emcee.autocorr.integrated_time(chain, tol=0)
    np.testing.assert_allclose(tau[:3], expected[:3], rtol=1e-8)
    np.testing.assert_allclose(tau, expected, rtol=0.01)
    np.testing.assert_allclose(found["var_3"]["values"], 0.99 ** np.array(found["var_3"]["lags"]), atol=0.05)
    summary = analyzed(fieldwalk, "a.h5")["parameters"]
    np.testing.assert_allclose(column(summary, "tau"), expected, rtol=0.03)


def test_more_series_than_fit_in_one_pass(fieldwalk, tmp_path):
    chain = autoregressive([0.3, 0.6, 0.1], 70, 3001)
    found = analyzed(fieldwalk, write_emcee(tmp_path / "a.h5", chain), "--autocorrelation")
    np.testing.assert_allclose(
        column(found["autocorrelation"], "tau"), emcee.autocorr.integrated_time(chain, tol=0)
    )


def test_errors_agree_with_arviz_on_independent_walkers(fieldwalk, tmp_path):
    arviz = pytest.importorskip("arviz")
    chain = autoregressive([0.8], 8000, 256)
    found = analyzed(fieldwalk, write_emcee(tmp_path / "a.h5", chain))["parameters"]["var_0"]
    assert found["ess"] == pytest.approx(arviz.ess(chain[..., 0].T, method="mean"), rel=0.25)
    assert found["mcse"] == pytest.approx(arviz.mcse(chain[..., 0].T), rel=0.15)
    assert found["rhat"] == pytest.approx(arviz.rhat(chain[..., 0].T, method="split"), abs=0.005)


def test_histogram_errors_allow_for_autocorrelation(fieldwalk, tmp_path):
    chain = autoregressive([0.98] * 24, 40_000, 2)
    found = analyzed(fieldwalk, write_emcee(tmp_path / "a.h5", chain), "--histograms", "--bins", 12)[
        "histograms"
    ]
    scores, naive = [], []
    for values, histogram in zip(chain.T, found.values(), strict=True):
        edges, density, error = (np.array(histogram[key]) for key in ("edges", "density", "error"))
        scale = values.size * np.diff(edges)
        np.testing.assert_allclose(density * scale, np.histogram(values, edges)[0], atol=1.01)
        miss = density - np.diff(stats.norm.cdf(edges)) / np.diff(edges)
        scores.extend((miss / error)[1:-1])
        naive.extend((miss / np.sqrt(density / scale))[1:-1])
    assert 0.8 < np.std(scores) < 1.25
    assert np.std(naive) > 3


def test_part_of_a_result(fieldwalk):
    result = fieldwalk.run(FIT, status=(0, 3))
    found = analyzed(
        fieldwalk, result.path, "--discard", 100, "--thin", 3, "--covariance", "--only", "twice,beta"
    )
    flat = emcee.backends.HDFBackend(result.path, read_only=True).get_chain(discard=100, thin=3, flat=True)
    assert found["parameters"]["twice"]["mean"] == pytest.approx(2 * flat[:, 0].mean())
    assert found["thin"] == 12 and found["covariance"]["names"] == ["twice", "beta[0]", "beta[1]"]
    np.testing.assert_allclose(found["covariance"]["matrix"], np.cov((flat * [2, 1, 1]).T))
    assert "histogram of beta[1]" in fieldwalk("analyze", result.path, "--all").stdout
    for words, message in [
        ("--discard 1000", "leave none"),
        ("--thin 0", "--thin"),
        ("--covariance --only bta", "no 'bta'"),
        ("--structure", "needs a field"),
    ]:
        assert message in fieldwalk("analyze", result.path, *words.split(), status=2).stderr
