"""Separated modes, tempering, evidence and batches of fits."""

import numpy as np
import pytest
from scipy import stats

MIXTURE = """
solver = "mcmc"
[define]
N = 10
narrow = 0.5
heavy = 0.75
offset = "10 / sqrt(N)"
[parameters]
x = { size = "N", prior = "uniform(-20, 20)" }
[model]
log_likelihood = '''log_sum_exp(log(1 - heavy) + sum(normal_lpdf(x, -offset, 1)),
                                log(heavy) + sum(normal_lpdf(x, offset, narrow)))'''
[derived]
is_heavy = "sum(x) > 0"
"""


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("size, narrow, heavy", [(10, 0.5, 0.75), (4, 0.15, 0.9)])
def test_separated_modes_get_their_weights_by_default(fieldwalk, seed, size, narrow, heavy):
    result = fieldwalk.run(
        MIXTURE, set={"seed": seed, "define.N": size, "define.narrow": narrow, "define.heavy": heavy}
    )
    assert result["parameters"]["is_heavy"]["mean"] == pytest.approx(heavy, abs=0.01)


def test_tempering_alone_crosses_between_modes(fieldwalk):
    values = {"seed": 1, "define.N": 2, "mcmc.temperatures": 8, "mcmc.moves.stretch": 1, "mcmc.walkers": 256}
    result = fieldwalk.run(MIXTURE, set=values)
    assert result["parameters"]["is_heavy"]["mean"] == pytest.approx(0.75, abs=0.02)
    assert result["betas"] == sorted(result["betas"], reverse=True)
    assert result.read("/mcmc/chain").shape[1] == 256


def test_a_period_search_leaves_its_false_peaks(fieldwalk):
    random = np.random.default_rng(4)
    t = np.sort(random.uniform(0, 100, 30))
    y = 2 * np.sin(2 * np.pi * t / 3.7 + 1) + 0.5 * random.normal(size=30)
    deck = f"""
        solver = "mcmc"
        data = {{ t = {t.tolist()}, y = {y.tolist()} }}
        model.log_likelihood = "sum(normal_lpdf(y, A * sin(2 * pi * t / P + phase), sigma))"
        [parameters]
        A = "uniform(0, 10)"
        P = "loguniform(1, 100)"
        phase = {{ prior = "uniform(0, 2 * pi)", periodic = true }}
        sigma = "loguniform(0.01, 10)"
        """
    for seed in range(3):
        period = fieldwalk.run(deck, set={"seed": seed})["parameters"]["P"]
        assert period["mean"] == pytest.approx(3.7, abs=0.02)


def assert_evidence(result, exact):
    assert abs(result["log_evidence"] - exact) < min(3 * result["log_evidence_error"], 0.1)


EVIDENCE = {"seed": 2, "mcmc.evidence": True, "mcmc.walkers": 640, "mcmc.ensembles": 16}
LINEAR = """
solver = "mcmc"
[data]
X = [[1, -1], [1, 0], [1, 2], [1, 3], [1, 5]]
y = [0.2, 1.1, 2.7, 4.4, 5.9]
[parameters]
beta = { size = 2, prior = "normal(0, 10)" }
[model]
log_likelihood = "sum(normal_lpdf(y, X @ beta, 0.3))"
"""


def linear_evidence():
    X = np.array([[1, -1], [1, 0], [1, 2], [1, 3], [1, 5]])
    return stats.multivariate_normal(cov=100 * X @ X.T + 0.09 * np.eye(5)).logpdf([0.2, 1.1, 2.7, 4.4, 5.9])


def test_evidence_of_a_conjugate_linear_model_survives_kills(fieldwalk):
    assert_evidence(fieldwalk.kill_and_resume(LINEAR, set=EVIDENCE), linear_evidence())


def test_bounds_renormalise_the_prior(fieldwalk):
    """Both coefficients are positive by over six standard deviations, so each bound doubles the evidence."""
    assert_evidence(
        fieldwalk.run(LINEAR, set={**EVIDENCE, "parameters.beta.lower": 0}), linear_evidence() + np.log(4)
    )


