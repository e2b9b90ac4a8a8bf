"""Inputs, result files, settings and interruptions."""

import os
import shutil
import subprocess

import h5py
import numpy as np
import pytest
from poisson_decks import balls, data, deck

SQUARE = deck([8, 8], model="source = 1", grid="")
BLOB = 'conductivity = "if(hypot(x - 0.4, y - 0.5) < 0.2, 50, 1)"\nsource = 1'


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"model.conductivity": "4 - x"}, ["model.conductivity", "-0.5", "x = 4.5, y = 0.5 (cell 4, 0)"]),
        ({"model.conductivity": "sqrt(3 - y)"}, ["model.conductivity", "nan", "x = 0.5, y = 3.5"]),
        ({"model.conductivity": -1}, ["model.conductivity", "negative"]),
        ({"model.conductivity": 0}, ["model.conductivity", "no cell"]),
        ({"model.conductivity": [1, 2, 3]}, ["model.conductivity", "2 axes"]),
        ({"model.absorption": "x - 2"}, ["model.absorption", "negative", "x = 0.5"]),
        ({"model.source": "1 / (x - 2.5)"}, ["model.source", "inf", "x = 2.5"]),
        ({"model.source": "z"}, ["'z'"]),
        ({"model.source": "dx(x)"}, ["dx"]),
        (
            {"boundary.x_upper": '{ transfer = "y - 1", ambient = 0 }'},
            ["x_upper", "negative", "x = 8, y = 0.5"],
        ),
        ({"regions.a": '{ where = "x > 9", value = 1 }'}, ["regions.a", "no cell"]),
        ({"regions.x_lower": '{ where = "x > 4", value = 1 }'}, ["regions.x_lower", "face"]),
        (
            {"regions.a": '{ where = "x > 3", value = 1 }', "regions.b": '{ where = "x < 4", value = 1 }'},
            ["regions.b", "overlaps", "'a'", "x = 3.5"],
        ),
        ({"multigrid.capacitance": '["core"]'}, ["multigrid.capacitance", "core"]),
        ({"multigrid.homogenize": "z"}, ["multigrid.homogenize"]),
        ({"multigrid.homogenize": "x"}, ["model.source", "homogenize"]),
        ({"multigrid.cycle": "X"}, ["multigrid.cycle"]),
    ],
)
def test_bad_input_is_refused_with_its_place(fieldwalk, change, words):
    message = fieldwalk.error(SQUARE, set=change)
    assert all(word in message for word in words), message


def test_image_of_the_wrong_shape_is_refused(fieldwalk):
    message = fieldwalk.error(
        deck([6, 4], model='conductivity = "k"', rest=data(fieldwalk, k=np.ones((6, 4))))
    )
    assert all(word in message for word in ("deck.toml:", "[6, 4]", "[4, 6]")), message


def test_images_of_every_format_agree(fieldwalk):
    tifffile = pytest.importorskip("tifffile")
    phase = balls([21, 18, 15], 10, 0.15).astype("uint8")
    np.save(fieldwalk.folder / "phase.npy", phase.astype(float))
    tifffile.imwrite(fieldwalk.folder / "phase.tiff", phase)
    with h5py.File(fieldwalk.folder / "phase.h5", "w") as file:
        file["phase"] = phase.astype("int16")
    example = fieldwalk.example("porous")
    results = [
        fieldwalk.run(example, set={"data.phase.file": f"phase.{kind}"}) for kind in ("npy", "tiff", "h5")
    ]
    assert len({result["tortuosity"] for result in results}) == 1
    assert np.array_equal(results[1].read("/fields/kind"), -phase.astype(int))


def test_porous_example(fieldwalk):
    result = fieldwalk.run(fieldwalk.example("porous"))
    n = result.read("/fields/u").shape[0]
    assert result["effective_conductivity"] == pytest.approx(result["fluxes"]["z_lower"] / n, rel=1e-6)
    assert result["tortuosity"] == pytest.approx(
        result["integrals"]["pore_volume"] / n**3 / result["effective_conductivity"]
    )
    assert 1.1 < result["tortuosity"] < 3


