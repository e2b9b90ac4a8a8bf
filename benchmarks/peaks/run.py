"""Times the peaks solver beside CuPy, SciPy and plain reading, and checks that they find the same peaks.

usage: run.py resident|disk|cpu... [--build FOLDER] [--samples N] [--gigabytes N]

resident  the trace is on the GPU already; needs CuPy
disk      from a cached int16 file to the finished result, beside threads that only read it
cpu       from a file on the CPU device, beside NumPy and SciPy
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import signal

Arguments = argparse.Namespace
CONDITIONS: dict[str, dict[str, int]] = {
    "height": {"height": 100},
    "all": {"height": 100, "distance": 50, "prominence": 100, "wlen": 201, "width": 5},
    "prominence": {"prominence": 6},
}
THREE_BOXES = '[[filters]]\nkind = "second_derivative"\nlength = 32\n[peaks]\nheight = "5000.5 / 64"\n'


def traces(samples: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    noise = rng.standard_normal(samples, np.float32)
    pulses = 8 * noise
    for start in rng.integers(100, samples - 100, samples // 5000):
        pulses[start : start + 40] += 400 * np.hanning(40)
    return {"three_boxes": pulses.astype(np.int16), "height": pulses, "all": pulses, "prominence": noise}


def three_boxes(xp: Any, x: Any) -> Any:
    sums = xp.cumsum(x, dtype=xp.int64)
    boxes = sums[32:] - sums[:-32]
    y = 2 * boxes[32:-32] - boxes[:-64] - boxes[64:]
    return xp.nonzero((y[1:-1] > 5000) & (y[1:-1] > y[:-2]) & (y[1:-1] >= y[2:]))[0]


def peer(xp: Any, module: Any, case: str, x: Any) -> Any:
    return three_boxes(xp, x) if case == "three_boxes" else module.find_peaks(x, **CONDITIONS[case])[0]


def best_time(action: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        found = action()
        times.append(time.perf_counter() - start)
    return min(times), found


def output_of(*command: object) -> Any:
    return json.loads(subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout)


def run_deck(arguments: Arguments, folder: Path, deck: str, device: str) -> tuple[float, Any]:
    """The best of three runs: the whole command's seconds, and its summary."""
    (folder / "deck.toml").write_text('solver = "peaks"\n' + deck)
    program, result = arguments.build / "fieldwalk", folder / "result.h5"
    command = [program, "run", folder / "deck.toml", "-o", result, "--force", "--quiet", "--device", device]
    runs = []
    for _ in range(3):
        seconds, _ = best_time(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL), 1)
        runs.append((seconds, output_of(program, "analyze", result, "--json")))
    return min(seconds for seconds, _ in runs), min(
        (run for _, run in runs), key=lambda run: run["seconds"]["solve"]
    )


def check_count(case: str, found: int, expected: int) -> None:
    """The peer's three-box trigger also counts a level stretch on a rise, which is no maximum."""
    assert abs(found - expected) <= (expected // 100 if case == "three_boxes" else 0), (case, found, expected)


def resident(arguments: Arguments, folder: Path) -> None:
    import cupy
    import cupyx.scipy.signal

    def on_gpu(case: str, x: Any) -> None:
        peer(cupy, cupyx.scipy.signal, case, x)
        cupy.cuda.Device().synchronize()

    for case, x in traces(arguments.samples).items():
        np.save(folder / "x.npy", x)
        ours = output_of(arguments.build / "bench_peaks", "resident", folder / "x.npy", case)
        peers = {}
        peers["SciPy"], expected = best_time(partial(peer, np, signal, case, x), 1)
        check_count(case, ours["count"], len(expected))
        assert case == "three_boxes" or ours["index_sum"] == expected.sum()
        if case != "prominence":
            on_gpu(case, cupy.asarray(x[:100_000]))
            peers["CuPy"], _ = best_time(partial(on_gpu, case, cupy.asarray(x)), 1 if case == "all" else 5)
        rates = [f"{name} {len(x) / t / 1e9:.3g} ({t / ours['seconds']:.1f}x)" for name, t in peers.items()]
        print(
            f"{case}: {len(x) / ours['seconds'] / 1e9:.1f} Gsample/s on {ours['device']};", ", ".join(rates)
        )


def pulse_file(arguments: Arguments, folder: Path, gigabytes: float) -> Path:
    """Copies of 20 MB from the pulse generator. A file from an earlier run is used again."""
    path, copies = folder / f"pulses_{gigabytes:g}.i16", round(gigabytes * 50)
    if not path.exists() or path.stat().st_size != copies * 20_000_000:
        output_of(arguments.build / "bench_peaks", "pulses", path, 10_000_000)
        block = path.read_bytes()
        with path.open("ab") as stream:
            stream.writelines([block] * (copies - 1))
            os.fsync(stream.fileno())
    return path


def disk(arguments: Arguments, folder: Path) -> None:
    """Start-up is the time of the same run on a short file, which takes the same buffers."""
    short, size = 0.2, arguments.gigabytes
    solving = {}
    for gigabytes in short, size:
        path = pulse_file(arguments, folder, gigabytes)
        deck = f'[trace]\nfile = "{path.name}"\ntype = "int16"\n{THREE_BOXES}distance = 32\n'
        whole, summary = run_deck(arguments, folder, deck, arguments.device)
        solving[gigabytes] = summary["seconds"]["solve"]
    reading = size / output_of(arguments.build / "bench_peaks", "read", path)["seconds"]
    rate = (size - short) / (solving[size] - solving[short])
    print(f"disk: {rate:.1f} GB/s, {rate / reading:.0%} of reading alone at {reading:.1f} GB/s")
    print(f"  {summary['count']} peaks in {solving[size]:.3f} s with allocation; whole command {whole:.2f} s")


def peer_from_file(case: str, path: Path) -> Any:
    return peer(np, signal, case, np.load(path))


def cpu(arguments: Arguments, folder: Path) -> None:
    for case, x in traces(arguments.samples).items():
        with (folder / "x.npy").open("wb") as stream:
            np.save(stream, x)
            os.fsync(stream.fileno())
        keys = "".join(f"{key} = {value}\n" for key, value in CONDITIONS.get(case, {}).items())
        deck = '[trace]\nfile = "x.npy"\n' + ("[peaks]\n" + keys if keys else THREE_BOXES)
        whole, summary = run_deck(arguments, folder, deck, "cpu")
        theirs, expected = best_time(partial(peer_from_file, case, folder / "x.npy"), 2)
        check_count(case, summary["count"], len(expected))
        seconds = summary["seconds"]["solve"]
        print(
            f"{case}: {len(x) / seconds / 1e9:.2f} Gsample/s; SciPy {len(x) / theirs / 1e9:.3f} "
            f"({theirs / seconds:.1f}x, or {theirs / whole:.1f}x for the whole command)"
        )


def main() -> None:
    parts = {"resident": resident, "disk": disk, "cpu": cpu}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--samples", type=lambda text: int(float(text)), default=10**8)
    parser.add_argument("--gigabytes", type=float, default=8)
    parser.add_argument("--device", default="gpu", help="for the disk part")
    parser.add_argument("--keep", type=Path, help="a folder in which the traces stay")
    arguments = parser.parse_args()
    for part in arguments.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[part](arguments, arguments.keep or Path(folder))


if __name__ == "__main__":
    main()
