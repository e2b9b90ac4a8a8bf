"""Inputs that the tests of post-processing share."""

import json

import h5py
import numpy as np
from scipy import signal

FIT = """
    solver = "mcmc"
    seed = 3
    [parameters]
    mu = "normal(1, 2)"
    beta = { size = 2, prior = "normal(mu, 1)" }
    [derived]
    twice = "2 * mu"
    [mcmc]
    walkers = 64
    ensembles = 4
    burn_in = 500
    steps = 4000
    thin = 4
"""
SINE = """
    solver = "multigrid"
    grid = { cells = [16, 8], upper = [1, 1] }
    boundary.all = { value = 0 }
    model = { source = "2 * pi^2 * sin(pi*x) * sin(pi*y)", exact = "sin(pi*x) * sin(pi*y)" }
    integrals.total = "u"
"""
MIXTURE = """
    solver = "spectral"
    seed = 1
    grid = { cells = [96, 64], spacing = 0.6 }
    boundary = { x = "periodic", y = { flux = 0 } }
    model.free_energy = "(c^2 - 1)^2 / 4"
    fields.c = { kappa = 1, mobility = 1, order = 1, initial = "uniform(-0.3, -0.1)" }
    spectral = { end = 160, save = [20, 40, 80], tolerance = 1e-3 }
"""
SPIKES = """
    solver = "peaks"
    trace.file = "spikes.npy"
    peaks.height = 20
"""


def autoregressive(memories, draws, walkers, seed=0):
    """Stationary AR(1) series of variance 1, [draw, walker, column]. Their times are (1 + m) / (1 - m)."""
    rng = np.random.default_rng(seed)
    columns = [
        signal.lfilter(
            [np.sqrt(1 - m * m)],
            [1, -m],
            rng.normal(size=(draws, walkers)),
            0,
            m * rng.normal(size=(1, walkers)),
        )[0]
        for m in memories
    ]
    return np.stack(columns, axis=-1)


def write_emcee(path, chain):
    with h5py.File(path, "w") as file:
        group = file.create_group("mcmc")
        group.attrs.update(
            iteration=len(chain), nwalkers=chain.shape[1], ndim=chain.shape[2], has_blobs=False
        )
        group.update(chain=chain, log_prob=chain[..., 0], accepted=np.zeros(chain.shape[1]))
    return path


def analyzed(fieldwalk, *arguments):
    return json.loads(fieldwalk("analyze", "--json", *arguments).stdout)
