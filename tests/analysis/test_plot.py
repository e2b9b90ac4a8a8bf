"""`fieldwalk plot`: what the figures show, read from their text and their pixels."""

import shutil
import signal
import time
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from post_samples import FIT, MIXTURE, SINE, SPIKES, analyzed, autoregressive, write_emcee
from scipy import ndimage

pytestmark = pytest.mark.skipif(not shutil.which("gnuplot"), reason="gnuplot is absent")
WHITE, RED, CONTOUR, TOP_OF_VIRIDIS = (
    (255, 255, 255),
    (0xEE, 0x66, 0x77),
    (0x16, 0x33, 0x5B),
    (253, 231, 37),
)


def words_in(fieldwalk, result, *options):
    fieldwalk("plot", result, "-o", "a.svg", *options)
    texts = ElementTree.parse(fieldwalk.folder / "a.svg").iterfind(".//{*}text")
    return ["".join(text.itertext()).strip().replace("\u2060", "") for text in texts]


def pixels_in(fieldwalk, result, colour, *options, tolerance=12):
    fieldwalk("plot", result, "-o", "a.png", *options)
    pixels = np.asarray(Image.open(fieldwalk.folder / "a.png").convert("RGB"), int)
    return np.abs(pixels - colour).max(2) < tolerance


def test_figures_of_a_chain(fieldwalk):
    result = fieldwalk.run(FIT, status=(0, 3))
    words = words_in(fieldwalk, result.path)
    assert words.count("beta[1]") == 3 and "twice" not in words
    assert {"twice", "step"} <= set(words_in(fieldwalk, result.path, "--kind", "traces", "--only", "twice"))
    tau = analyzed(fieldwalk, result.path, "--autocorrelation")["autocorrelation"]["mu"]["tau"]
    assert f"mu: τ = {tau:.4g}" in words_in(fieldwalk, result.path, "--kind", "autocorrelation")
    fieldwalk("plot", result.path, "-o", "a.pdf")
    assert (fieldwalk.folder / "a.pdf").read_bytes().startswith(b"%PDF")


def test_contours_and_quantiles_of_a_normal(fieldwalk, tmp_path):
    chain = 10 + 2 * autoregressive([0, 0], 4000, 100)
    chain[5, 5] = 1e9  # One stray sample must not set the range.
    path = write_emcee(tmp_path / "a.h5", chain)
    assert {"10.0", "+2.0", "−2.0"} <= set(words_in(fieldwalk, path))
    rings, count = ndimage.label(ndimage.binary_dilation(pixels_in(fieldwalk, path, CONTOUR, "--dpi", 300)))
    outer, inner = (box[0].stop - box[0].start for box in ndimage.find_objects(rings)[:2])
    assert count == 2 and outer / inner == pytest.approx(np.sqrt(np.log(0.05) / np.log(0.32)), rel=0.03)


def test_text_is_never_executed(fieldwalk, tmp_path):
    path = write_emcee(tmp_path / "it's `a`.h5", autoregressive([0, 0], 50, 8))
    mark = tmp_path / "mark"
    texts = [f"`touch {mark}`", f'\'"; system("touch {mark}") #\\', "a_b^{c} @d $e <f> &#x %s"]
    words = words_in(fieldwalk, path, "--names", ",".join(texts[:2]), "--title", texts[2] + "\nquit")
    assert {*texts[:2], texts[2] + " quit"} <= set(words)
    assert not mark.exists()


def test_figures_of_fields(fieldwalk):
    assert {"u", "x", "y", "residual", "iteration"} <= set(words_in(fieldwalk, fieldwalk.run(SINE).path))
    path = fieldwalk.run(MIXTURE).path
    assert {"c", "t = 0", "t = 160", "free energy", "time step"} <= set(words_in(fieldwalk, path))
    assert {"S(k) of c", "domain size"} <= set(words_in(fieldwalk, path, "--kind", "structure"))
    fieldwalk("plot", path, "-o", "a.gif")
    assert Image.open(fieldwalk.folder / "a.gif").n_frames == 5


