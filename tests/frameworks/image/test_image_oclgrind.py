"""The kernels' GPU branches, on a simulated device that reports races and accesses out of bounds."""

import shutil
import subprocess

import numpy as np
import pytest
from scipy import ndimage

pytestmark = pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is absent")


@pytest.mark.parametrize("width", [252, 37])
def test_filters_on_a_simulated_gpu(fieldwalk, tmp_path, width):
    rng = np.random.default_rng(width)
    values, kernel = rng.random((35, width), np.float32), rng.random((3, 2))
    np.save(tmp_path / "in.npy", values)
    np.save(tmp_path / "kernel.npy", kernel)
    steps = ["--blur", "0.7", "--convolve", "kernel.npy", "--edges", "zero"]
    done = subprocess.run(
        ["oclgrind", "--data-races", fieldwalk.executable, "filter", "-q", "in.npy", "-o", "out.npy", *steps],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    expected = ndimage.convolve(
        ndimage.gaussian_filter(values, 0.7, mode="constant"), kernel, mode="constant"
    )
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), expected, atol=1e-5)
