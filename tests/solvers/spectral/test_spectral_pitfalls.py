"""What goes wrong in other phase-field codes, and the life of a run."""

import numpy as np
import pytest

COARSENING = """
    solver = "spectral"
    seed = 3
    [grid]
    cells = [128]
    upper = 40
    [boundary]
    x = "periodic"
    [model]
    free_energy = "(c^2 - 1)^2 / 4"
    [fields.c]
    kappa = 1
    mobility = 1
    order = 1
    initial = "uniform(-0.1, 0.1)"
    [probes]
    middle = [20]
    [events]
    separates = { at = [20], crosses = 0.5 }
    never = { at = [10], crosses = 2 }
    [spectral]
    end = 1
"""

# One structure, and so one compilation, for several equations.
ONE_FIELD = """
    solver = "spectral"
    [define]
    stiff = 0
    square = 0
    force = 0
    root = 0
    [grid]
    cells = [16]
    upper = "2*pi"
    [boundary]
    x = "periodic"
    [fields.u]
    rate = '''-stiff * (2 + sin(u)) * lap(lap(u)) + square * u^2
              + force * cos(t^2) * t + sqrt(1 - root * t) - 1'''
    initial = 1
    [events]
    low = { at = [1], crosses = 0.75 }
    [spectral]
    end = 2
"""


def test_saved_times_are_exact_also_after_a_resume(fieldwalk):
    result = fieldwalk.run(
        COARSENING, set={"spectral.save_every": 0.1, "spectral.save": [0.55, 1e-7, 1.25], "spectral.end": 0.7}
    )
    first = [0, 1e-7, 0.1, 0.2, 0.3, 0.4, 0.5, 0.55, 0.6, 0.7]
    assert result.read("/time").tolist() == first
    fields = result.read("/fields/c")
    longer = fieldwalk.resume(result, set={"spectral.end": 1.3})
    assert longer.read("/time").tolist() == [*first, 0.8, 0.9, 1.0, 1.1, 1.2, 1.25, 1.3]
    assert np.array_equal(longer.read("/fields/c")[: len(first)], fields)
    series = longer.read("/series/time")
    assert np.all(np.diff(series) > 0)
    assert set(longer.read("/time")) <= set(series)
    direct = fieldwalk.run(COARSENING, set={"spectral.end": 1.3})
    assert np.abs(direct.read("/fields/c")[-1] - longer.read("/fields/c")[-1]).max() < 1e-6


def test_fixed_steps_land_on_saved_times(fieldwalk):
    result = fieldwalk.run(
        COARSENING, set={"spectral.step": 0.1, "spectral.save": [0.25], "spectral.method": "implicit"}
    )
    assert result.read("/time").tolist() == [0, 0.25, 1]
    assert np.diff(result.read("/series/time")).max() == pytest.approx(0.1)


def test_a_stiff_term_is_split_off_however_it_is_written(fieldwalk):
    settings = {
        "define.stiff": 1e6,
        "fields.u.initial": "1 + 0.1 * cos(x) + 0.01 * sin(5*x)",
        "spectral.step": 0.1,
    }
    result = fieldwalk.run(ONE_FIELD, set=settings)
    assert result["steps"] == 20
    assert np.ptp(result.read("/fields/u")[-1]) < 1e-6


def test_a_blow_up_keeps_the_last_good_state_and_says_when(fieldwalk):
    result = fieldwalk.run(ONE_FIELD, set={"define.square": 1}, status=1)
    assert result["status"] == "failed"
    assert "blows up" in result["warnings"][0]
    assert result.read("/time")[-1] == pytest.approx(1, rel=1e-4)
    assert np.all(np.isfinite(result.read("/fields/u")))


@pytest.mark.parametrize(("steps", "last"), [({}, 1), ({"spectral.step": 0.3}, 0.9)])
def test_nan_keeps_the_last_good_state_and_says_why(fieldwalk, steps, last):
    result = fieldwalk.run(ONE_FIELD, set={"define.root": 1, **steps}, status=1)
    assert "not finite" in result["warnings"][0]
    assert result.read("/time")[-1] == pytest.approx(last)
    assert result.read("/fields/u")[-1] == pytest.approx(5 / 3 - last - 2 / 3 * (1 - last) ** 1.5, rel=1e-3)


