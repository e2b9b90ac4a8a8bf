"""The GPU's layouts, which a CPU device never takes, under Oclgrind's race and bounds checks."""

import shutil
import subprocess

import h5py
import numpy as np
import pytest
from scipy import stats


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="needs Oclgrind")
@pytest.mark.parametrize("rows", [2, 40], ids=["alone", "in teams"])
def test_kernels_are_clean_and_right(fieldwalk, rows):
    t = np.linspace(0, 1, rows)
    deck = f"""
        solver = "mcmc"
        seed = 1
        data.t = {t.tolist()}
        parameters.x = {{ size = 2, prior = "normal(0, 1)" }}
        model.log_likelihood = "-sum((t - x[0] * exp(x[1] * t))^2)"
        [mcmc]
        walkers = 11
        burn_in = 0
        steps = 6
        thin = 2
        temperatures = 2
        moves = {{ stretch = 1, differential = 1, snooker = 1, side = 1, jump = 1, hamiltonian = 1 }}
        """
    log, result = fieldwalk.folder / "faults.log", fieldwalk.folder / "simulated.h5"
    command = ["oclgrind", "--data-races", "--check-api", "--log", log, fieldwalk.executable]
    done = subprocess.run(
        [*command, "run", fieldwalk.deck(deck), "-o", result], capture_output=True, timeout=300
    )
    assert done.returncode == 3, done.stderr
    assert log.read_text() == ""
    with h5py.File(result) as file:
        x, log_prob = file["/mcmc/chain"][()], file["/mcmc/log_prob"][()]
    misfit = ((t - x[..., :1] * np.exp(x[..., 1:] * t)) ** 2).sum(axis=-1)
    np.testing.assert_allclose(log_prob, stats.norm.logpdf(x).sum(axis=-1) - misfit, rtol=1e-12)
