"""`fieldwalk filter` against SciPy, PyWavelets, Pillow and tifffile."""

import numpy as np
import pytest
import pywt
import tifffile
from PIL import Image
from scipy import ndimage

RNG = np.random.default_rng(6)
EDGES = {"reflect": "reflect", "mirror": "mirror", "nearest": "nearest", "wrap": "wrap", "zero": "constant"}


@pytest.fixture
def filtered(fieldwalk):
    def apply(values, *steps):
        np.save(fieldwalk.folder / "in.npy", values)
        fieldwalk("filter", "in.npy", "-o", "out.npy", "--force", *steps)
        return np.load(fieldwalk.folder / "out.npy")

    return apply


@pytest.mark.parametrize("edge", EDGES)
def test_blur_and_convolution_at_each_kind_of_edge(filtered, tmp_path, edge):
    kernel = RNG.normal(size=(4, 5))
    np.savetxt(tmp_path / "kernel.txt", kernel)
    for shape in ((53, 1100), (53, 3)):
        values = RNG.random(shape, np.float32)
        blurred = filtered(values, "--blur", 2, "--edges", edge)
        assert blurred.dtype == np.float32
        np.testing.assert_allclose(blurred, ndimage.gaussian_filter(values, 2, mode=EDGES[edge]), atol=1e-6)
        convolved = filtered(values, "--convolve", "kernel.txt", "--edges", edge)
        np.testing.assert_allclose(convolved, ndimage.convolve(values, kernel, mode=EDGES[edge]), atol=1e-5)


@pytest.mark.parametrize(
    "shape, sigma", [((21, 37, 45), (1.5, 0, 7)), ((150, 301), (2, 20)), ((3001,), (3,))]
)
def test_blur_by_axis(filtered, shape, sigma):
    values = RNG.random(shape)
    blurred = filtered(values, "--blur", ",".join(map(str, sigma[::-1])))
    np.testing.assert_allclose(blurred, ndimage.gaussian_filter(values, sigma), atol=1e-13)


def test_convolution_in_three_dimensions(filtered, tmp_path):
    values, kernel = RNG.random((9, 30, 41)), RNG.normal(size=(2, 3, 4))
    np.save(tmp_path / "kernel.npy", kernel)
    np.testing.assert_allclose(
        filtered(values, "--convolve", "kernel.npy"), ndimage.convolve(values, kernel), atol=1e-13
    )


def test_steps_apply_in_order(filtered):
    values = RNG.integers(0, 255, (12, 20), np.uint8)
    means = (values > 100).reshape(6, 2, 5, 4).mean((1, 3)) + 4 * np.arange(5) + 2
    np.testing.assert_allclose(
        filtered(values, "--formula", "u > 100", "--downsample", "4,2", "--formula", "u + x"), means
    )
    assert filtered(values, "--downsample", 7)[-1, -1] == pytest.approx(values[7:, 14:].mean())
    picked = filtered(values, "--subsample", 4)
    assert picked.dtype == np.uint8 and np.array_equal(picked, values[2::4, 2::4])