def test_one_hot_cell_shows_and_does_not_set_the_colours(fieldwalk, tmp_path):
    u = np.tile(np.linspace(1, 2, 1200), (1200, 1))
    u[601, 301] = 1e6
    np.save(tmp_path / "u.npy", u)
    deck = """
        solver = "multigrid"
        data.f.file = "u.npy"
        boundary.all = { flux = 0 }
        model = { conductivity = 1e-12, absorption = 1, source = "f" }
    """
    path = fieldwalk.run(deck).path
    assert "1.6" in words_in(fieldwalk, path, "--kind", "fields")
    hot = pixels_in(fieldwalk, path, TOP_OF_VIRIDIS, "--kind", "fields", tolerance=60)
    assert 0 < hot[:, : hot.shape[1] // 2].sum() < 10


def test_one_sample_in_millions_shows_with_its_mark(fieldwalk, tmp_path):
    trace = np.random.default_rng(0).normal(size=3_000_000)
    trace[[700_001, 2_100_001]] = 30, -30
    np.save(tmp_path / "spikes.npy", trace)
    path = fieldwalk.run(SPIKES).path
    line = ~pixels_in(fieldwalk, path, WHITE, "--kind", "trace")
    mark_row, mark_column = ndimage.center_of_mass(pixels_in(fieldwalk, path, RED, "--kind", "trace"))
    middle = len(line) // 3
    band = middle + np.flatnonzero(line[middle : 2 * middle].mean(1) > 0.5)
    assert line[int(mark_row + band[0]) // 2, round(mark_column) - 2 : round(mark_column) + 3].any()
    assert 0 < line[band[-1] + 40, 200:-100].sum() < 6
    assert {"1 peak", "counts per bin"} <= set(words_in(fieldwalk, path))
    (tmp_path / "spikes.npy").unlink()
    assert "without the trace" in fieldwalk("plot", path).stderr


def test_only_its_own_figures_are_replaced(fieldwalk, tmp_path):
    path = write_emcee(tmp_path / "a.h5", autoregressive([0], 50, 8))
    for _ in range(2):
        fieldwalk("plot", path)
    Image.open(tmp_path / "a.png").verify()
    Image.new("L", (9, 9)).save(tmp_path / "a.png")
    assert "--force" in fieldwalk("plot", path, status=2).stderr
    assert Image.open(tmp_path / "a.png").size == (9, 9)
    assert ".png, .svg" in fieldwalk("plot", path, "-o", "a.jpg", status=2).stderr
    assert (
        "gnuplot-nox" in fieldwalk("plot", path, "-o", "b.png", status=1, env={"PATH": str(tmp_path)}).stderr
    )


def test_following_a_run_and_reading_a_killed_one(fieldwalk, tmp_path):
    endless = MIXTURE.replace("end = 160", "end = 1e7").replace("tolerance = 1e-3", "step = 0.05")
    run = fieldwalk.start("run", fieldwalk.deck(endless), "-o", "a.h5", "-q", "--checkpoint-every", 0.2)
    try:
        while not (tmp_path / "a.h5").exists() and run.poll() is None:
            time.sleep(0.05)
        follower = fieldwalk.start("plot", "a.h5", "--follow")
        assert [follower.stderr.readline() for _ in range(2)] == ["wrote a.png\n"] * 2
        assert analyzed(fieldwalk, "a.h5", "--statistics")["status"] == "running"
    finally:
        run.send_signal(signal.SIGKILL)
        run.communicate()
    follower.communicate(timeout=120)
    assert follower.returncode == 0
    killed = analyzed(fieldwalk, "a.h5", "--statistics")
    assert killed["status"] == "interrupted" and killed["fields"]["c"]["mean"][-1] == pytest.approx(
        -0.2, abs=0.01
    )
