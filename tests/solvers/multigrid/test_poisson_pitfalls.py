"""What goes wrong in other Poisson solvers."""

import numpy as np
import pytest
import scipy.ndimage
from poisson_decks import balls, data, deck

INSULATED = "all = { flux = 0 }"
ALONG_X = '[multigrid]\nhomogenize = "x"\n'
NOISE = 'source = "normal(0, 1)"'


@pytest.mark.parametrize("source", [NOISE, "source = 1"])
@pytest.mark.parametrize(
    ("cells", "spacing"),
    [
        ([1009], [1]),
        ([257, 129], [1, 1]),
        ([251, 97], [1, 100]),
        ([127, 331], [1.41, 1]),
        ([64, 64, 64], [1, 1, 1]),
        ([65, 33, 47], [1, 1.41, 1.41]),
        ([61, 67, 59], [1, 1, 100]),
        ([53, 64, 41], [100, 1, 10]),
        ([131, 127, 3], [1, 1, 1]),
        ([1, 2, 509], [1, 3, 1]),
    ],
)
def test_twelve_cycles_at_any_size_and_aspect(fieldwalk, cells, spacing, source):
    result = fieldwalk.run(deck(cells, model=source, grid=f"spacing = {spacing}"))
    assert result["iterations"] <= 12
    assert result["residual"] <= max(1e-10, result["residual_floor"])


@pytest.mark.parametrize("boundary", ['all = "periodic"', INSULATED + "\nx_upper = { value = 0 }"])
def test_twelve_cycles_with_loose_walls_on_odd_sizes(fieldwalk, boundary):
    assert fieldwalk.run(deck([65] * 3, boundary, NOISE))["iterations"] <= 12


@pytest.mark.parametrize("spacing", [[1, 1, 1], [1, 30, 1]])
@pytest.mark.parametrize("inside", [1e7, 1e-7])
def test_jump_of_ten_million_on_odd_stretched_cells(fieldwalk, inside, spacing):
    k = np.where(balls([53, 47, 43], 60, 0.1), inside, 1)
    text = deck(None, "", 'conductivity = "k"', ALONG_X + data(fieldwalk, k=k), grid=f"spacing = {spacing}")
    result = fieldwalk.run(text)
    assert result["iterations"] <= 80
    area = 47 * spacing[1] * 43
    assert result["fluxes"]["x_lower"] == pytest.approx(
        result["effective_conductivity"] * area / 53, rel=1e-5
    )


def test_stops_at_the_rounding_floor(fieldwalk):
    text = deck([1000000], model='source = 1\nexact = "x * (1 - x) / 2"')
    result = fieldwalk.run(text)
    assert result["status"] == "complete"
    assert 1e-10 < result["residual"] <= result["residual_floor"] < 1e-3
    assert result["error_max"] < 1e-11
    missed = fieldwalk.run(text, set={"multigrid.tolerance": 1e-10}, status=3)
    assert missed["status"] == "unconverged"
    assert missed["iterations"] < 40
    assert "rounding" in missed["warnings"][0]


@pytest.mark.parametrize(
    "layer", ["x < 0.125", "x > 0.875", "abs(x - 0.5) > 0.4375", "abs(x - 0.5) < 0.0625"]
)
def test_flux_through_a_layer_of_contrast_1e12(fieldwalk, layer):
    boundary = INSULATED + "\nx_lower = { value = 2 }\nx_upper = { value = 1 }"
    result = fieldwalk.run(deck([64, 50], boundary, f'conductivity = "if({layer}, 1e12, 1)"'))
    assert [result["fluxes"]["x_lower"], -result["fluxes"]["x_upper"]] == pytest.approx([8 / 7] * 2, rel=1e-6)


@pytest.mark.parametrize("conductivity", ["1", "1 + 0 * x"])
def test_flux_under_a_large_offset(fieldwalk, conductivity):
    boundary = INSULATED + "\nx_lower = { value = 300.0005 }\nx_upper = { value = 299.9995 }"
    result = fieldwalk.run(deck([200, 90], boundary, f'conductivity = "{conductivity}"'))
    assert result["fluxes"]["x_lower"] == pytest.approx(1e-3, rel=1e-6)


@pytest.mark.parametrize("shape", ["1", "if(hypot(x - 0.4, y - 0.5) < 0.2, 50, 1)"])
def test_scale_of_conductivity_changes_nothing(fieldwalk, shape):
    model = f'conductivity = "scale * {shape}"\nsource = "1 + x"'
    plain, *scaled = (
        fieldwalk.run(deck([70, 50], model=model, rest=f"[define]\nscale = {scale}"))
        for scale in (1, 1e20, 1e-20)
    )
    for result, scale in zip(scaled, (1e20, 1e-20), strict=True):
        assert result["fluxes"] == pytest.approx(plain["fluxes"], rel=1e-8)
        assert result["max"] * scale == pytest.approx(plain["max"], rel=1e-8)
        assert abs(result["iterations"] - plain["iterations"]) <= 1