@pytest.mark.parametrize("cells", [[7], [7, 5], [7, 5, 3]])
def test_vtk_reads_the_field(fieldwalk, cells):
    reader = pytest.importorskip("vtkmodules.vtkIOHDF").vtkHDFReader()
    to_numpy = pytest.importorskip("vtkmodules.util.numpy_support").vtk_to_numpy
    result = fieldwalk.run(deck(cells, model='source = "x"', grid="lower = -1\nspacing = 0.5"))
    reader.SetFileName(str(result.path))
    reader.Update()
    image = reader.GetOutput()
    assert image.GetBounds()[: 2 * len(cells)] == tuple(end for n in cells for end in (-1, n / 2 - 1))
    assert np.array_equal(to_numpy(image.GetCellData().GetArray("u")), result.read("/fields/u").ravel())


@pytest.mark.parametrize("model", ["source = 1", BLOB])
def test_cycle_settings_change_only_the_work(fieldwalk, model):
    text = deck([90, 70], model=model)
    plain = fieldwalk.run(text)
    weak = fieldwalk.run(text, set={"multigrid.sweeps": 1})
    strong = fieldwalk.run(text, set={"multigrid.sweeps": 5, "multigrid.cycle": "W"})
    assert strong["iterations"] < plain["iterations"] < weak["iterations"]
    assert [weak["max"], strong["max"]] == pytest.approx([plain["max"]] * 2, rel=1e-8)


def test_single_precision_stores_float32(fieldwalk):
    single, double = (
        fieldwalk.run(SQUARE, set={"precision": name}).read("/fields/u") for name in ("single", "double")
    )
    assert np.array_equal(single, double.astype("float32"))
    assert single.dtype == "float32"


def test_nothing_to_solve(fieldwalk):
    result = fieldwalk.run(deck([5, 5]))
    assert (result["iterations"], result["residual"], result["max"]) == (0, 0, 0)


@pytest.mark.parametrize("model", ["source = 1", BLOB])
def test_resume_under_a_higher_cap_gives_the_same_bits(fieldwalk, model):
    text = deck([60, 50], model=model)
    capped = fieldwalk.run(text, set={"multigrid.max_iterations": 3}, status=3)
    resumed = fieldwalk.resume(capped, set={"multigrid.max_iterations": 500})
    resumed.assert_same_bits(fieldwalk.run(text))
    fieldwalk.resume(resumed).assert_same_bits(fieldwalk.run(text))


def test_killed_run_resumes_to_the_same_bits(fieldwalk):
    fieldwalk.kill_and_resume(fieldwalk.example("capacitor"), set={"grid.cells": [60, 60], "seed": 1})


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="needs Oclgrind")
@pytest.mark.parametrize(
    ("cells", "model", "rest"),
    [
        ([9, 5, 3], 'source = "cos(pi * x)"', ""),
        ([90, 71], 'source = "cos(pi * x)"', "[multigrid]\ntolerance = 1e-3"),
        (
            [9, 6, 5],
            'conductivity = "(1 + x) * (abs(x - 0.5) > 0.1)"\nsource = "x < 0.4"',
            '[regions.a]\nwhere = "x + y < 0.3"\nvalue = 1\n'
            '[probes]\np = [0, 1, 0.3]\n[integrals]\ng = "dx(u) + dy(u^2)"',
        ),
    ],
)
def test_kernels_are_clean_under_oclgrind(fieldwalk, cells, model, rest):
    text = deck(cells, 'all = { flux = 0 }\ny = "periodic"', model, rest)
    checks = ["--data-races", "--check-api", "--max-wgsize", "16"]
    command = ["oclgrind", *checks, fieldwalk.executable, "run", fieldwalk.deck(text), "--quiet"]
    environment = {**os.environ, "OCLGRIND_LOG": str(fieldwalk.folder / "faults.log")}
    done = subprocess.run(
        command, cwd=fieldwalk.folder, env=environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    assert (fieldwalk.folder / "faults.log").read_text() == ""
    with h5py.File(fieldwalk.folder / "deck.h5") as file:
        assert "Oclgrind" in str(file.attrs["device"])
        assert file["fields/u"][()] == pytest.approx(fieldwalk.run(text).read("/fields/u"), abs=1e-6)