def pywavelets(values, name, levels):
    """PyWavelets' coefficients without those that only repeat others, in one array."""
    result = values.copy()
    skip = {"bior2.2": 1, "bior4.4": 2}[name]
    corner = result
    for _ in range(levels):
        for axis, length in enumerate(corner.shape):
            smooth, details = pywt.dwt(corner, name, "reflect", axis)
            halves = (
                smooth.take(skip + np.arange((length + 1) // 2), axis),
                details.take(skip + np.arange(length // 2), axis),
            )
            corner[...] = np.concatenate(halves, axis)
        corner = corner[tuple(slice((length + 1) // 2) for length in corner.shape)]
    return result


@pytest.mark.parametrize("wavelet, name", [("5/3", "bior2.2"), ("9/7", "bior4.4")])
@pytest.mark.parametrize("shape", [(101,), (37, 130), (9, 12, 23)])
def test_wavelets_agree_with_pywavelets(filtered, wavelet, name, shape):
    values = RNG.normal(size=shape)
    coefficients = filtered(values, "--wavelet", wavelet, "--levels", 3)
    np.testing.assert_allclose(coefficients, pywavelets(values, name, 3), atol=1e-9)
    np.testing.assert_allclose(
        filtered(coefficients, "--inverse-wavelet", wavelet, "--levels", 3), values, atol=1e-12
    )


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int32"])
def test_the_integer_wavelet_is_lossless(filtered, dtype):
    limits = np.iinfo(dtype)
    values = RNG.choice([limits.min, limits.max, 3], (11, 45, 38)).astype(dtype)
    coefficients = filtered(values, "--wavelet", "5/3")
    assert coefficients.dtype.kind == "i" and not np.array_equal(coefficients, values)
    assert np.array_equal(filtered(coefficients, "--inverse-wavelet", "5/3"), values)


def test_the_integer_wavelet_rounds_as_jpeg_2000(filtered):
    x = RNG.integers(-99, 99, 41, np.int16)
    details = x[1::2] - (x[:-1:2] + x[2::2]) // 2
    smooth = x[::2] + (np.r_[details[0], details] + np.r_[details, details[-1]] + 2) // 4
    assert np.array_equal(filtered(x, "--wavelet", "5/3", "--levels", 1), np.r_[smooth, details])


def test_shrinkage(filtered):
    y, x = np.mgrid[:256, :256]
    clean = 1.0 * (np.hypot(x - 120, y - 140) < 70) + np.sin(x / 30)
    noisy = clean + RNG.normal(0, 0.2, clean.shape)
    assert np.std(filtered(noisy, "--denoise", "9/7") - clean) < 0.065
    coefficients = pywavelets(noisy, "bior4.4", 2)
    expected = pywt.threshold(coefficients, 0.3, "soft")
    expected[:64, :64] = coefficients[:64, :64]
    np.testing.assert_allclose(
        filtered(noisy, "--wavelet", "9/7", "--shrink", 0.3, "--levels", 2), expected, atol=1e-9
    )


@pytest.mark.parametrize("planar", ["contig", "separate"])
def test_colour_is_filtered_by_channel(fieldwalk, tmp_path, planar):
    pixels = RNG.integers(0, 256, (40, 70, 3), np.uint8)
    stored = pixels if planar == "contig" else np.moveaxis(pixels, 2, 0)
    tifffile.imwrite(tmp_path / "in.tif", stored, photometric="rgb", planarconfig=planar, tile=(16, 32))
    Image.fromarray(pixels).save(tmp_path / "in.png")
    expected = ndimage.gaussian_filter(pixels.astype(float), (2, 2, 0))
    fieldwalk("filter", "in.png", "-o", "out.tif", "--blur", 2)
    np.testing.assert_allclose(tifffile.imread(tmp_path / "out.tif"), expected, atol=1e-3)
    fieldwalk("filter", "in.tif", "-o", "out.png", "--blur", 2)
    np.testing.assert_allclose(np.asarray(Image.open(tmp_path / "out.png")), expected, atol=0.501)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA", "I;16"])
def test_each_kind_of_png_passes_unchanged(fieldwalk, tmp_path, mode):
    picture = Image.fromarray(RNG.integers(0, 256, (9, 13, 4), np.uint8))
    picture = (
        Image.fromarray(RNG.integers(0, 65536, (9, 13), np.uint16))
        if mode == "I;16"
        else picture.convert(mode)
    )
    picture.save(tmp_path / "in.png")
    fieldwalk("filter", "in.png", "-o", "out.png")
    expected = picture.convert("RGBA") if mode == "P" else picture
    assert np.array_equal(np.asarray(Image.open(tmp_path / "out.png")), np.asarray(expected).astype(int))


def test_a_noisy_scan_becomes_a_poisson_sample(fieldwalk, tmp_path):
    pores = np.zeros((16, 32, 32))
    pores[:, :16] = 1
    tifffile.imwrite(
        tmp_path / "scan.tif", (100 + 60 * pores + RNG.normal(0, 15, pores.shape)).astype(np.uint8)
    )
    fieldwalk(
        "filter",
        "scan.tif",
        "-o",
        "pores.tif",
        "--blur",
        2,
        "--downsample",
        2,
        "--formula",
        "u > 130",
        "--type",
        "uint8",
    )
    assert np.array_equal(tifffile.imread(tmp_path / "pores.tif"), pores[::2, ::2, ::2])
    deck = """
        solver = "multigrid"
        data.k.file = "pores.tif"
        model.conductivity = "k"
        multigrid.homogenize = "x"
    """
    assert fieldwalk.run(deck)["effective_conductivity"] == pytest.approx(0.5)


def test_refusals_lose_nothing(fieldwalk, tmp_path):
    np.save(tmp_path / "in.npy", np.full((8, 8), 0.25, np.float32))
    np.save(tmp_path / "large.npy", np.full((8, 8), 300, np.int16))
    Image.new("L", (99, 99)).save(tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:50])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for words, message in [
        ("in.npy -o in.npy --force", "is an input"),
        ("in.npy -o whole.png", "--force"),
        ("in.npy -o a.png", "would round"),
        ("large.npy -o whole.png --force", "--clip"),
        ("in.npy -o a.jpg", ".npy, .tif or .png"),
        ("cut.png -o a.npy", "cut off"),
        ("in.npy -o a.npy --blur 1,2,3", "3 numbers for 2 axes"),
        ("in.npy -o a.npy --blur -1", "0 to 10000"),
        ("in.npy -o a.npy --downsample 1.5", "whole number"),
        ("in.npy -o a.npy --formula u+v", "--formula:1:3"),
        ("in.npy -o a.npy --wavelet 9/7 --levels 4", "room for 3 levels"),
    ]:
        assert message in fieldwalk("filter", *words.split(), status=2).stderr
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}