def test_electrodes_dwarf_a_tiny_source(fieldwalk):
    rest = (
        '[regions.tip]\nwhere = "hypot(x - 0.5, y - 0.5) < 0.1"\nvalue = 1e4\n[multigrid]\ntolerance = 1e-10'
    )
    result = fieldwalk.run(deck([96, 96], model="source = 1e-18", rest=rest))
    assert result["status"] == "complete"
    assert result["iterations"] <= 25


@pytest.mark.parametrize("cap", [2, 500])
def test_reported_residual_is_the_true_one(fieldwalk, cap):
    f = np.random.default_rng(0).normal(size=(45, 60))
    text = deck(None, model='source = "f"', rest=data(fieldwalk, f=f), grid="")
    result = fieldwalk.run(text, set={"multigrid.max_iterations": cap}, status=3 if cap == 2 else 0)
    u = result.read("/fields/u")
    ghosts = np.pad(-u, 1, mode="edge")
    ghosts[1:-1, 1:-1] = u
    residual = f + scipy.ndimage.laplace(ghosts)[1:-1, 1:-1]
    assert result["residual"] == pytest.approx(np.linalg.norm(residual) / np.linalg.norm(f), rel=1e-3)
    assert result["status"] == ("unconverged" if cap == 2 else "complete")
    history = result.read("/series/residual")
    assert (len(history), history[0], history[-1]) == (result["iterations"] + 1, 1, result["residual"])


def test_overflow_is_never_complete(fieldwalk):
    result = fieldwalk.run(deck([20, 20], model="conductivity = 1e-200\nsource = 1e150"), status=3)
    assert result["status"] == "unconverged"


@pytest.mark.parametrize("conductivity", ["1", "1 + 0 * x"])
def test_all_flux_problem_has_zero_mean(fieldwalk, conductivity):
    """u = exp(x) + y, whose source balances the fluxes only to second order."""
    boundary = 'x_lower = { flux = -1 }\nx_upper = { flux = "exp(1)" }\ny = { flux = "2 * y - 1" }'
    model = f'conductivity = "{conductivity}"\nsource = "-exp(x)"\nexact = "exp(x) + y - exp(1) + 0.5"'
    result = fieldwalk.run(deck([61, 40], boundary, model))
    assert abs(result.read("/fields/u").mean()) < 1e-13
    assert result["error_max"] < 2e-4
    message = fieldwalk.error(deck([61, 40], boundary, model), set={"model.source": "0.1 - exp(x)"})
    assert "model.source" in message
    assert "do not balance" in message


def test_each_sealed_pore_is_solved_by_itself(fieldwalk):
    pores = np.random.default_rng(0).random((30, 31, 29)) < 0.3
    labels, count = scipy.ndimage.label(pores)
    numbers = np.arange(count + 1)
    f = np.random.default_rng(1).normal(size=pores.shape)
    f -= scipy.ndimage.mean(f, labels, numbers)[labels]
    model = 'conductivity = "pores"\nsource = "f"'
    result = fieldwalk.run(
        deck(None, INSULATED, model, data(fieldwalk, pores=pores.astype("uint8"), f=f), grid="")
    )
    u = result.read("/fields/u")
    assert count > 1000
    assert np.abs(scipy.ndimage.mean(u, labels, numbers)).max() < 1e-11
    assert np.array_equal(result.read("/fields/kind") == 0, pores)
    neighbours = scipy.ndimage.generate_binary_structure(3, 1).astype(float)
    around = [
        scipy.ndimage.convolve(field, neighbours, mode="constant") for field in (u, pores.astype(float))
    ]
    assert (around[1] * u - around[0])[pores] == pytest.approx(f[pores], abs=1e-7)


def test_source_in_a_sealed_pore_is_refused_with_its_place(fieldwalk):
    model = 'conductivity = "x < 4 || (x > 6 && x < 8 && y > 2 && y < 5)"\nsource = 1'
    assert "x = 6.5, y = 2.5" in fieldwalk.error(deck([10, 10], model=model, grid=""))


@pytest.mark.parametrize("boundary", ["", 'all = "periodic"'])
def test_blocked_sample_does_not_percolate(fieldwalk, boundary):
    k = 1.0 - balls([50, 45], 12, 0.08)
    k[:, 20] = 0
    blocked = fieldwalk.run(deck(None, boundary, 'conductivity = "k"', ALONG_X + data(fieldwalk, k=k)))
    assert (blocked["effective_conductivity"], blocked["tortuosity"]) == (0, None)
    assert "percolates" in blocked.stdout
    k[0] = 1
    opened = fieldwalk.run(deck(None, boundary, 'conductivity = "k"', ALONG_X + data(fieldwalk, k=k)))
    assert 1 / 45 < opened["effective_conductivity"] < k.mean()


