"""Formulas over the cells of a grid, seen through the integrals of a Poisson deck."""

import numpy as np
import pytest

DECK = """
    solver = "multigrid"
    seed = 3
    [data]
    phase = { file = "phase.npy" }
    table = [0.5, 2, 7]
    [grid]
    lower = [1, -2]
    spacing = [0.5, 0.25]
    [boundary]
    all = { value = 0 }
    [integrals]
    moment = "x * y * phase"
    looked_up = "table[phase]"
    centred = "(phase - mean(phase))^2"
    uniform = "uniform(1, 3)"
    fresh = "(normal(5, 2) - normal(5, 2))^2"
"""


@pytest.mark.parametrize("stored", ["uint8", "int16", "float64"])
def test_coordinates_data_and_draws(fieldwalk, stored):
    phase = np.random.default_rng(0).integers(3, size=(150, 131))
    np.save(fieldwalk.folder / "phase.npy", phase.astype(stored))
    means = {name: 8 * value / phase.size for name, value in fieldwalk.run(DECK)["integrals"].items()}
    y, x = np.meshgrid(-2 + (np.arange(150) + 0.5) / 4, 1 + (np.arange(131) + 0.5) / 2, indexing="ij")
    assert means["moment"] == pytest.approx(np.mean(x * y * phase))
    assert means["looked_up"] == pytest.approx(np.array([0.5, 2, 7])[phase].mean())
    assert means["centred"] == pytest.approx(phase.var())
    assert means["uniform"] == pytest.approx(2, abs=4 / np.sqrt(3 * phase.size))
    assert means["fresh"] == pytest.approx(8, rel=4 * np.sqrt(2 / phase.size))


@pytest.mark.parametrize(("formula", "words"), [("u - mean(u)", "cannot be summed"), ("table", "shape [3]")])
def test_formula_without_one_value_per_cell_is_refused(fieldwalk, formula, words):
    np.save(fieldwalk.folder / "phase.npy", np.zeros((2, 4)))
    assert words in fieldwalk.error(DECK, set={"integrals.bad": formula})
