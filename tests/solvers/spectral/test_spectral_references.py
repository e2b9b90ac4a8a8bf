"""The example decks against published and independently computed answers."""

import re

import numpy as np
import pytest


@pytest.mark.parametrize(("eps", "expected"), [(0.2, 48.161), (0.1, 197.709)])
def test_church_1(fieldwalk, eps, expected):
    result = fieldwalk.run(fieldwalk.example("church_1"), set={"define.eps": eps})
    assert result["events"]["vanishes"] == pytest.approx(expected, rel=1e-3)
    assert result.read("/time")[-1] == result["events"]["vanishes"]


def test_church_2_is_accurate_clean_and_dissipative(fieldwalk):
    result = fieldwalk.run(fieldwalk.example("church_2"))
    assert result["events"] == pytest.approx({"first": 6.34, "second": 26.01}, rel=1e-3)
    assert result["warnings"] == []
    assert 0 < result["implicit_steps"] < result["steps"]
    assert np.all(np.diff(result.read("/series/free_energy")) < 0)
    assert np.ptp(result.read("/fields/u").mean(axis=(1, 2))) < 1e-13


def test_a_marginal_grid_warns_with_the_cells_needed(fieldwalk):
    result = fieldwalk.run(fieldwalk.example("church_2"), set={"grid.cells": [96, 96]})
    (warning,) = result["warnings"]
    assert "marginal" in warning
    assert 120 <= int(re.search(r"cells = \[(\d+)", warning)[1]) <= 256


def test_a_grid_that_is_plainly_too_coarse_is_unconverged(fieldwalk):
    settings = {"grid.cells": [96, 96], "define.eps": 0.03, "spectral.end": 1}
    result = fieldwalk.run(fieldwalk.example("church_2"), set=settings, status=3)
    assert result["status"] == "unconverged"
    assert "too coarse" in result["warnings"][0]


def test_pfhub_1b(fieldwalk, shared_data):
    times, energies = np.loadtxt(shared_data("pfhub/1b_free_energy.csv"), delimiter=",", skiprows=1).T
    result = fieldwalk.run(fieldwalk.example("pfhub_1b"))
    ours = np.interp(times, result.read("/series/time"), result.read("/series/free_energy"))
    assert ours == pytest.approx(energies, rel=5e-4)
    assert result["warnings"] == []


def test_fractional_flow_against_numpy(fieldwalk):
    settings = {"grid.cells": [96, 96], "spectral.end": 0.1}
    result = fieldwalk.run(fieldwalk.example("fractional_cahn_hilliard"), set=settings)
    first, last = result.read("/fields/u")
    k2 = np.fft.fftfreq(96, 1 / 96)[:, None] ** 2 + np.arange(49) ** 2

    def rate(u):
        potential = 0.1 * k2 * np.fft.rfft2(u) + np.fft.rfft2(u**3 - u) / 0.1
        return np.fft.irfft2(-np.sqrt(k2) * potential)

    u, h = first, 5e-5
    for _ in range(2000):
        u = u + h * rate(u + h / 2 * rate(u))
    assert np.abs(last - u).max() < 1e-4
    mass = result.read("/series/integrals/mass")
    assert np.ptp(mass) < 1e-12 * abs(mass[0])
    assert np.all(np.diff(result.read("/series/free_energy")) < 0)


def test_coupled_fields_lose_energy_and_both_methods_agree(fieldwalk):
    deck = fieldwalk.example("pfhub_2")
    settings = {"grid.cells": [48, 48], "grid.upper": [24, 24], "spectral.end": 1}
    ends = []
    for method in ("auto", "implicit"):
        result = fieldwalk.run(deck, set={**settings, "spectral.method": method})
        assert np.all(np.diff(result.read("/series/free_energy")) < 0)
        assert np.ptp(result.read("/fields/c").mean(axis=(1, 2))) < 1e-13
        ends.append([result.read(f"/fields/{name}")[-1] for name in ("c", "e1", "e2", "e3", "e4")])
    assert np.abs(np.subtract(*ends)).max() < 1e-4


def test_a_dendrite_is_symmetric_conserves_heat_and_grows_along_the_axes(fieldwalk):
    settings = {"grid.cells": [96, 96], "grid.upper": [60, 60], "spectral.end": 20}
    result = fieldwalk.run(fieldwalk.example("pfhub_3"), set=settings)
    p, heat = result.read("/fields/p"), result.read("/fields/U")
    assert np.abs(p[-1] - p[-1].T).max() < 1e-6
    assert np.ptp((heat - p / 2).mean(axis=(1, 2))) < 1e-6
    along_axis, along_diagonal = (p[-1, 0] + 1).sum() / 2, (p[-1].diagonal() + 1).sum() / 2 * np.sqrt(2)
    assert along_axis > 1.02 * along_diagonal > 8 / 0.625


@pytest.mark.parametrize("name", ["gray_scott", "phase_field_crystal", "spinodal_3d"])
def test_the_other_examples_are_valid(fieldwalk, name):
    # The whole deck is read before the device is looked for.
    assert (
        "no-such-device"
        in fieldwalk("check", fieldwalk.example(name), "--device=no-such-device", status=2).stderr
    )
