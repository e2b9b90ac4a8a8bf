"""Times the Poisson solver beside its peers, and prints Markdown tables.

usage: run.py [--build FOLDER] [--electrode electrode.tiff] CASE...

  jax        k = 1, beside a JAX V-cycle on the same device
  sizes      k = 1 on awkward and very large grids
  spheres    contrast 1e4, beside hypre 3.1's recorded times on an H200
  taufactor  tortuosity of the electrode image, beside TauFactor on the same GPU
  hypre      on the CPU, beside hypre on two ranks (ninja -C build bench_hypre)
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
RECORDED_HYPRE_SECONDS = {127: 0.1271, 255: 0.3849, 400: 1.4616}  # PFMG-CG on an H200, with its set-up.
# PFMG's relaxation (1 Jacobi, 2 red-black), coarse operator (0 Galerkin, 1 seven-point) and skipping.
HYPRE_SETTINGS = [("1", "0", "1"), ("1", "1", "1"), ("2", "1", "1")]

Figures = dict[str, Any]


def measure(*command: object) -> Figures:
    environment = {**os.environ, "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    done = subprocess.run(
        list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True, env=environment
    )
    figures: Figures = json.loads(done.stdout.splitlines()[-1])
    return figures


def spheres(n: int) -> NDArray[np.uint8]:
    """1 inside 400 spheres of radius 0.06, at uniform random centres in the unit cube."""
    inside = np.zeros((n, n, n), np.uint8)
    centres = (np.arange(n) + 0.5) / n
    for centre in np.random.default_rng(0).random((400, 3)):
        box = np.ix_(*[np.flatnonzero(np.abs(centres - at) < 0.06) for at in centre])
        inside[box] |= sum((centres[near] - at) ** 2 for near, at in zip(box, centre, strict=True)) < 0.06**2
    return inside


class Benchmark:
    def __init__(self, build: Path, electrode: Path, scratch: Path) -> None:
        self.build, self.electrode, self.scratch = build, electrode, scratch

    def solve(self, deck: Path, *settings: str) -> Figures:
        figures = measure(self.build / "bench_multigrid", deck, *settings)
        if figures["residual"] is None:
            raise RuntimeError(f"{deck} did not converge")
        return figures

    def solve_uniform(self, *cells: int) -> Figures:
        return self.solve(HERE / "uniform.toml", f"grid.cells={list(cells)}")

    def solve_spheres(self, inside: NDArray[np.uint8]) -> Figures:
        np.save(self.scratch / "spheres.npy", inside)
        return self.solve(HERE / "spheres.toml", f"data.inside.file={self.scratch / 'spheres.npy'}")

    def row(self, case: str, ours: Figures, peer: Figures | None = None) -> None:
        cells = [
            case,
            f"{1e3 * ours['seconds']:.2f}",
            f"{1e3 * ours['with_allocation']:.1f}",
            str(ours["iterations"]),
        ]
        cells += [f"{ours['bytes_per_cell']:.0f}"]
        if peer:
            cells += [f"{1e3 * peer['seconds']:.1f}", str(peer.get("iterations", ""))]
            cells += [f"{peer['seconds'] / ours['seconds']:.1f}"]
        print("| " + " | ".join([*cells, "", "", ""][:8] + [ours["device"]]) + " |", flush=True)

    def jax(self) -> None:
        for n in (127, 255, 511):
            self.row(
                f"k = 1, {n}^3, JAX",
                self.solve_uniform(n, n, n),
                measure(sys.executable, HERE / "jax_peer.py", n),
            )

    def sizes(self) -> None:
        for cells in ((250, 263, 241), (4096, 4096), (1024, 1024, 1024)):
            self.row(f"k = 1, {' x '.join(map(str, cells))}", self.solve_uniform(*cells))

    def spheres(self) -> None:
        for n, seconds in RECORDED_HYPRE_SECONDS.items():
            self.row(
                f"spheres, {n}^3, hypre as recorded", self.solve_spheres(spheres(n)), {"seconds": seconds}
            )

    def taufactor(self) -> None:
        """Both get the same tolerance. The peer's time is that of its iterations alone."""
        deck, image = ROOT / "inputs/decks/porous.toml", f"data.phase.file={self.electrode}"
        best = self.solve(deck, image)
        self.row(f"electrode, tortuosity {best['tortuosity']:.6f}", best)
        for tolerance in (1e-2, 1e-3):
            ours = self.solve(deck, image, f"multigrid.tolerance={tolerance}")
            peer = measure(sys.executable, HERE / "taufactor_peer.py", self.electrode, tolerance)
            errors = [abs(figures["tortuosity"] / best["tortuosity"] - 1) for figures in (ours, peer)]
            self.row(
                f"electrode at {tolerance}, error {errors[0]:.0e}, TauFactor {errors[1]:.0e}", ours, peer
            )

    def hypre(self) -> None:
        """Each case takes the fastest of the peer's settings."""
        for name, inside in (
            ("k = 1, 127^3", np.zeros((127,) * 3, np.uint8)),
            ("spheres, 127^3", spheres(127)),
        ):
            np.save(self.scratch / "k.npy", np.where(inside, 1e4, 1.0))
            command = ["mpirun", "-n", 2, self.build / "bench_hypre", self.scratch / "k.npy"]
            peers = [measure(*command, *settings) for settings in HYPRE_SETTINGS]
            peer = min(
                (peer for peer in peers if peer["residual"] <= 1e-10), key=lambda peer: peer["seconds"]
            )
            self.row(
                f"{name}, hypre",
                self.solve_spheres(inside) if inside.any() else self.solve_uniform(*inside.shape),
                peer,
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="+", choices=["jax", "sizes", "spheres", "taufactor", "hypre"])
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument(
        "--electrode", type=Path, default=ROOT.parent / "shared/data/taufactor/electrode.tiff"
    )
    options = parser.parse_args()
    print("| Case | ms | Allocating | Iterations | Bytes/cell | Peer's ms | Its iterations | Gain | Device |")
    print("|---" * 9 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options.build.resolve(), options.electrode.resolve(), Path(scratch))
        for case in options.cases:
            getattr(benchmark, case)()


if __name__ == "__main__":
    main()
