"""One statistical harness for every move, and the choice among them."""

import numpy as np
import pytest
from scipy import stats

MOVES = ["stretch", "differential", "snooker", "side", "jump", "hamiltonian"]

# Skewed, bounded, curved and periodic, with exact marginals after one change of variables.
TARGET = """
solver = "mcmc"
seed = 11
[define]
tilt = 0
[parameters]
a = { prior = "exponential(1)" }
b = "normal(a / 2, 1)"
angle = "von_mises(2.5, 2)"
[model]
log_likelihood = "tilt * log(a)"
[derived]
rest = "b - a / 2"
[mcmc]
ess = 100_000
"""


def worst_score(result):
    """The largest |t| among the first two moments of each marginal's probabilities, across the ensembles."""
    a, angle, rest = (result.read(f"/posterior/{name}") for name in ("a", "angle", "rest"))
    turn = np.remainder(angle - 2.5 + np.pi, 2 * np.pi) - np.pi
    grid = np.linspace(-np.pi, np.pi, 2001)
    scores = []
    for u in (stats.expon.cdf(a), stats.norm.cdf(rest), np.interp(turn, grid, stats.vonmises.cdf(grid, 2))):
        for moment in (u - 1 / 2, (u - 1 / 2) ** 2 - 1 / 12):
            means = moment.reshape(len(u), result["ensembles"], -1).mean(axis=(0, 2))
            scores.append(abs(means.mean()) / stats.sem(means))
    return max(scores)


@pytest.mark.parametrize("move", MOVES)
def test_each_move_keeps_the_target(fieldwalk, move):
    result = fieldwalk.run(TARGET, set={f"mcmc.moves.{move}": 1})
    assert result["moves"] == {move: 1}
    assert worst_score(result) < 5


def test_the_harness_fails_a_slightly_wrong_acceptance(fieldwalk):
    """The tilt multiplies the acceptance ratio by (a' / a)^0.04, as a wrong Jacobian would."""
    assert worst_score(fieldwalk.run(TARGET, set={"mcmc.moves.stretch": 1, "define.tilt": 0.04})) > 5


def test_rosenbrock(fieldwalk):
    deck = """
        solver = "mcmc"
        seed = 1
        parameters = { x = {}, y = {} }
        model.log_likelihood = "-(100 * (y - x^2)^2 + (1 - x)^2) / 20"
        mcmc.max_steps = 1_000_000
        """
    estimates = fieldwalk.run(deck)["parameters"]
    for name, mean, variance in [("x", 1, 10), ("y", 11, 240.1)]:
        assert abs(estimates[name]["mean"] - mean) < 5 * estimates[name]["mcse"]
        assert estimates[name]["sd"] == pytest.approx(np.sqrt(variance), rel=0.05)


def test_the_default_takes_the_gradient_for_an_ill_conditioned_gaussian(fieldwalk):
    """The variances span 1e6, along axes that a Householder reflection has turned."""
    widths = np.logspace(0, 3, 128)
    mirror = np.ones(128) / np.sqrt(128)
    deck = f"""
        solver = "mcmc"
        seed = 1
        data = {{ widths = {widths.tolist()}, mirror = {mirror.tolist()} }}
        parameters.x = {{ size = 128 }}
        model.log_likelihood = "-sum(((x - 2 * (mirror @ x) * mirror) / widths)^2) / 2"
        mcmc.ensembles = 2
        """
    result = fieldwalk.run(deck)
    assert result["moves"]["hamiltonian"] > 0
    turn = np.eye(128) - 2 * np.outer(mirror, mirror)
    for estimate, sd in zip(result["parameters"].values(), np.sqrt(turn**2 @ widths**2), strict=True):
        assert abs(estimate["mean"]) < 5 * estimate["mcse"]
        assert estimate["sd"] == pytest.approx(sd, rel=0.03)


@pytest.mark.parametrize(
    "name, curve",
    [
        ("Misra1a", "b[0] * (1 - exp(-b[1] * x))"),
        (
            "Gauss3",
            "b[0] * exp(-b[1] * x) + b[2] * exp(-((x - b[3]) / b[4])^2) + b[5] * exp(-((x - b[6]) / b[7])^2)",
        ),
    ],
)
def test_the_peak_is_nists_certified_estimate(fieldwalk, shared_data, name, curve):
    path = shared_data(f"nist-strd/{name}.dat")
    rows = [
        line.split()[2:] for line in path.read_text().splitlines() if line.startswith("  b") and "=" in line
    ]
    start, _, certified, deviations = np.array(rows, dtype=float).T
    deck = f"""
        solver = "mcmc"
        seed = 1
        data.file = "{path}"
        model.log_likelihood = "sum(normal_lpdf(y, {curve}, sigma))"
        [parameters]
        b = {{ size = {len(start)}, start = {start.tolist()}, lower = 0, upper = {(10 * start).tolist()} }}
        sigma = "loguniform(0.001, 100)"
        """
    result = fieldwalk.run(deck)
    for k, (value, deviation) in enumerate(zip(certified, deviations, strict=True)):
        assert result["map"][f"b[{k}]"] == pytest.approx(value, rel=1e-6)
        assert deviation < result["parameters"][f"b[{k}]"]["sd"] < 1.2 * deviation
