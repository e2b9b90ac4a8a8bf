"""Problems with known answers."""

import numpy as np
import pytest
from poisson_decks import deck, orders

PERIODIC = 'all = "periodic"'
ALONG_X = '[multigrid]\nhomogenize = "x"'


def test_manufactured_solution_is_second_order(fieldwalk):
    example = fieldwalk.example("manufactured")
    results = [fieldwalk.run(example, set={"grid.cells": [n] * 3}) for n in (24, 48, 96)]
    assert orders([result["error_l2"] for result in results]).min() >= 1.9
    assert orders([result["error_max"] for result in results]).min() >= 1.7  # At a corner, it nears 2 slowly.
    z, y, x = np.meshgrid(*[(np.arange(24) + 0.5) / 12 - 1] * 3, indexing="ij")
    u = results[0].read("/fields/u")
    error = u - np.exp(x - 2 * y + z)
    assert results[0]["error_l2"] == pytest.approx(np.sqrt(np.mean(error**2)))
    assert results[0]["error_max"] == pytest.approx(np.abs(error).max())
    assert (results[0]["min"], results[0]["max"]) == (u.min(), u.max())


@pytest.mark.parametrize(("dimensions", "centre"), [(2, 0.0736713533), (3, 0.0562128298)])
def test_unit_source_is_second_order(fieldwalk, dimensions, centre):
    probe = f"[probes]\ncentre = {[0.5] * dimensions}"
    results = [fieldwalk.run(deck([n] * dimensions, model="source = 1", rest=probe)) for n in (16, 32, 64)]
    assert orders([result["probes"]["centre"] - centre for result in results]).min() >= 1.9
    assert list(results[0]["fluxes"].values()) == pytest.approx([-0.5 / dimensions] * 2 * dimensions)


def test_nafems_t4(fieldwalk):
    example = fieldwalk.example("nafems_t4")
    runs = [fieldwalk.run(example, set={"grid.cells": [3 * n, 5 * n]}) for n in (16, 32, 64)]
    errors = [run["probes"]["edge"] - 18.25376 for run in runs]
    assert abs(errors[-1]) < 0.001
    assert orders(errors).min() >= 1.9


def test_obnosov_squares(fieldwalk):
    model = 'conductivity = "if(abs(x - 0.5) < 0.25 && abs(y - 0.5) < 0.25, 10, 1)"'
    result = fieldwalk.run(deck([512, 512], PERIODIC, model, ALONG_X))
    assert result["effective_conductivity"] == pytest.approx(np.sqrt(31 / 13), rel=2e-4)
    assert result["tortuosity"] == pytest.approx(3.25 / result["effective_conductivity"])


@pytest.mark.parametrize(("fraction", "expected"), [(0.1, 1.17822), (0.3, 1.65204), (0.5, 2.41546)])
def test_square_array_of_cylinders(fieldwalk, fraction, expected):
    model = f'conductivity = "if((x - 0.5)^2 + (y - 0.5)^2 < {fraction} / pi, 10, 1)"'
    result = fieldwalk.run(deck([512, 512], PERIODIC, model, ALONG_X))
    assert result["effective_conductivity"] == pytest.approx(expected, rel=3e-3)


def test_battery_electrode(fieldwalk, shared_data):
    image = shared_data("taufactor/electrode.tiff")
    result = fieldwalk.run(
        fieldwalk.example("porous"), set={"data.phase.file": image, "multigrid.tolerance": 1e-6}
    )
    assert result["tortuosity"] == pytest.approx(2.077, rel=5e-3)
    assert result["integrals"]["pore_volume"] / 256**3 == pytest.approx(0.449917, abs=1e-6)


def test_coaxial_capacitor(fieldwalk):
    result = fieldwalk.run(fieldwalk.example("capacitor"))
    exact = 2 * np.pi / (np.log(2) / 2.3 + np.log(2))
    matrix = np.array(result["capacitance"])
    assert matrix == pytest.approx(exact * np.array([[1, -1], [-1, 1]]), rel=5e-3)
    assert result["fluxes"]["core"] == pytest.approx(matrix[0, 0], rel=1e-7)
    assert 2 * result["integrals"]["energy"] == pytest.approx(exact, rel=1e-2)
    assert result["probes"]["interface"] == pytest.approx(2.3 / 3.3, rel=5e-3)


def test_smooth_coefficients_and_every_kind_of_face_are_second_order(fieldwalk):
    """u = exp(x) cos(y), with k = (1 + x, 2 + y) and c = 1 + x y."""
    model = """
        conductivity = ["1 + x", "2 + y"]
        absorption = "1 + x * y"
        source = "(1 + x * y + y - x) * answer + exp(x) * sin(y)"
        exact = "answer"
    """
    boundary = """
        x_lower = { flux = "-answer" }
        x_upper = { transfer = "1 + y", ambient = "answer + 2 * answer / (1 + y)" }
        y = { value = "answer" }
    """
    rest = """
        [define]
        answer = "exp(x) * cos(y)"
        [probes]
        on_flux_face = [0, 0.5]
        on_transfer_face = [1, 0.25]
        corner = [0, 0]
        [integrals]
        slope = "dx(u)"
        general = "dy(x * u)"
    """
    results = [fieldwalk.run(deck([n, n], boundary, model, rest)) for n in (32, 64, 128)]
    assert orders([result["error_l2"] for result in results]).min() >= 1.9
    expected = {
        ("probes", "on_flux_face"): np.cos(0.5),
        ("probes", "on_transfer_face"): np.e * np.cos(0.25),
        ("probes", "corner"): 1,
        ("integrals", "slope"): (np.e - 1) * np.sin(1),
        ("integrals", "general"): np.cos(1) - 1,
        ("fluxes", "x_upper"): 2 * np.e * np.sin(1),
    }
    for (table, name), value in expected.items():
        assert orders([result[table][name] - value for result in results]).min() >= 1.75, name


def test_layers_are_exact_with_their_kink(fieldwalk):
    model = 'conductivity = "if(x < 0.5, 1, 4)"'
    rest = ALONG_X + "\n[probes]\nkink = [0.5]\nnear = [0.52]\nend = [1]"
    result = fieldwalk.run(deck([10], "", model, rest))
    assert result["effective_conductivity"] == pytest.approx(1.6)
    assert result["probes"] == pytest.approx({"kink": 0.2, "near": 0.192, "end": 0}, abs=1e-9)
    assert result["fluxes"] == pytest.approx({"x_lower": 1.6, "x_upper": -1.6})


def test_capacitance_of_three_plates(fieldwalk):
    """Gaps of 0.2 and 0.4 between plates of width 1; a region's surface lies on its cells' faces."""
    plates = {"left": "x < 0.1", "middle": "x > 0.3 && x < 0.5", "right": "x > 0.9"}
    rest = "".join(f'[regions.{name}]\nwhere = "{where}"\nvalue = 3\n' for name, where in plates.items())
    rest += '[multigrid]\ncapacitance = ["middle", "left", "right"]'
    result = fieldwalk.run(deck([40, 7], "all = { flux = 0 }", "source = 1", rest))
    expected = [[7.5, -5, -2.5], [-5, 5, 0], [-2.5, 0, 2.5]]
    assert np.array(result["capacitance"]) == pytest.approx(np.array(expected), abs=1e-7)
    assert [result["fluxes"][name] for name in plates] == pytest.approx([-0.1, -0.3, -0.2])
