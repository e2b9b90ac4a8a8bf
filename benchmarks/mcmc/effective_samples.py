"""Least effective samples per second after warm-up, in float64: fieldwalk beside NumPyro's AIES and NUTS.

usage: python benchmarks/mcmc/effective_samples.py [--device gpu|cpu] [--cases kidiq logistic] [--chains 4096]

Every sampler's chains fall into groups that never interact, and `effective_sizes` sees only the series of
each group's mean. Everything compiles at once; then the samplers are timed one at a time. fieldwalk's time
includes writing its draws to the result file. Needs NumPyro, and posteriordb's data in ../shared/data or
$FIELDWALK_DATA.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("FIELDWALK", ROOT / "build" / "fieldwalk")).resolve()
DATA = Path(os.environ.get("FIELDWALK_DATA", ROOT.parent / "shared" / "data")).resolve() / "posteriordb"
DECKS = ROOT / "tests" / "solvers" / "mcmc" / "posteriors"
POSTERIORS = "eight_schools garch11 gauss_mix gp_regr kidiq kilpisjarvi lotka_volterra sblrc".split()  # noqa: SIM905
LOGISTIC_DECK = """
solver = "mcmc"
parameters.beta = { size = 100, prior = "normal(0, 1)" }
model.log_likelihood = "sum(bernoulli_logit_lpmf(y, X @ beta))"
"""
FAILURES = (RuntimeError, EOFError, OSError, subprocess.SubprocessError)


@dataclass
class Measurement:
    means: np.ndarray  # [draw, group, parameter]
    variances: np.ndarray  # Of the posterior.
    seconds: float
    remark: str


def effective_sizes(means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The posterior's variance over that of the grand mean, for each parameter.

    Correlation among a group's walkers, at any lag, is part of its mean's autocovariance. That is averaged
    over the groups, and summed over Geyer's initial positive sequence.
    """
    draws, groups, _ = means.shape
    spectrum = np.abs(np.fft.rfft(means - means.mean(axis=(0, 1)), 2 * draws, axis=0)) ** 2
    autocovariance = np.fft.irfft(spectrum.mean(axis=1), axis=0)[: draws // 2 * 2] / draws
    pairs = autocovariance[::2] + autocovariance[1::2]
    total = 2 * (pairs * np.cumprod(pairs > 0, axis=0)).sum(axis=0) - autocovariance[0]
    return variances * draws * groups / np.maximum(total, autocovariance[0] / np.log10(draws * groups))


def write_logistic(folder: Path, rows: int) -> tuple[Path, Path]:
    random = np.random.default_rng(0)
    predictors = random.normal(size=(rows, 100))
    outcomes = random.logistic(size=rows) < predictors @ random.normal(0, 0.2, 100)
    deck, data = folder / "logistic.toml", folder / "logistic.json"
    deck.write_text(LOGISTIC_DECK)
    data.write_text(json.dumps({"X": predictors.tolist(), "y": outcomes.astype(int).tolist()}))
    return deck, data


class Case:
    """A posterior, and fieldwalk's runs on it."""

    def __init__(self, name: str, folder: Path, options: argparse.Namespace) -> None:
        self.name, self.options, self.result = name, options, folder / f"{name}.h5"
        self.deck, self.data = DECKS / f"{name}.toml", DATA / name / "data.json"
        if name == "logistic":
            self.deck, self.data = write_logistic(folder, options.logistic_rows)

    def command(self, verb: str, *arguments: str | Path, **settings: object) -> None:
        sets = [f"mcmc.{key}={value}" for key, value in settings.items()]
        sets += ["seed=1", f"data.file={self.data}", *self.options.set]
        line = [PROGRAM, verb, self.deck, "--device", self.options.device, *arguments]
        line += [f"--set={text}" for text in sets]
        done = subprocess.run(line, capture_output=True, text=True, timeout=self.options.timeout)
        if done.returncode not in (0, 3):
            raise RuntimeError(done.stderr.strip())

    def run(self, **settings: object) -> tuple[dict[str, Any], np.ndarray]:
        """The summary and the chain [draw, walker, parameter]."""
        self.command("run", "--quiet", "-o", self.result, **settings)
        summary = json.loads(subprocess.check_output([PROGRAM, "analyze", "--json", self.result]))
        with h5py.File(self.result) as file:
            chain = file["mcmc/chain"][()]
            self.parameters = list(json.loads(file["mcmc/chain"].attrs["quantities"]))
        self.result.unlink()
        if len(chain) == 0:
            raise RuntimeError(f"no draws: {summary['warnings']}")
        return summary, chain

    def explore(self) -> None:
        """A run with default settings, for the peers' starts and the autocorrelation time."""
        summary, chain = self.run()
        if summary["status"] != "complete":
            print(f"{self.name}: the peers' starts are unconverged: {summary['warnings']}", flush=True)
        draws = chain.reshape(-1, chain.shape[2])
        count = max(self.options.chains + [16_384])
        self.draws = draws[np.random.default_rng(1).choice(len(draws), count, replace=len(draws) < count)]
        self.tau = max(estimate["tau"] or 1 for estimate in summary["parameters"].values())

    def measure(self, walkers: int) -> Measurement:
        thin = max(1, round(self.options.thin * self.tau))
        draws = int(np.clip(2e8 / (walkers * self.draws[0].nbytes), 40, self.options.draws))
        settings = {"walkers": walkers, "thin": thin, "save": json.dumps(self.parameters)}
        summary, chain = self.run(steps=draws * thin, **settings)
        seconds = summary.get("sampling_seconds")
        if seconds is None:
            burn_in = self.run(steps=thin, **settings)[0]["seconds"]["solve"]
            seconds = (summary["seconds"]["solve"] - burn_in) * draws / (draws - 1)
        if seconds <= 0:
            raise RuntimeError("the sampling time is lost in the noise of burn-in; raise --draws")
        means = np.stack(
            [part.mean(axis=1) for part in np.array_split(chain, summary["ensembles"], axis=1)], 1
        )
        variances = chain[:: max(1, draws // 8)].var(axis=(0, 1))
        return Measurement(
            means, variances, seconds, f"thin {thin}, {1e6 * seconds / (draws * thin):.1f} us/step"
        )


def serve_peer(*arguments: Any) -> None:
    from numpyro_peers import serve  # Only the peers' own processes load JAX.

    with suppress(EOFError):  # The parent has finished.
        serve(*arguments)


class PeerProcess:
    def __init__(self, sampler: str, case: Case) -> None:
        self.case, options = case, case.options
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        arguments = (far_end, sampler, case.name, case.data, options.chains, options.tree_depth)
        context.Process(target=serve_peer, args=arguments, daemon=True).start()
        far_end.close()

    def measure(self, chains: int) -> Measurement:
        self.pipe.send((chains, self.case.draws, self.case.options.seconds))
        answer = self.pipe.recv()
        if isinstance(answer, Exception):
            raise answer
        return Measurement(*answer)


def best_rate(case: Case, name: str, sampler: Case | PeerProcess) -> float:
    """Prints a row for each count of chains. `off` is the worst miss of a mean or sd, in posterior sds."""
    rates = []
    for chains in case.options.chains:
        row = f"{case.name:14} {name:9} {chains:6}"
        try:
            found = sampler.measure(chains)
        except FAILURES as error:
            print(f"{row} failed: {error!r:.300}", flush=True)
            continue
        rates.append(effective_sizes(found.means, found.variances).min() / found.seconds)
        misses = [
            found.means.mean(axis=(0, 1)) - case.draws.mean(0),
            found.variances**0.5 - case.draws.std(0),
        ]
        off = np.abs(misses / case.draws.std(0)).max()
        row += f" {rates[-1]:12,.0f} /s  {len(found.means):5} draws in {found.seconds:6.3f} s"
        print(f"{row}  off {off:.2f}{' DISAGREES' if not off < 0.15 else ''}  {found.remark}", flush=True)
    return max(rates, default=np.nan)


def prepare(cases: list[Case], options: argparse.Namespace) -> dict[str, dict[str, Case | PeerProcess]]:
    """Compiles everything at once. Returns the samplers of each case that fieldwalk could explore."""
    peers = {
        case.name: {name: PeerProcess(name, case) for name in options.samplers if name != "fieldwalk"}
        for case in cases
    }
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        explorations = [pool.submit(case.explore) for case in cases]
        for case in cases if "fieldwalk" in options.samplers else []:
            for walkers in options.chains:
                pool.submit(case.command, "check", walkers=walkers)
    devices = set()
    samplers: dict[str, dict[str, Case | PeerProcess]] = {}
    for case, exploration in zip(cases, explorations, strict=True):
        for peer in peers[case.name].values():
            with suppress(EOFError):  # It has printed its error, and its rows will fail.
                devices.add(peer.pipe.recv())
        if exploration.exception():
            print(f"{case.name} failed: {exploration.exception()!r:.300}", flush=True)
        else:
            samplers[case.name] = {name: peers[case.name].get(name, case) for name in options.samplers}
    print(f"NumPyro runs on: {', '.join(devices)}")
    return samplers


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    cases, samplers = [*POSTERIORS, "logistic"], ["fieldwalk", "aies", "nuts"]
    parser.add_argument("--device", default="gpu", choices=["gpu", "cpu"])
    parser.add_argument("--cases", nargs="+", default=cases, choices=cases)
    parser.add_argument("--samplers", nargs="+", default=samplers, choices=samplers)
    parser.add_argument("--chains", type=int, nargs="+", default=[1024, 4096, 16384], help="multiples of 32")
    parser.add_argument("--seconds", type=float, default=0.4, help="of sampling, for each row of a peer")
    parser.add_argument("--tree-depth", type=int, default=10, help="the most for NUTS")
    parser.add_argument("--draws", type=int, default=128, help="the most that fieldwalk stores")
    parser.add_argument("--thin", type=float, default=1, help="fieldwalk's, in autocorrelation times")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for fieldwalk")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for one run of fieldwalk")
    parser.add_argument("--logistic-rows", type=int, default=1000)
    return parser.parse_args()


def main() -> None:
    options = read_options()
    os.environ["JAX_PLATFORMS"] = "cuda" if options.device == "gpu" else "cpu"
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    began = time.perf_counter()
    ratios = {}
    with tempfile.TemporaryDirectory() as folder:
        cases = {name: Case(name, Path(folder), options) for name in options.cases}
        ready = prepare(list(cases.values()), options)
        print(f"compiled in {time.perf_counter() - began:.0f} s", flush=True)
        for name, samplers in ready.items():
            rates = {label: best_rate(cases[name], label, sampler) for label, sampler in samplers.items()}
            ours = rates.pop("fieldwalk", np.nan)
            ratios[name] = ours / np.max(list(rates.values()) or np.nan)
            elapsed = time.perf_counter() - began
            print(f"{name:14} is {ratios[name]:.2f}x the better peer ({elapsed:.0f} s so far)\n", flush=True)
    if reference := [ratios[name] for name in POSTERIORS if name in ratios]:
        mean = np.exp(np.mean(np.log(reference)))
        print(f"{len(reference)} posteriors: geometric mean {mean:.2f}x, least {np.min(reference):.2f}x")


if __name__ == "__main__":
    main()