def test_forcing_by_time_alone_is_controlled_and_events_are_located(fieldwalk):
    result = fieldwalk.run(ONE_FIELD, set={"define.force": 1, "spectral.end": 20})
    assert result.read("/fields/u")[-1] == pytest.approx(1 + np.sin(400) / 2, abs=1e-5)
    assert result["events"]["low"] == pytest.approx(np.sqrt(7 * np.pi / 6), rel=1e-6)


def test_slow_motion_is_not_frozen_by_long_exponential_steps(fieldwalk):
    """Two interfaces attract each other exponentially weakly; the methods must agree on how far they get."""
    settings = {
        "fields.c.initial": "tanh((abs(x - 20) - 4.5) / sqrt(2))",
        "fields.c.order": 0,
        "spectral.end": 2000,
    }
    moved = []
    for method in ("exponential", "implicit"):
        fields = fieldwalk.run(
            COARSENING, set={**settings, "spectral.method": method, "spectral.save": [100]}
        ).read("/fields/c")
        moved.append((fields[2] - fields[1]).mean())
    assert moved[0] == pytest.approx(moved[1], rel=2e-3)
    assert moved[0] > 1e-3


def test_auto_needs_far_fewer_evaluations_for_late_coarsening(fieldwalk):
    auto, exponential = (
        fieldwalk.run(COARSENING, set={"spectral.end": 1500, "spectral.method": method})
        for method in ("auto", "exponential")
    )
    assert 5 * auto["evaluations"] < exponential["evaluations"]
    assert np.abs(auto.read("/fields/c")[-1] - exponential.read("/fields/c")[-1]).max() < 2e-3
    assert auto["events"]["never"] is None


def test_negative_curvature_shortens_an_implicit_step(fieldwalk):
    """The fastest mode grows at the rate 1/4, so Newton's matrix is indefinite for steps beyond about 8."""
    settings = {
        "fields.c.initial": "uniform(-1e-12, 1e-12)",
        "spectral.method": "implicit",
        "spectral.step": 1000,
    }
    result = fieldwalk.run(COARSENING, set={**settings, "spectral.end": 3000}, status=(0, 3))
    assert result["rejected_steps"] > 0
    assert np.abs(result.read("/fields/c")[-1]).max() > 0.9


def test_the_energy_never_rises_even_at_a_loose_tolerance(fieldwalk):
    for method in ("exponential", "implicit"):
        result = fieldwalk.run(
            COARSENING, set={"spectral.end": 1e4, "spectral.tolerance": 0.5, "spectral.method": method}
        )
        assert np.diff(result.read("/series/free_energy")).max() < 1e-12


def test_a_uniform_equilibrium_is_reached_without_stalling(fieldwalk):
    result = fieldwalk.run(
        COARSENING, set={"fields.c.initial": "1 + uniform(-0.1, 0.1)", "spectral.end": 1e9}
    )
    assert result["steps"] < 1000
    assert result["warnings"] == []
    assert np.ptp(result.read("/fields/c")[-1]) < 1e-9


NOISY = """
    solver = "spectral"
    seed = 1
    [grid]
    cells = [48, 40]
    spacing = 1
    [boundary]
    x = "periodic"
    y = { flux = 0 }
    [model]
    free_energy = "c^2 + c^4 + (e^2 - 1)^2 / 4"
    [fields.c]
    kappa = 0.5
    mobility = 1
    order = 1
    noise = 1e-4
    initial = 0
    [fields.e]
    kappa = 0.5
    mobility = 1
    order = 0
    noise = 1e-4
    initial = 1
    [spectral]
    end = 100
    save_every = 1
"""


