"""Faults that users of other samplers report. Readers during a run are tested with the driver."""

import re

import numpy as np
import pytest
from scipy import special


def deck(parameters, likelihood="0", more=""):
    return f"""
        solver = "mcmc"
        seed = 3
        [parameters]
        {parameters}
        [model]
        log_likelihood = "{likelihood}"
        {more}
        """


def assert_moments(estimate, mean, sd):
    assert abs(estimate["mean"] - mean) < 5 * estimate["mcse"]
    assert estimate["sd"] == pytest.approx(sd, rel=0.02)


def test_nan_is_rejected_counted_and_located(fieldwalk):
    result = fieldwalk.run(deck('x = "normal(0, 1)"', "0 * sqrt(x)"))
    assert_moments(result["parameters"]["x"], np.sqrt(2 / np.pi), np.sqrt(1 - 2 / np.pi))
    count, position = re.search(r"NaN at (\d+) .* x = (\S+)", result["warnings"][0]).groups()
    assert int(count) == result["nan_points"] > 1000
    assert float(position) < 0


def test_starts_of_zero_density_are_redrawn(fieldwalk):
    ordered = 'constraint = "x[1:] > x[:-1]"\n[mcmc]\ness = 1000'
    result = fieldwalk.run(deck('x = { size = 12, prior = "uniform(0, 1)" }', more=ordered))
    assert_moments(result["parameters"]["x[2]"], 3 / 13, np.sqrt(3 * 10 / (13**2 * 14)))


def test_a_flat_parameter_finds_distant_support(fieldwalk):
    result = fieldwalk.run(deck("x = {}", "exponential_lpdf(x - 5000, 1)"))
    assert_moments(result["parameters"]["x"], 5001, 1)


def test_an_impossible_start_names_the_parameter(fieldwalk):
    parameters = 'mu = "normal(0, 1)"\nwidth = "uniform(-2, -1)"'
    message = fieldwalk.error(deck(parameters, "normal_lpdf(1, mu, width)"))
    assert re.search(r"deck.toml:\d+:\d+: model.log_likelihood: .*NaN.* start of 'width'$", message.strip())


def test_a_start_in_one_plane_fills_the_space(fieldwalk):
    parameters = 'a = { start = "normal(0, 1)" }\nb = { start = "normal(a, 0)" }\nc = { start = 0 }'
    result = fieldwalk.run(deck(parameters, "-(a^2 + b^2 + c^2) / 2", '[derived]\ngap = "a - b"'))
    assert_moments(result["parameters"]["gap"], 0, np.sqrt(2))
    assert_moments(result["parameters"]["c"], 0, 1)


def test_a_far_start_finds_a_narrow_posterior(fieldwalk):
    likelihood = "sum(normal_lpdf(x[1:] - x[:-1], 1, 0.001)) + normal_lpdf(x[0], 0, 0.01)"
    result = fieldwalk.run(deck("x = { size = 12, start = 3000 }", likelihood))
    assert_moments(result["parameters"]["x[11]"], 11, np.sqrt(1e-4 + 11e-6))


TWO_MODES = "log_sum_exp(sum(normal_lpdf(x, 0, 0.1)) + {}, sum(normal_lpdf(x, {}, {})))"


def test_stuck_walkers_are_freed(fieldwalk):
    """Without annealing, a few of these starts fall into a local mode that holds e^-40 of the mass."""
    parameters = 'x = { size = 3, start = "uniform(-30, 30)" }'
    more = "[mcmc]\nschedule = [1]\nmoves = { stretch = 1 }"
    result = fieldwalk.run(deck(parameters, TWO_MODES.format(40, 15, 0.1), more))
    assert_moments(result["parameters"]["x[0]"], 0, 0.1)


def test_a_true_mode_of_low_density_keeps_its_walkers(fieldwalk):
    """Half of the walkers start in each mode. The wide one has half of the mass, at e^-21 of the density."""
    parameters = """side = { start = "uniform(-1, 1)", prior = "uniform(-1, 1)" }
        x = { size = 3, start = "normal(0, if(side < 0, 0.01, 10))" }"""
    more = '[derived]\nis_wide = "side > 0"\n[mcmc]\nschedule = [1]\nsteps = 1000\nburn_in = 1000'
    result = fieldwalk.run(
        deck(parameters, "sum(normal_lpdf(x, 0, if(side < 0, 0.01, 10)))", more), status=(0, 3)
    )
    assert result["parameters"]["is_wide"]["mean"] == pytest.approx(0.5, abs=0.06)


def test_a_short_chain_says_how_many_steps_it_lacks(fieldwalk):
    result = fieldwalk.run(
        fieldwalk.example("gaussian_string"),
        set={"seed": 1, "mcmc.steps": 200, "mcmc.moves.differential": 1},
        status=3,
    )
    assert result["status"] == "unconverged"
    assert result["parameters"]["x[4]"]["sd"] == pytest.approx(np.sqrt(30 / 11), rel=0.1)
    more = int(re.search(r"too short.* at least (\d+) more steps", result["warnings"][0])[1])
    assert fieldwalk.resume(result, set={"mcmc.steps": 200 + 2 * more})["status"] == "complete"


def test_too_little_burn_in_is_noticed(fieldwalk):
    more = "[mcmc]\nburn_in = 0\nsteps = 4000\nthin = 10"
    result = fieldwalk.run(deck("x = { size = 4, start = 4 }", "-sum(x^2) / 2", more), status=3)
    assert "'x[" in result["warnings"][0]


