"""Times post-processing beside its peers, and checks that they agree.

usage: run.py autocorrelation|corner|filters... [--build FOLDER] [--gigabytes N] [--side N]

autocorrelation  `fieldwalk analyze --autocorrelation` beside emcee's get_autocorr_time, on one cached file
corner           `fieldwalk plot` beside corner.py, on a million samples of five parameters, from file to PNG
filters          blur and convolution of a picture on the device, beside CuPy's ndimage, or else SciPy's
"""

import argparse
import importlib.util
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import signal

Arguments = argparse.Namespace
FILTERS = ["b1", "b2", "b8", "c3", "c5", "c9"]


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The best time, and the last result."""
    best = np.inf
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
    return best, result


def output_of(*command: Any) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def write_chain(path: Path, draws: int, walkers: int, columns: int, layout: str) -> None:
    """Correlated AR(1) series with times of 19 to 39 draws, as emcee's HDFBackend stores them."""
    rng = np.random.default_rng(0)
    period = min(draws, 4096)
    noise = rng.standard_normal((columns, walkers, period))
    memories = np.linspace(0.9, 0.95, columns)
    series = np.array(
        [signal.lfilter([1], [1, -memory], own) for memory, own in zip(memories, noise, strict=True)]
    )
    block = np.ascontiguousarray(series.T) @ np.triu(np.ones((columns, columns)))
    with h5py.File(path, "w") as file:
        group = file.create_group("mcmc")
        group.attrs.update(nwalkers=walkers, ndim=columns, iteration=draws, has_blobs=False)
        group["accepted"] = np.zeros(walkers)
        group.create_dataset("log_prob", (draws, walkers), "f8", chunks=True)
        chunks = True if layout == "emcee" else (min(draws, 64), walkers, columns)
        chain = group.create_dataset(
            "chain", (0, walkers, columns), "f8", maxshape=(None, walkers, columns), chunks=chunks
        )
        chain.resize(draws, axis=0)
        for first in range(0, draws, period):
            chain[first : first + period] = np.roll(block, first // period, axis=1)[: draws - first]


def autocorrelation(arguments: Arguments, folder: Path) -> None:
    import emcee

    path = folder / "chain.h5"
    draws = int(arguments.gigabytes * 2**30) // (256 * 8 * 8)
    write_chain(path, draws, 256, 8, arguments.layout)
    peer = partial(timed, emcee.backends.HDFBackend(path, read_only=True).get_autocorr_time)
    started = ThreadPoolExecutor().submit(peer) if arguments.together else None
    command = [arguments.build / "fieldwalk", "analyze", path, "--autocorrelation", "--json"]
    ours, text = timed(partial(output_of, *command), repeats=3)
    peak = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL); "
    kilobytes = output_of("python3", "-c", peak + "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)", *command)
    print(
        f"autocorrelation of {draws} x 256 x 8, chunked by {arguments.layout}: "
        f"{ours:.2f} s in {int(kilobytes) // 1000} MB",
        flush=True,
    )
    theirs, expected = started.result() if started else peer()
    np.testing.assert_allclose(
        [each["tau"] for each in json.loads(text)["autocorrelation"].values()], expected, rtol=1e-9
    )
    print(f"  emcee {theirs:.2f} s: {theirs / ours:.1f}x")


def corner(arguments: Arguments, folder: Path) -> None:
    import corner as corner_py

    path = folder / "samples.h5"
    write_chain(path, 4000, 250, 5, arguments.layout)

    def peer() -> None:
        with h5py.File(path) as file:
            samples = file["mcmc/chain"][:].reshape(-1, 5)
        figure = corner_py.corner(
            samples,
            bins=48,
            quantiles=[0.16, 0.5, 0.84],
            show_titles=True,
            levels=[0.68, 0.95],
            plot_datapoints=points,
        )
        figure.savefig(folder / "peer.png", dpi=1060 / figure.get_figwidth())

    ours, _ = timed(
        partial(output_of, arguments.build / "fieldwalk", "plot", "-q", path, "-o", folder / "ours.png"), 3
    )
    print(f"corner plot of 1e6 x 5: {ours:.3f} s")
    for points in (True, False):
        theirs, _ = timed(peer, 2)
        print(
            f"  corner.py, imported already, plot_datapoints={points}: {theirs:.2f} s: {theirs / ours:.1f}x"
        )


def filters(arguments: Arguments, folder: Path) -> None:
    ours = json.loads(output_of(arguments.build / "bench_post", arguments.side, *FILTERS))
    on_gpu = importlib.util.find_spec("cupy") is not None
    xp = importlib.import_module("cupy" if on_gpu else "numpy")
    ndimage = importlib.import_module("cupyx.scipy.ndimage" if on_gpu else "scipy.ndimage")
    picture = xp.asarray(np.random.default_rng(0).random((arguments.side, arguments.side), np.float32))
    out = xp.empty_like(picture)
    print(f"{arguments.side}^2 float32 on {ours['device']}; a copy takes {1e3 * ours['copy']:.3f} ms")
    for case in FILTERS:
        size = int(case[1:])
        if case[0] == "b":
            name, apply = f"blur, sigma {size}", partial(ndimage.gaussian_filter, picture, size, output=out)
        else:
            kernel = xp.full((size, size), size**-2.0, np.float32)
            name, apply = f"kernel {size} x {size}", partial(ndimage.convolve, picture, kernel, output=out)
        theirs, _ = timed(lambda apply=apply: float(apply()[0, 0]), 5 if on_gpu else 1)  # type: ignore[misc]
        print(
            f"  {name:14}{1e3 * ours[case]:9.3f} ms, {ours[case] / ours['copy']:5.2f} copies; "
            f"{'CuPy' if on_gpu else 'SciPy'} {1e3 * theirs:9.3f} ms: {theirs / ours[case]:.1f}x",
            flush=True,
        )


def main() -> None:
    cases = {case.__name__: case for case in (autocorrelation, corner, filters)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="+", choices=cases)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    parser.add_argument("--gigabytes", type=float, default=1)
    parser.add_argument("--side", type=int, default=8192)
    parser.add_argument("--layout", choices=["emcee", "draws"], default="emcee", help="of HDF5's chunks")
    parser.add_argument("--together", action="store_true", help="run emcee meanwhile, on a spare core")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.cases:
            cases[name](arguments, Path(folder))


if __name__ == "__main__":
    main()
