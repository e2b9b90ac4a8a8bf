"""`fieldwalk export`, read back by NumPy, the csv module and VTK."""

import csv

import numpy as np
import pytest
from post_samples import FIT, MIXTURE, SINE, SPIKES, autoregressive, write_emcee
from scipy import ndimage


def exported(fieldwalk, result, name, *options):
    fieldwalk("export", result, "-o", name, "--force", *options)
    path = fieldwalk.folder / name
    if name.endswith(".npy"):
        return np.load(path)
    header, *rows = csv.reader(path.read_text().splitlines())
    return dict(zip(header, np.array(rows, float).T, strict=True))


def test_chain(fieldwalk):
    result = fieldwalk.run(FIT, status=(0, 3))
    chain = result.read("/mcmc/chain")
    assert np.array_equal(exported(fieldwalk, result.path, "a.npy"), chain)
    table = exported(fieldwalk, result.path, "a.csv", "--discard", 900, "--thin", 7)
    assert list(table) == ["draw", "walker", "mu", "beta[0]", "beta[1]", "twice", "log_prob"]
    places = table["draw"].astype(int), table["walker"].astype(int)
    assert np.array_equal(table["beta[1]"], chain[906::7, :, 2].ravel())
    assert np.array_equal(table["log_prob"], result.read("/mcmc/log_prob")[places])


def test_names_stay_text(fieldwalk, tmp_path):
    write_emcee(tmp_path / "a.h5", autoregressive([0, 0], 3, 2))
    assert list(exported(fieldwalk, "a.h5", "a.csv", "--names", 'c[0,1],say "é"'))[2:4] == [
        "c[0,1]",
        'say "é"',
    ]


def test_fields_and_series(fieldwalk):
    result = fieldwalk.run(MIXTURE)
    c = result.read("/fields/c")
    assert np.array_equal(exported(fieldwalk, result.path, "a.npy"), c)
    table = exported(fieldwalk, result.path, "a.csv", "--time", 40)
    assert np.array_equal(table["c"], c[2].ravel()) and set(table["time"]) == {40}
    assert (table["x"][97], table["y"][97]) == pytest.approx((0.9, 0.9))
    series = exported(fieldwalk, result.path, "a.npy", "--data", "series")
    assert np.array_equal(series["free_energy"], result.read("/series/free_energy"))
    assert np.array_equal(
        exported(fieldwalk, result.path, "a.csv", "--data", "/time")["time"], result.read("/time")
    )
    assert (
        "nearest is at 40" in fieldwalk("export", result.path, "-o", "b.csv", "--time", 41, status=2).stderr
    )
    assert "--force" in fieldwalk("export", result.path, "-o", "a.csv", status=2).stderr

    fieldwalk("filter", result.path, "-o", "b.npy", "--time", 40, "--blur", 2)
    np.testing.assert_allclose(
        np.load(fieldwalk.folder / "b.npy"),
        ndimage.gaussian_filter(c[2], 2, mode=["reflect", "wrap"]),
        atol=1e-13,
    )


def test_peaks(fieldwalk, tmp_path):
    np.save(tmp_path / "spikes.npy", 10 * np.random.default_rng(0).normal(size=5000))
    result = fieldwalk.run(SPIKES)
    for name in ("a.csv", "a.npy"):
        table = exported(fieldwalk, result.path, name)
        assert all(
            np.array_equal(table[key], result.read("/peaks/" + key)) for key in ("index", "height", "flags")
        )
    assert exported(fieldwalk, result.path, "a.csv", "--data", "spectrum")["counts"].sum() == result["count"]


@pytest.mark.parametrize("deck, name, upper", [(MIXTURE, "c", (57.6, 38.4)), (SINE, "u", (1, 1))])
def test_vtk_reads_the_xdmf(fieldwalk, tmp_path, deck, name, upper):
    reader = pytest.importorskip("vtkmodules.vtkIOXdmf2").vtkXdmfReader()
    result = fieldwalk.run(deck)
    result.path = result.path.rename(tmp_path / "a & b.h5")
    (tmp_path / "views").mkdir()
    fieldwalk("export", result.path, "-o", "views/a.xdmf")
    reader.SetFileName(str(tmp_path / "views/a.xdmf"))
    reader.UpdateTimeStep(40)
    image = reader.GetOutputDataObject(0)
    expected = result.read("/fields/" + name)
    assert np.array_equal(
        memoryview(image.GetCellData().GetArray(name)), (expected[2] if name == "c" else expected).ravel()
    )
    assert image.GetBounds()[:4] == pytest.approx((0, upper[0], 0, upper[1]))