@pytest.mark.parametrize("settings", [{"grid.spacing": 1}, {"grid.spacing": 0.4, "spectral.step": 0.1}])
def test_noise_gives_the_equilibrium_structure_factor_on_any_grid(fieldwalk, settings):
    from scipy.fft import dct, fft

    result = fieldwalk.run(NOISY, set=settings)
    assert result["warnings"] == []
    spacing = settings["grid.spacing"]
    k2 = ((2 * np.fft.fftfreq(48)) ** 2 + (np.arange(40)[:, None] / 40) ** 2) * (np.pi / spacing) ** 2
    for name in ("c", "e"):
        modes = fft(dct(result.read(f"/fields/{name}")[10:], axis=1, norm="ortho"), norm="ortho")
        ratio = np.mean(np.abs(modes) ** 2, axis=0) * spacing**2 * (2 + 0.5 * k2) / 1e-4
        for band in np.array_split(ratio.ravel()[np.argsort(k2.ravel())][1:], 3):
            assert band.mean() == pytest.approx(1, rel=0.02)
    assert np.abs(result.read("/fields/c").mean(axis=(1, 2))).max() < 1e-15


def test_a_killed_noisy_run_resumes_to_the_same_bits(fieldwalk):
    fieldwalk.kill_and_resume(
        NOISY, set={"spectral.step": 0.01, "spectral.end": 30, "spectral.save_every": 7}, kills=1
    )


def test_a_killed_run_resumes_to_the_same_bits_across_methods(fieldwalk):
    whole = fieldwalk.kill_and_resume(
        COARSENING,
        set={"spectral.end": 1e4, "spectral.tolerance": 1e-10, "spectral.save_every": 3e3},
        kills=2,
    )
    assert whole["implicit_steps"] > 0


def test_vtk_reads_the_snapshots_as_a_time_series(fieldwalk):
    hdf = pytest.importorskip("vtkmodules.vtkIOHDF")
    from vtkmodules.util.numpy_support import vtk_to_numpy

    result = fieldwalk.run(NOISY, set={"spectral.end": 2})
    reader = hdf.vtkHDFReader()
    reader.SetFileName(str(result.path))
    reader.UpdateInformation()
    assert reader.GetNumberOfSteps() == 3
    reader.UpdateTimeStep(1.0)
    image = reader.GetOutput()
    values = image.GetPointData().GetArray("e") or image.GetCellData().GetArray("e")
    assert np.array_equal(vtk_to_numpy(values), result.read("/fields/e")[1].ravel())


@pytest.mark.parametrize(
    ("deck", "settings", "message"),
    [
        (COARSENING, {"boundary.x": "{ value = 0 }"}, 'only "periodic" or { flux = 0 }'),
        (COARSENING, {"boundary.x": "{ flux = 1 }"}, 'only "periodic" or { flux = 0 }'),
        (COARSENING.replace("kappa = 1", ""), {}, "fields.c.kappa: is required"),
        (COARSENING, {"fields.c.order": 2}, "fields.c.order"),
        (COARSENING, {"fields.c.rate": "c"}, "has a rate"),
        (COARSENING, {"model.free_energy": "dx(c)^2"}, "cannot hold derivatives"),
        (COARSENING, {"model.free_energy": "(c - mean(c))^2"}, "cannot be summed"),
        (COARSENING, {"fields.c.initial": "log(x - 1)"}, "x = 0.15625"),
        (COARSENING, {"spectral.step": 0.1, "spectral.tolerance": 1e-3}, "either step or tolerance"),
        (COARSENING, {"spectral.step": 1e-15}, "more than"),
        (COARSENING, {"spectral.save_every": 1e-9}, "more than"),
        (COARSENING, {"events.never.at": [41]}, "outside the box"),
        (COARSENING.replace("middle =", '"a/b" ='), {}, "hold '/'"),
        (ONE_FIELD, {"fields.u.rate": "dy(u)"}, "y axis"),
        (ONE_FIELD, {"fields.u.rate": "dx(" * 80 + "u" + ")^2" * 80}, "nested too deeply"),
        (ONE_FIELD, {"spectral.method": "implicit"}, "needs a gradient flow"),
        (NOISY, {"spectral.method": "implicit"}, "cannot take noise"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_bad_deck_names_the_cause(fieldwalk, deck, settings, message):
    assert message in fieldwalk.error(deck, set=settings)
