"""`fieldwalk analyze` on fields, and over several resolutions."""

import numpy as np
import pytest
from post_samples import MIXTURE, SINE, analyzed
from scipy import fft, stats


def test_statistics_and_structure_agree_with_scipy(fieldwalk):
    result = fieldwalk.run(MIXTURE)
    found = analyzed(fieldwalk, result.path, "--all")["fields"]["c"]
    c, times = result.read("/fields/c"), result.read("/time")
    for key, function in (("min", np.min), ("max", np.max), ("mean", np.mean), ("sd", np.std)):
        np.testing.assert_allclose(found[key], function(c, axis=(1, 2)))
    np.testing.assert_allclose(found["fraction_above"], (c > found["threshold"]).mean((1, 2)))
    assert found["fraction_above"][-1] == pytest.approx(0.4, abs=0.03)  # The lever rule.

    deviations = c - c.mean((1, 2), keepdims=True)
    power = 0.36 * np.abs(fft.fft(fft.dct(deviations, axis=1, norm="ortho"), axis=2, norm="ortho")) ** 2
    k = np.hypot(np.pi * np.arange(64)[:, None] / 38.4, 2 * np.pi * fft.fftfreq(96, 0.6))
    shells = [np.floor(k * 57.6 / (2 * np.pi) + 0.500001) == shell for shell in range(1, 49)]
    wavenumbers = np.array([k[shell].mean() for shell in shells])
    factor = np.array([power[:, shell].mean(1) for shell in shells]).T
    np.testing.assert_allclose(found["wavenumbers"], wavenumbers)
    np.testing.assert_allclose(found["structure_factor"], factor, rtol=1e-3, atol=1e-10)
    sizes = 2 * np.pi * factor.sum(1) / (factor @ wavenumbers)
    np.testing.assert_allclose(found["domain_size"], sizes, rtol=1e-5)

    law = analyzed(fieldwalk, result.path, "--fit", "30,200")["fields"]["c"]["coarsening"]
    line = stats.linregress(np.log(times[2:]), np.log(sizes[2:]))
    assert (law["exponent"], law["error"]) == pytest.approx((line.slope, line.stderr), rel=1e-2)


def test_a_wave_in_three_dimensions_has_its_wavelength(fieldwalk):
    deck = """
        solver = "multigrid"
        grid = { cells = [16, 16, 16], upper = [2, 2, 2] }
        boundary.all = "periodic"
        model.source = "sin(4 * pi * z)"
    """
    found = analyzed(fieldwalk, fieldwalk.run(deck).path, "--structure")["fields"]["u"]
    assert found["domain_size"] == [pytest.approx(0.5, rel=0.03)]


@pytest.mark.parametrize("sizes", [(32, 8, 16), (12, 20, 50, 64)])
def test_richardson_extrapolation(fieldwalk, sizes):
    paths = [fieldwalk.run(SINE, set={"grid.cells": [2 * n, n]}).path for n in sizes]
    numbers = analyzed(fieldwalk, *paths)[np.argmax(sizes)]["convergence"]["numbers"]
    total, exact = numbers["integrals.total"], 4 / np.pi**2
    assert total["order"] == pytest.approx(2, abs=0.05) and numbers["error_l2"]["order"] == pytest.approx(
        2, abs=0.05
    )
    assert abs(total["estimate"] - exact) < total["error"] < 1.5 * abs(total["values"][-1] - exact)
    assert abs(total["estimate"] - exact) < 0.02 * abs(total["values"][-1] - exact)
    assert "iterations" not in numbers
    assert "convergence over the spacings" in fieldwalk("analyze", *paths).stdout


def test_different_problems_are_not_extrapolated(fieldwalk):
    paths = [
        fieldwalk.run(SINE, set={"grid.cells": [n, n], "model.conductivity": n}).path for n in (8, 16, 32)
    ]
    assert not any("convergence" in report for report in analyzed(fieldwalk, *paths))
    assert "differ at `conductivity" in fieldwalk("analyze", *paths).stdout
    assert "convergence" in analyzed(fieldwalk, *paths, "--convergence")[2]
    assert "same resolution" in fieldwalk("analyze", paths[0], paths[0], "--convergence", status=2).stderr
