"""Default settings against reference draws and exact answers."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

POSTERIORS = sorted((Path(__file__).parent / "posteriors").glob("*.toml"))


@pytest.mark.parametrize("deck", POSTERIORS, ids=lambda path: path.stem)
def test_posteriordb(fieldwalk, shared_data, deck):
    folder = shared_data(f"posteriordb/{deck.stem}")
    result = fieldwalk.run(deck, set={"seed": 1, "data.file": folder / "data.json"})
    assert result["warnings"] == []
    for name, reference in json.loads((folder / "reference.json").read_text())["parameters"].items():
        ours = result["parameters"][re.sub(r"\[(\d+)\]", lambda index: f"[{int(index[1]) - 1}]", name)]
        assert abs(ours["mean"] - reference["mean"]) < 4 * np.hypot(ours["mcse"], reference["mcse_mean"]), (
            name
        )
        assert ours["sd"] == pytest.approx(reference["sd"], rel=0.05), name
        assert ours["ess"] >= 10_000


def test_error_bars_cover_the_exact_mean(fieldwalk):
    deck = """
        solver = "mcmc"
        [data]
        counts = [3, 1, 4]
        [parameters]
        rate = "exponential(1)"
        other = "normal(rate, 1)"
        [model]
        log_likelihood = "sum(poisson_lpmf(counts, rate))"
        """
    covered = 0
    for seed in range(200):
        result = fieldwalk.run(deck, set={"seed": seed})
        rate = result["parameters"]["rate"]
        covered += abs(rate["mean"] - 9 / 4) < stats.t.ppf(0.975, result["ensembles"] - 1) * rate["mcse"]
        result.path.unlink()
    print(f"covered {covered} of 200")
    assert 182 <= covered <= 198


def assert_gaussian(result, covariance, name="x"):
    for k, variance in enumerate(np.diag(covariance)):
        estimate = result["parameters"][f"{name}[{k}]"]
        assert abs(estimate["mean"]) < 5.5 * estimate["mcse"]
        assert estimate["sd"] == pytest.approx(np.sqrt(variance), rel=0.03)


def string_covariance(size):
    bead = np.arange(1, size + 1)
    return np.minimum.outer(bead, bead) * (size + 1 - np.maximum.outer(bead, bead)) / (size + 1)


@pytest.mark.parametrize("precision", ["double", "single"])
def test_gaussian_string(fieldwalk, precision):
    result = fieldwalk.run(fieldwalk.example("gaussian_string"), set={"seed": 1, "precision": precision})
    assert_gaussian(result, string_covariance(10))
    draws = result.read("/mcmc/chain").reshape(-1, 10)
    assert draws.dtype == {"double": np.float64, "single": np.float32}[precision]
    np.testing.assert_allclose(np.cov(draws.T), string_covariance(10), atol=0.08)


def test_positive_string_agrees_with_rejection_sampling(fieldwalk):
    result = fieldwalk.run(fieldwalk.example("positive_string"), set={"seed": 1})
    free = np.random.default_rng(0).multivariate_normal(np.zeros(10), string_covariance(10), 1_000_000)
    heights = free[(free >= 0).all(axis=1)].mean(axis=1)
    ours = result["parameters"]["mean_height"]
    assert abs(ours["mean"] - heights.mean()) < 4 * np.hypot(ours["mcse"], stats.sem(heights))
    assert result.read("/mcmc/chain").min() >= 0


def test_dense_gaussian_in_opencl_c(fieldwalk):
    result = fieldwalk.run(fieldwalk.example("dense_gaussian"), set={"seed": 1})
    assert_gaussian(result, np.linalg.inv(json.loads((fieldwalk.folder / "precision.json").read_text())["Q"]))


@pytest.mark.parametrize(
    "example, truth",
    [
        ("curve_fit", {"amplitude": 5, "rate": 0.4, "background": 0.5, "sigma": 0.2, "half_life": 1.733}),
        ("hidden_diffusion", {"a": 2, "sigma": 1, "b": -2, "zeta": 1}),
        ("eight_schools", {"mu": 4.4, "tau": 3.6}),
    ],
)
def test_examples_recover_their_truth(fieldwalk, example, truth):
    result = fieldwalk.run(fieldwalk.example(example), set={"seed": 1})
    for name, value in truth.items():
        estimate = result["parameters"][name]
        assert abs(estimate["mean"] - value) < 3 * estimate["sd"], name
        assert estimate["sd"] < abs(value)


def test_two_hundred_parameters(fieldwalk):
    deck = """
        solver = "mcmc"
        seed = 1
        [parameters]
        x = { size = 200, prior = "normal(0, 3)" }
        [mcmc]
        ensembles = 2
        walkers = 832
        ess = 1000
        """
    estimates = fieldwalk.run(deck)["parameters"].values()
    scores = [estimate["mean"] / estimate["mcse"] for estimate in estimates]
    assert 0.5 < np.std(scores) < 1.25
    assert np.mean([estimate["sd"] for estimate in estimates]) == pytest.approx(3, rel=0.005)


def test_a_million_walkers(fieldwalk):
    deck = """
        solver = "mcmc"
        seed = 1
        [parameters]
        x = "normal(2, 3)"
        [mcmc]
        walkers = 1_000_003
        burn_in = 0
        steps = 40
        thin = 40
        """
    draws = fieldwalk.run(deck, status=3).read("/mcmc/chain").ravel()
    assert len(np.unique(draws)) == 1_000_003
    assert stats.kstest(draws, stats.norm(2, 3).cdf).pvalue > 1e-3
