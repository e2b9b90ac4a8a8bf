"""What the tests of the peaks solver share: decks from dicts, and SciPy as the oracle."""

import json

import h5py
import numpy as np
from scipy import signal

PILEUP, CLIPPED, BASELINE, NAN, EDGE = 1, 2, 4, 8, 16
SMALLEST_CHUNK = {"chunk_samples": 1}


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple | np.ndarray):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value) if isinstance(value, str | bool) else str(value)


def deck_for(fieldwalk, x=None, filters=(), trace=None, tables=None, **peaks):
    trace = dict(trace or {})
    if x is not None:
        np.save(fieldwalk.folder / "x.npy", x)
        trace["file"] = "x.npy"
    content = {
        "solver": "peaks",
        "seed": 1,
        "trace": trace,
        "filters": filters,
        "peaks": peaks,
        **(tables or {}),
    }
    return "".join(f"{key} = {toml(value)}\n" for key, value in content.items())


class Found(dict):
    """The columns of /peaks, with the run's `result` and its filtered `trace`."""

    def __init__(self, result):
        self.result = result
        with h5py.File(result.path) as file:
            super().__init__({name: column[()] for name, column in file["peaks"].items()})
            self.trace = file["trace"][()] if "trace" in file else None


def find(fieldwalk, *arguments, **keys):
    return Found(fieldwalk.run(deck_for(fieldwalk, *arguments, **keys)))


def scipy_peaks(x, distance=1, prominence=None, width=None, wlen=None, rel_height=0.5, **early):
    """find_peaks, except that the earlier of two equal peaks wins under `distance`."""
    x = x.astype(float)
    peaks, properties = signal.find_peaks(x, **early)

    def keep(wanted):
        nonlocal peaks, properties
        peaks, properties = peaks[wanted], {name: values[wanted] for name, values in properties.items()}

    def within(values, interval):
        lower, upper = interval if isinstance(interval, list) else (interval, np.inf)
        return (lower <= values) & (values <= upper)

    stays = np.ones(len(peaks), bool)
    for peak in np.argsort(-x[peaks], kind="stable") if distance > 1 else []:
        if stays[peak]:
            stays[slice(*np.searchsorted(peaks, [peaks[peak] - distance + 1, peaks[peak] + distance]))] = (
                False
            )
            stays[peak] = True
    keep(stays)
    bases = ["prominences", "left_bases", "right_bases"]
    if prominence is not None or width is not None:
        properties.update(zip(bases, signal.peak_prominences(x, peaks, wlen), strict=True))
    if prominence is not None:
        keep(within(properties["prominences"], prominence))
    if width is not None:
        widths = signal.peak_widths(x, peaks, rel_height, tuple(properties[name] for name in bases))
        properties.update(zip(["widths", "width_heights", "left_ips", "right_ips"], widths, strict=True))
        keep(within(properties["widths"], width))
    properties.pop("peak_heights", None)
    return {"index": peaks, "height": x[peaks]} | {name[:-1]: values for name, values in properties.items()}


def assert_like_scipy(found, x, **conditions):
    records = [scipy_peaks(record, **conditions) for record in np.atleast_2d(x)]
    counts = [len(record["index"]) for record in records]
    assert sum(counts) > 0
    np.testing.assert_array_equal(found["index"], np.concatenate([record["index"] for record in records]))
    np.testing.assert_array_equal(found["record"], np.repeat(np.arange(len(records)), counts))
    for name in records[0]:
        expected = np.concatenate([record[name] for record in records])
        np.testing.assert_allclose(found[name], expected, rtol=0, atol=1e-9, err_msg=name)


def assert_same_table(one, other):
    assert one.keys() == other.keys()
    for name in one:
        np.testing.assert_array_equal(one[name], other[name], err_msg=name)


def decays(length, pulses, tau):
    """Pulses that rise at once and decay, from {start: amplitude}."""
    x = np.zeros(length)
    for start, amplitude in pulses.items():
        x[start:] += amplitude * np.exp(-np.arange(length - start) / tau)
    return x