def test_evidence_of_the_mixture(fieldwalk):
    assert_evidence(fieldwalk.run(MIXTURE, set=EVIDENCE), -10 * np.log(40))


def test_evidence_of_a_twenty_dimensional_gaussian(fieldwalk):
    deck = """
        solver = "mcmc"
        parameters.x = { size = 20, prior = "normal(0, 5)" }
        model.log_likelihood = "sum(normal_lpdf(1, x, 0.5))"
        """
    assert_evidence(fieldwalk.run(deck, set=EVIDENCE), 20 * stats.norm.logpdf(1, 0, np.hypot(5, 0.5)))


def test_evidence_needs_a_proper_prior(fieldwalk):
    assert "give 'b' a prior or two bounds" in fieldwalk.error(
        'solver = "mcmc"\nparameters.b = { lower = 0 }', set=EVIDENCE
    )


LINES = """
solver = "mcmc"
seed = 1
[data]
file = "lines.npz"
[parameters]
height = "uniform(1, 10)"
centre = "uniform(-0.6, 0.6)"
width = "uniform(0.05, 0.3)"
level = "normal(0, 1)"
slope = "normal(0, 1)"
[model]
log_likelihood = "sum(normal_lpdf(y, height * exp(-((x - centre) / width)^2 / 2) + level + slope * x, 0.2))"
[derived]
below = "(height < truth[0]) * is0 + (centre < truth[1]) * is1 + (width < truth[2]) * is2"
[define]
is0 = "which == 0"
is1 = "which == 1"
is2 = "which == 2"
[mcmc]
batch = ["y", "truth"]
"""


def write_lines(folder, fits):
    random = np.random.default_rng(1)
    truth = np.column_stack(
        [random.uniform([1, -0.6, 0.05], [10, 0.6, 0.3], (fits, 3)), random.normal(size=(fits, 2))]
    )
    x = np.linspace(-1, 1, 32)
    height, centre, width, level, slope = truth.T[:, :, None]
    y = (
        height * np.exp(-(((x - centre) / width) ** 2) / 2)
        + level
        + slope * x
        + random.normal(0, 0.2, (fits, 32))
    )
    np.savez(folder / "lines.npz", x=x, y=y, truth=truth, which=np.arange(3))


def test_a_thousand_fits_are_calibrated(fieldwalk):
    """Where the truth is drawn from the prior, the posterior's share below it is uniform."""
    write_lines(fieldwalk.folder, 1000)
    result = fieldwalk.run(LINES, status=(0, 3))
    converged = result.read("/batch/converged").astype(bool)
    assert result["converged"] == converged.sum() >= 990
    assert result.read("/batch/centre/ess")[converged].min() >= 1000
    for ranks in result.read("/batch/below/mean").T:
        assert stats.kstest(ranks, "uniform").pvalue > 1e-3


def test_a_batch_survives_kills_and_a_missing_value_spoils_one_fit(fieldwalk):
    write_lines(fieldwalk.folder, 40)
    data = dict(np.load(fieldwalk.folder / "lines.npz"))
    data["y"][7, 3] = np.nan
    np.savez(fieldwalk.folder / "lines.npz", **data)
    result = fieldwalk.kill_and_resume(LINES, status=3, kills=1)
    assert np.flatnonzero(np.isnan(result.read("/batch/height/mean"))).tolist() == [7]
    assert not result.read("/batch/converged")[7]


@pytest.mark.parametrize(
    "change, message",
    [
        ({"mcmc.batch": ["y", "x"]}, "'x' has 32 fits, but the data before it have 4"),
        ({"mcmc.batch": ["truht"]}, "did you mean 'truth'"),
        ({"mcmc.evidence": True}, "cannot be combined"),
        ({"derived.below": "x[floor(truth[0])]"}, "differs between fits"),
    ],
)
def test_bad_batches_are_refused(fieldwalk, change, message):
    write_lines(fieldwalk.folder, 4)
    assert message in fieldwalk.error(LINES, set=change)