@pytest.mark.parametrize(
    "likelihood, culprit",
    [("-a^2", "'b'"), ("-a^2 - exp(b)", "'b'"), ("-(a + b)^2", "'[ab]'"), ("-a^2 - log1p(abs(b))", "'b'")],
)
def test_an_improper_posterior_stops_and_is_named(fieldwalk, likelihood, culprit):
    result = fieldwalk.run(deck("a = {}\nb = {}", likelihood), status=3)
    assert re.search(f"{culprit}.*improper", result["warnings"][-1])


def test_errors_come_from_the_ensembles(fieldwalk):
    result = fieldwalk.run(deck('x = "normal(0, 1)"', more="[mcmc]\nwalkers = 160\nensembles = 10"))
    chain = result.read("/mcmc/chain")[:, :, 0]
    means = chain.reshape(len(chain), 10, 16).mean(axis=(0, 2))
    assert result["parameters"]["x"]["mcse"] == pytest.approx(means.std(ddof=1) / np.sqrt(10))


@pytest.mark.parametrize("move", ["stretch", "differential"])
def test_a_wrapped_angle_leaves_the_others_exact(fieldwalk, move):
    parameters = """angle = { lower = 0, upper = "2*pi", periodic = true, prior = "von_mises(0.2, 1.5)" }
        x = { size = 2, prior = "normal(0, 1)" }"""
    more = f'[derived]\ncosine = "cos(angle - 0.2)"\n[mcmc]\ness = 100_000\nmoves = {{ {move} = 1 }}'
    result = fieldwalk.run(deck(parameters, more=more))
    estimates = result["parameters"]
    assert estimates["x[0]"]["sd"] == pytest.approx(1, rel=0.01)
    assert (
        abs(estimates["cosine"]["mean"] - special.i1(1.5) / special.i0(1.5)) < 5 * estimates["cosine"]["mcse"]
    )
    assert estimates["angle"]["mean"] == pytest.approx(0.2, abs=0.03)
    angles = result.read("/posterior/angle")
    assert angles.min() >= 0 and angles.max() <= 2 * np.pi


def test_single_precision_sums_ten_million_rows(fieldwalk):
    """The stored densities are float32, so the constant that they share is taken out."""
    y = np.random.default_rng(0).normal(1, 2, 10_000_000).astype(np.float32).astype(float)
    np.save(fieldwalk.folder / "y.npy", y)

    def exact(mu, sigma):
        return -y.size * (
            np.log(sigma * np.sqrt(2 * np.pi)) + (y.var() + (y.mean() - mu) ** 2) / (2 * sigma**2)
        )

    parameters = 'mu = { start = "normal(1, 0.001)" }\nsigma = { start = "normal(2, 0.001)" }'
    more = '[data]\ny = { file = "y.npy" }\n[mcmc]\nwalkers = 32\nburn_in = 0\nsteps = 4\nthin = 1'
    text = deck(parameters, f"sum(normal_lpdf(y, mu, sigma)) - {exact(1, 2)}", more)
    result = fieldwalk.run(text, set={"precision": "single"}, status=3)
    chain = result.read("/mcmc/chain").astype(float)
    expected = exact(chain[..., 0], chain[..., 1]) - exact(1, 2)
    assert np.abs(result.read("/mcmc/log_prob") - expected).max() < 0.2  # float32 has steps of 2 at 2e7.


def test_single_precision_refuses_julian_dates(fieldwalk):
    data = "[data]\nt = [2459000.1, 2459000.3, 2459003.7]\ny = [1, 2, 3]"
    single = {"precision": "single"}
    message = fieldwalk.error(deck('a = "normal(0, 1)"', "-sum((y - a * t)^2)", data), set=single)
    assert "'t'" in message and "2459000" in message
    shifted = fieldwalk.run(deck('a = "normal(0, 1)"', "-sum((y - a * (t - 2459000))^2)", data), set=single)
    precision = 1 + 2 * (0.1**2 + 0.3**2 + 3.7**2)
    assert_moments(shifted["parameters"]["a"], 2 * (0.1 + 0.6 + 11.1) / precision, precision**-0.5)


def test_resume_finishes_the_total(fieldwalk):
    text = deck('x = { size = 2, prior = "normal(0, 1)" }', more="[mcmc]\nthin = 7\nsteps = 1000")
    resumed = fieldwalk.resume(fieldwalk.run(text), set={"mcmc.steps": 1500})
    assert resumed["steps"] == 1500
    resumed.assert_same_bits(fieldwalk.run(text, set={"mcmc.steps": 1500}))


def test_a_wide_start_that_was_not_burnt_in_is_noticed(fieldwalk):
    text = deck(
        'x = { size = 2, prior = "normal(0, 30)" }', "-sum(x^2) / 2", "[mcmc]\nburn_in = 0\nsteps = 5000"
    )
    assert "lengthen burn_in" in fieldwalk.run(text, status=3)["warnings"][0]


def test_an_improper_parameter_cannot_hide_behind_save(fieldwalk):
    text = deck("a = {}\nb = {}", "-a^2 - log1p(abs(b))", '[mcmc]\nsave = ["a"]')
    assert "'b'" in fieldwalk.run(text, status=3)["warnings"][-1]
