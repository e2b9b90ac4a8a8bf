"""Times the spectral solver beside JAX on the default device, and prints Markdown tables.

usage: run.py [--build build] [evaluation] [church] [pfhub] [--cases 256x256 1000x1000,no_flux ...]
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import h5py
import jax
import numpy as np
import peers

DECKS = Path(__file__).resolve().parents[2] / "inputs" / "decks"
GPU_CASES = [
    *["256x256", "1024x1024", "2048x2048", "4096x4096", "256x256x256", "512x512x512"],
    *["1024x1024,no_flux", "256x256x256,no_flux", "1000x1000", "384x384x384"],
    *["401x401", "1028x1028", "1021x1021", "127x127x127", "4096", "65536"],
]
CPU_CASES = ["256x256", "1024x1024", "1000x1000,no_flux", "128x128x128"]
CHURCH_TIMES = np.array([6.33808, 26.00911])  # at 192 x 192 and a tolerance of 1e-9
CHURCH_END = 26.1


def evaluation(build: Path, cases: list[str]) -> None:
    print("| Grid | fieldwalk, µs | JAX, µs | Ratio | ps per cell | Default stepper, µs | Bytes per cell |")
    print("|---|---|---|---|---|---|---|")
    lines = subprocess.run([build / "bench_spectral", *cases], stdout=subprocess.PIPE, check=True).stdout
    for ours in map(json.loads, lines.splitlines()):
        shape = tuple(map(int, ours["case"].split(",")[0].split("x")[::-1]))
        theirs = 1e6 * peers.evaluation_seconds(shape)
        print(
            f"| {ours['case']} | {ours['euler']:.1f} | {theirs:.1f} | {theirs / ours['euler']:.2f} "
            f"| {1e6 * ours['euler'] / np.prod(shape):.1f} | {ours['stepper']:.1f} "
            f"| {ours['bytes_per_cell']:.0f} |"
        )
    print(f"\non {ours['device']}\n")


def run_deck(build: Path, result: Path, deck: str, *settings: str) -> dict[str, Any]:
    program = build / "fieldwalk"
    options = [f"--set={setting}" for setting in settings]
    command: list[str | Path] = [program, "run", DECKS / f"{deck}.toml", "-o", result, "--force", "--quiet"]
    subprocess.run(command + options, stdout=subprocess.DEVNULL, check=True)
    summary = subprocess.run([program, "analyze", result, "--json"], stdout=subprocess.PIPE, check=True)
    return dict(json.loads(summary.stdout))


def church_error(times: list[float]) -> float:
    return float(np.abs(np.array(times) / CHURCH_TIMES - 1).max())


def church(build: Path, result: Path) -> None:
    print("| Church II at 192² | Steps | Error of the event times | Seconds |\n|---|---|---|---|")
    for settings in ([], ["method=implicit", "tolerance=1e-4"]):
        overrides = [f"spectral.{setting}" for setting in [*settings, "save_every=100"]]
        runs = [run_deck(build, result, "church_2", *overrides) for _ in range(4)][1:]
        label = ", ".join(settings) or "defaults"
        error = church_error(list(runs[0]["events"].values()))
        seconds = np.median([run["seconds"]["solve"] for run in runs])
        print(f"| fieldwalk, {label} | {runs[0]['steps']} | {error:.3%} | {seconds:.3f} |")

    # The peer gets its longest step within 0.1%, both as it is usually written and with a tuned stabiliser.
    wanted = {"L = -ε²k⁴": [0.0], "L = -ε²k⁴ - Sk², best S": [0.2, 0.3, 0.35, 0.4, 0.5, 1.0]}
    for steps in (1120, 1240, 1400, 1600, 2000, 2200, 2400, 2800, 3200):
        run = peers.church_run(192, steps, CHURCH_END)
        for name, stabilizers in list(wanted.items()):
            errors = np.array([church_error(peers.crossing_times(run(s), CHURCH_END)) for s in stabilizers])
            if np.any(errors < 1e-3):
                best = stabilizers[np.nanargmin(errors)]
                seconds = peers.median_seconds(jax.tree_util.Partial(run, best))
                print(f"| JAX ETDRK4, {name} | {steps} | {np.nanmin(errors):.3%} | {seconds:.3f} |")
                del wanted[name]
        if not wanted:
            break
    print()


def pfhub(build: Path, result: Path) -> None:
    print("| PFHub 1b to t = 1e6 | Steps | Evaluations | F(1e3) | F(1e4) | F(1e6) | Seconds in all |")
    print("|---|---|---|---|---|---|---|")
    for settings in ([], ["spectral.tolerance=1e-8"]):
        run = run_deck(build, result, "pfhub_1b", "spectral.end=1e6", *settings)
        with h5py.File(result) as file:
            energies = np.interp([1e3, 1e4, 1e6], file["series/time"], file["series/free_energy"])
        print(
            f"| {', '.join(settings) or 'defaults'} | {run['steps']} | {run['evaluations']} "
            f"| {' | '.join(f'{energy:.5f}' for energy in energies)} | {run['seconds']['total']:.1f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["evaluation", "church", "pfhub"])
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument(
        "--cases", nargs="+", default=GPU_CASES if jax.default_backend() == "gpu" else CPU_CASES
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if "evaluation" in arguments.parts:
            evaluation(arguments.build, arguments.cases)
        if "church" in arguments.parts:
            church(arguments.build, Path(folder) / "result.h5")
        if "pfhub" in arguments.parts:
            pfhub(arguments.build, Path(folder) / "result.h5")


if __name__ == "__main__":
    main()
