"""Manufactured solutions: orders of convergence, and every kind of operator and boundary."""

import numpy as np
import pytest

# u = exp(sin x) cos t solves a forced Allen-Cahn equation.
FORCED = """
    solver = "spectral"
    [define]
    shape = "exp(sin(x))"
    solution = "shape * cos(t)"
    [grid]
    cells = [32]
    upper = "2*pi"
    [boundary]
    x = "periodic"
    [fields.u]
    rate = "0.1 * lap(u) - u^3 - shape * sin(t) - 0.1 * (cos(x)^2 - sin(x)) * solution + solution^3"
    initial = "shape"
    exact = "solution"
    [spectral]
    end = 2
"""


@pytest.mark.parametrize(("method", "order"), [("exponential", 3.7), ("implicit", 3.5)])
def test_order_in_time(fieldwalk, method, order):
    errors = [
        fieldwalk.run(FORCED, set={"spectral.method": method, "spectral.step": step})["error_max"]
        for step in (0.02, 0.01, 0.005)
    ]
    assert np.all(np.log2(np.divide(errors[:-1], errors[1:])) > order)


@pytest.mark.parametrize("method", ["exponential", "implicit"])
def test_the_error_follows_the_tolerance(fieldwalk, method):
    for tolerance in (1e-5, 1e-7, 1e-9):
        result = fieldwalk.run(FORCED, set={"spectral.method": method, "spectral.tolerance": tolerance})
        assert result["error_l2"] <= result["error_max"] < 100 * tolerance


def test_spectral_convergence_in_space(fieldwalk):
    settings = {"spectral.method": "implicit", "spectral.tolerance": 1e-13}
    errors = [
        fieldwalk.run(FORCED, set={**settings, "grid.cells": [cells]}, status=(0, 3))["error_max"]
        for cells in (8, 16, 32)
    ]
    assert errors[0] > 1e4 * errors[1] > 1e6 * errors[2]


def test_a_large_prime_length_in_single_precision(fieldwalk):
    result = fieldwalk.run(FORCED, set={"grid.cells": [523], "precision": "single"})
    assert result.read("/fields/u").dtype == np.float32
    assert result["error_max"] < 2e-3


def test_nested_derivatives_on_mixed_boundaries(fieldwalk):
    """The field a stands still, so u at t = 1 is the sum of the terms."""
    result = fieldwalk.run("""
        solver = "spectral"
        [grid]
        cells = [15, 12, 14]
        upper = ["pi", "2*pi", "pi"]
        [boundary]
        all = { flux = 0 }
        y = "periodic"
        [fields.a]
        rate = 0
        initial = "cos(x) * sin(y) * cos(2*z)"
        [fields.u]
        rate = '''dx(a * dx(a)) + dy(a^2) + dz(dx(dx(a) * dz(a))) + lap(dy(a))
                  + dz(dz(a * dz(a))) * dz(a) + dx(sin(x) * a)'''
        initial = 0
        [probes]
        inside = { at = [0.3, 1.1, 2.0], of = "a" }
        corner = { at = ["pi", 2, 0], of = "a" }
        [integrals]
        slope = "dx(a)^2 + dy(a)^2 + dz(a)^2 + t"
        [spectral]
        end = 1
    """)
    z, y, x = np.meshgrid(
        *[(np.arange(n) + 0.5) * np.pi * size / n for n, size in ((14, 1), (12, 2), (15, 1))], indexing="ij"
    )
    cos, sin = np.cos, np.sin
    expected = (
        -cos(2 * x) * sin(y) ** 2 * cos(2 * z) ** 2
        + cos(x) ** 2 * sin(2 * y) * cos(2 * z) ** 2
        + 4 * cos(2 * x) * sin(y) ** 2 * cos(4 * z)
        - 6 * cos(x) * cos(y) * cos(2 * z)
        - 32 * (cos(x) * sin(y)) ** 3 * sin(4 * z) * sin(2 * z)
        + cos(2 * x) * sin(y) * cos(2 * z)
    )
    assert np.abs(result.read("/fields/u")[-1] - expected).max() < 1e-11
    assert result["probes"] == pytest.approx({"inside": cos(0.3) * sin(1.1) * cos(4), "corner": -sin(2)})
    assert result["integrals"]["slope"] == pytest.approx(2 * np.pi**3 * (6 / 8 + 1))


VARIABLE_MOBILITY = """
    solver = "spectral"
    [data]
    start = { file = "start.npy" }
    mobility = { file = "mobility.npy" }
    [grid]
    upper = 20
    [boundary]
    x = { flux = 0 }
    [fields.c]
    rate = "dx(mobility * (1.1 - c^2) * dx(c^3 - c - lap(c)))"
    initial = "start"
    [spectral]
    end = 20
"""


def test_variable_mobility_from_files_against_scipy(fieldwalk):
    from scipy.fft import dct, dst, idct, idst
    from scipy.integrate import solve_ivp

    x, k = (np.arange(64) + 0.5) * 20 / 64, np.arange(64) * np.pi / 20
    start, mobility = 0.1 + 0.2 * np.cos(k[4] * x) + 0.1 * np.cos(k[1] * x), 1 + 0.5 * np.cos(k[2] * x)
    np.save(fieldwalk.folder / "start.npy", start)
    np.save(fieldwalk.folder / "mobility.npy", mobility)

    def rate(_, c):
        slope = idst(np.roll(-k * (dct(c**3 - c) + k**2 * dct(c)), -1))
        return idct(k * np.roll(dst(mobility * (1.1 - c**2) * slope), 1))

    expected = solve_ivp(rate, (0, 20), start, method="BDF", rtol=1e-9, atol=1e-11).y[:, -1]
    result = fieldwalk.run(VARIABLE_MOBILITY)
    assert np.abs(result.read("/fields/c")[-1] - expected).max() < 1e-4
    # Without the split, the fourth-order term would allow only steps of 2e-4.
    assert result["steps"] < 5000


def test_dealiasing_keeps_only_the_lower_two_thirds(fieldwalk):
    result = fieldwalk.run(FORCED, set={"spectral.dealias": True})
    spectrum = np.abs(np.fft.rfft(result.read("/fields/u")[-1])) / 32
    assert spectrum[11:].max() < 1e-15 < 1e-11 < spectrum[10]
    assert result["error_max"] < 1e-4
