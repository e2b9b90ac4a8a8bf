"""Seconds for many fits of a Gaussian line on a linear background, 200 points each, started from the priors.

usage: python benchmarks/mcmc/batch.py [FITS]

The time is that of the whole process with a warm kernel cache.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from steps import PROGRAM

DECK = """
solver = "mcmc"
seed = 1
data.file = "lines.npz"
mcmc.batch = ["y"]
define.line = "height * exp(-((x - centre) / width)^2 / 2)"
model.log_likelihood = "sum(normal_lpdf(y, line + level + slope * x, 0.5))"
[parameters]
height = "uniform(1, 10)"
centre = "uniform(-0.6, 0.6)"
width = "uniform(0.05, 0.3)"
level = "normal(0, 1)"
slope = "normal(0, 1)"
"""


def main() -> None:
    fits = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    random = np.random.default_rng(0)
    height, centre, width = random.uniform([1, -0.6, 0.05], [10, 0.6, 0.3], (fits, 3)).T[:, :, None]
    level, slope = random.normal(size=(2, fits, 1))
    x = np.linspace(-1, 1, 200)
    y = (
        height * np.exp(-(((x - centre) / width) ** 2) / 2)
        + level
        + slope * x
        + random.normal(0, 0.5, (fits, 200))
    )
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "lines.npz"), x=x, y=y)
        Path(folder, "deck.toml").write_text(DECK)
        subprocess.run([PROGRAM, "check", "deck.toml"], cwd=folder, check=True)
        start = time.perf_counter()
        subprocess.run([PROGRAM, "run", "deck.toml", "--profile"], cwd=folder, check=False)
        seconds = time.perf_counter() - start
        summary = json.loads(subprocess.check_output([PROGRAM, "analyze", "--json", "deck.h5"], cwd=folder))
    print(f"{fits} fits in {seconds:.2f} s, {summary['converged']} converged")


if __name__ == "__main__":
    main()
