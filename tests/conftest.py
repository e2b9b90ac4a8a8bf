"""Fixtures for testing through the command line. They need only pytest, NumPy and h5py."""

import json
import os
import random
import signal
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from textwrap import dedent

import h5py
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("FIELDWALK", ROOT / "build" / "fieldwalk")).resolve()
FAULTS = PROGRAM.parent / "libwrite_faults.so"
BOOKKEEPING = ("checkpoints", "inputs", "deck", "status")


def read_datasets(path, swmr=False):
    """Every dataset that a solver wrote, by path."""
    found = {}

    def collect(name, item):
        if isinstance(item, h5py.Dataset) and name.split("/")[0] not in BOOKKEEPING:
            found["/" + name] = np.asarray(item[()])

    with h5py.File(path, swmr=swmr) as file:
        file.visititems(collect)
    return found


@dataclass
class Result:
    """A result file: `result["status"]` is from its JSON summary, `result.read("/time")` from the file."""

    program: "Program"
    path: Path
    stdout: str = ""
    stderr: str = ""

    @cached_property
    def summary(self):
        return json.loads(self.program("analyze", self.path, "--json").stdout)

    def __getitem__(self, key):
        return self.summary[key]

    def read(self, dataset):
        with h5py.File(self.path) as file:
            return file[dataset][()]

    def assert_same_bits(self, other):
        """Both files open plainly, and agree in every dataset and in the summary, timings apart."""
        ours, theirs = read_datasets(self.path), read_datasets(other.path)
        assert ours.keys() == theirs.keys()
        for name in ours:
            assert ours[name].shape == theirs[name].shape, name
            assert ours[name].tobytes() == theirs[name].tobytes(), name
        assert {**self.summary, "seconds": None} == {**other.summary, "seconds": None}


class Program:
    """Runs fieldwalk in a test's own folder. A `deck` is TOML text or a Path."""

    def __init__(self, folder, executable=PROGRAM):
        self.folder = folder
        self.executable = executable
        self.runs = 0

    def __call__(self, *arguments, status=0, env=None, timeout=600):
        """Runs any command, and checks its exit status against a number or a tuple, unless that is None."""
        done = subprocess.run(
            [self.executable, *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert status is None or done.returncode in np.atleast_1d(status), (
            f"exit status {done.returncode}\n{done.stdout}{done.stderr}"
        )
        return done

    def start(self, *arguments):
        """Starts a command in the background, with its messages in a pipe."""
        return subprocess.Popen(
            [self.executable, *map(str, arguments)],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )

    def write(self, name, text):
        """Writes a file beside the decks."""
        path = self.folder / name
        path.write_text(dedent(text).lstrip("\n"))
        return path

    def deck(self, deck):
        return deck if isinstance(deck, Path) else self.write("deck.toml", deck)

    def example(self, name):
        """Writes out an example with its data, and returns the deck's path."""
        self("new", name)
        return self.folder / f"{name}.toml"

    def run(self, deck, *arguments, set=None, status=0, **options):
        """Runs a deck into a new file. `set` is a dict for --set, such as {"grid.cells": [32, 32]}."""
        self.runs += 1
        path = self.folder / f"result{self.runs}.h5"
        done = self("run", self.deck(deck), "-o", path, *arguments, *_sets(set), status=status, **options)
        return Result(self, path, done.stdout, done.stderr)

    def resume(self, result, *arguments, set=None, status=0, **options):
        done = self("resume", result.path, *arguments, *_sets(set), status=status, **options)
        return Result(self, result.path, done.stdout, done.stderr)

    def error(self, deck, *arguments, set=None):
        """The message for a deck that must be refused as bad input, leaving no result."""
        result = self.run(deck, *arguments, set=set, status=2)
        assert not result.path.exists()
        return result.stderr

    def fault(self, kind, at=0):
        """The environment for a fault at a run's write number `at`; see tests/support/write_faults.cpp."""
        if not FAULTS.exists():
            pytest.skip(f"{FAULTS} is not built")
        return {"LD_PRELOAD": str(FAULTS), "WRITE_FAULT": kind, "WRITE_FAULT_AT": str(at)}

    def count_writes(self, deck, *arguments, **options):
        """An unbroken run with a checkpoint after every advance, and the number of its writes."""
        whole = self.run(deck, *arguments, "--checkpoint-every=0", env=self.fault("count"), **options)
        first, last = map(int, whole.stderr.rpartition("writes:")[2].split()[:2])
        return whole, range(first, last)

    def check_killed(self, killed, whole, rewritten=()):
        """A killed file opens, and holds nothing but leading rows of the unbroken run's datasets."""
        assert killed["status"] in ("interrupted", whole["status"])
        expected = read_datasets(whole.path)
        for name, values in read_datasets(killed.path, swmr=True).items():
            if name not in ("/mcmc/accepted", *rewritten):
                leading = expected[name][tuple(slice(length) for length in values.shape)]
                assert values.tobytes() == leading.tobytes(), name

    def kill_and_resume(self, deck, *arguments, set=None, status=0, kills=3, rewritten=()):
        """Checks that a run which is killed, or stopped by SIGTERM, resumes to the bits of an unbroken one.

        The deck needs a seed and should take several calls of `advance`. The faults are spread over the run.
        `rewritten` names datasets that the solver overwrites as it goes. Returns the unbroken result.
        """
        whole, writes = self.count_writes(deck, *arguments, set=set, status=status)
        draw = random.Random(1)
        faults = [("kill", (part + draw.random()) / kills) for part in range(kills)] + [("term", 0.3)]
        for kind, share in faults:
            broken = self.run(
                deck,
                *arguments,
                "--checkpoint-every=0",
                set=set,
                env=self.fault(kind, writes[int(share * len(writes))]),
                status=-signal.SIGKILL if kind == "kill" else (128 + signal.SIGTERM, status),
            )
            self.check_killed(broken, whole, rewritten)
            self.resume(broken, status=status).assert_same_bits(whole)
        return whole


def _sets(values):
    return [
        f"--set={key}={str(v).lower() if isinstance(v, bool) else v}" for key, v in (values or {}).items()
    ]


@pytest.fixture
def fieldwalk(tmp_path):
    return Program(tmp_path)


@pytest.fixture(scope="module")
def module_fieldwalk(tmp_path_factory):
    """The same, for module-scoped fixtures that share one run among several tests."""
    return Program(tmp_path_factory.mktemp("module"))


@pytest.fixture
def toy(tmp_path):
    """The command line with the solver of tests/solvers/toy, which needs no device."""
    return Program(tmp_path, PROGRAM.parent / "fieldwalk_toy")


@pytest.fixture(scope="session")
def shared_data():
    """`shared_data("mitdb/ecg.npz")` is the path of a reference data set; the test skips without it."""

    def find(name):
        path = Path(os.environ.get("FIELDWALK_DATA", ROOT.parent / "shared" / "data")) / name
        if not path.exists():
            pytest.skip(f"{path} is absent")
        return path.resolve()

    return find