@pytest.mark.parametrize(
    ("cells", "thin"), [([301, 299], "x > 150 && x < 151"), ([67] * 3, "hypot(x - 20.5, z - 9.5) < 0.4")]
)
def test_electrode_one_cell_thick(fieldwalk, cells, thin):
    rest = f'[regions.wire]\nwhere = "{thin} && y > 9 && y < 60"\nvalue = 0'
    result = fieldwalk.run(deck(cells, INSULATED, "source = 1", rest, grid=""))
    assert result["iterations"] <= 25
    assert result["fluxes"]["wire"] == pytest.approx(51 - np.prod(cells), rel=1e-7)


def test_one_periodic_cell_along_the_fibres(fieldwalk):
    """Nothing is left to solve, and the phases conduct in parallel."""
    k = np.where(balls([32, 32, 1], 3, 0.4), 10.0, 1)
    rest = '[multigrid]\nhomogenize = "z"\n' + data(fieldwalk, k=k)
    result = fieldwalk.run(deck([32, 32, 1], 'all = "periodic"', 'conductivity = "k"', rest))
    assert result["effective_conductivity"] == pytest.approx(k.mean(), rel=1e-12)
    assert result["residual_floor"] == 0


@pytest.mark.parametrize("conductivity", ["400", "400 + 0 * x"])
@pytest.mark.parametrize("source", [1e3, 1e6])
def test_flux_of_a_small_source_under_a_large_offset(fieldwalk, conductivity, source):
    model = f'conductivity = "{conductivity}"\nsource = {source}'
    result = fieldwalk.run(deck([64, 64], "all = { value = 300 }", model, grid="upper = 1e-6"))
    assert list(result["fluxes"].values()) == pytest.approx([-source * 1e-12 / 4] * 4, rel=1e-6, abs=0)


@pytest.mark.parametrize("conductivity", ["1", "1 + 0 * x"])
@pytest.mark.parametrize(
    ("cells", "source", "walls"),
    [
        ([256, 4], "exp(-y)", 'y_upper = { flux = "exp(-1) - 1" }'),
        ([200, 4], "0", 'x_lower = { flux = "3 * y^2" }\nx_upper = { flux = -1 }'),
        ([64, 64], "64 * exp(-64 * x)", "x_lower = { flux = -1 }"),
    ],
)
def test_balanced_but_coarsely_sampled(fieldwalk, cells, source, walls, conductivity):
    model = f'conductivity = "{conductivity}"\nsource = "{source}"'
    result = fieldwalk.run(deck(cells, f"{INSULATED}\n{walls}", model))
    assert "balance only to discretisation error" in result.stdout


def test_thin_grid_excuses_no_imbalance_of_constants(fieldwalk):
    boundary = INSULATED + "\ny_upper = { flux = -0.97 }"
    assert "do not balance" in fieldwalk.error(deck([200, 4], boundary, "source = 1"))


def test_rough_source_excuses_no_imbalance_in_another_part(fieldwalk):
    boundary = INSULATED + '\nx_lower = { value = 0 }\ny = { flux = "(x > 33) * if(y < 1, 1, -0.85)" }'
    model = 'conductivity = "x < 32 || x > 33"\nsource = "(x < 32) * sin(pi * x)"'
    message = fieldwalk.error(deck([64, 64], boundary, model, grid=""))
    assert "do not balance" in message
    assert "x = 33.5" in message


@pytest.mark.parametrize(
    ("wall", "other", "rest", "expected"),
    [
        (1, 0, "", "touches another region at x = 3.5, y = 0.5"),
        (0, 1, "", "touches x_lower at x = 0.5, y = 0.5"),
        (1, 1, '[multigrid]\ncapacitance = ["b"]', "touches another region at x = 3.5, y = 0.5"),
        (1, 1, "", None),
    ],
)
def test_short_circuit_is_pointed_out(fieldwalk, wall, other, rest, expected):
    regions = (
        f'[regions.a]\nwhere = "x < 4"\nvalue = 1\n[regions.b]\nwhere = "x > 4 && x < 6"\nvalue = {other}\n'
    )
    boundary = f"{INSULATED}\nx_lower = {{ value = {wall} }}"
    messages = fieldwalk.run(deck([10, 10], boundary, rest=regions + rest, grid="")).stdout
    assert expected in messages if expected else "touches" not in messages


def test_region_may_cover_a_singular_wall_value(fieldwalk):
    boundary = INSULATED + '\nx_lower = { value = "if(y < 4, sqrt(y - 4), 1)" }\nx_upper = { value = 0 }'
    rest = '[regions.a]\nwhere = "x < 2 && y < 4"\nvalue = 1'
    singular = fieldwalk.run(deck([10, 10], boundary, rest=rest, grid=""))
    regular = fieldwalk.run(deck([10, 10], boundary.replace("sqrt(y - 4)", "1"), rest=rest, grid=""))
    assert singular["fluxes"] == regular["fluxes"]
