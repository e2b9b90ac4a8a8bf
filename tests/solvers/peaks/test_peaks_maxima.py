"""`maxima` and `largest` against SciPy and NumPy, however the trace is cut into chunks."""

import numpy as np
import pytest
from peak_decks import SMALLEST_CHUNK, assert_like_scipy, assert_same_table, find

pytestmark = pytest.mark.filterwarnings("ignore:some peaks have")

# Each has the same conditions with other numbers, so they share their compiled programs.
EVERYTHING = [
    {"plateau_size": 1, "height": -1e9, "threshold": 0, "distance": 2, "prominence": 0, "width": 0},
    {
        "plateau_size": [1, 3],
        "height": [-30, 60],
        "threshold": [0, 4],
        "distance": 7,
        "prominence": [1, 40],
        "width": [1, 500],
    },
    {
        "plateau_size": 2,
        "height": -1e9,
        "threshold": 0,
        "distance": 3000,
        "prominence": 2,
        "width": 2,
        "rel_height": 1,
    },
    {
        "plateau_size": 1,
        "height": -1e9,
        "threshold": 1,
        "distance": 20,
        "prominence": 3,
        "width": 0,
        "rel_height": 1.5,
    },
    {
        "plateau_size": 1,
        "height": -1e9,
        "threshold": 0,
        "distance": 2,
        "prominence": 0,
        "width": 0,
        "wlen": 30,
    },
    {
        "plateau_size": 1,
        "height": -1e9,
        "threshold": 0,
        "distance": 5,
        "prominence": 0,
        "width": 0,
        "wlen": 7001,
        "rel_height": 0.9,
    },
]


def rough_trace(seed, length=40_000):
    """A random walk with noise, short plateaus, and a few flat tops that are longer than a chunk."""
    rng = np.random.default_rng(seed)
    levels = np.cumsum(rng.normal(0, 0.4, length)) + rng.normal(0, 2, length)
    repeats = rng.choice([1, 1, 1, 2, 3, 9], length)
    for place in rng.integers(0, length // 8, 3):
        levels[place] += 15
        repeats[place] = rng.integers(1000, 9000)
    return np.repeat(levels.round(), repeats)[:length].astype(np.int16)


@pytest.mark.parametrize("seed", range(len(EVERYTHING)))
def test_all_conditions_at_every_chunk_size(fieldwalk, seed):
    x, conditions = rough_trace(seed), EVERYTHING[seed]
    whole = find(fieldwalk, x, **conditions)
    assert_like_scipy(whole, x, **conditions)
    for chunk in [1, 5000, 17_000]:
        assert_same_table(find(fieldwalk, x, chunk_samples=chunk, **conditions), whole)


@pytest.mark.parametrize(
    "conditions",
    [{}, {"height": 3}, {"distance": 40}, {"distance": 10**7}, {"prominence": 6}, {"width": 4}],
    ids=str,
)
def test_one_condition(fieldwalk, conditions):
    x = rough_trace(11)
    assert_like_scipy(find(fieldwalk, x, **conditions, **SMALLEST_CHUNK), x, **conditions)


@pytest.mark.parametrize("shape", [(300, 97), (3, 12_000)])
def test_records_are_searched_apart(fieldwalk, shape):
    x = rough_trace(12, shape[0] * shape[1]).reshape(shape)
    assert_like_scipy(find(fieldwalk, x, chunk_samples=5000, **EVERYTHING[0]), x, **EVERYTHING[0])


def test_smooth_bases_far_from_their_peaks(fieldwalk):
    t = np.arange(60_000)
    x = np.sin(t / 700) * np.exp(-(((t - 25_000) / 20_000) ** 2)) + 0.3 * np.sin(t / 9000)
    conditions = {"prominence": 0, "width": 0, "rel_height": 0.8}
    assert_like_scipy(
        find(fieldwalk, -x, trace={"polarity": "negative"}, **conditions, **SMALLEST_CHUNK), x, **conditions
    )


def test_distance_along_a_rising_chain(fieldwalk):
    """The last peak decides which of all the earlier ones stay."""
    x = (np.arange(30_000) * (np.arange(30_000) % 2)).astype(np.int16)
    assert_like_scipy(find(fieldwalk, x, distance=3, **SMALLEST_CHUNK), x, distance=3)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "uint16", "int32", "uint32", "float32"])
def test_types_at_their_limits_and_negative_pulses(fieldwalk, dtype):
    rng = np.random.default_rng(3)
    limits = np.iinfo(dtype) if "int" in dtype else np.iinfo("int32")
    x = rng.choice([limits.min, limits.max, *rng.integers(limits.min, limits.max, 5)], 9000).astype(dtype)
    assert_like_scipy(find(fieldwalk, x, trace={"polarity": "negative"}), -x.astype(float))


def test_no_peak_is_dropped_when_every_second_sample_is_one(fieldwalk):
    x = (np.arange(1_000_001) % 2).astype(np.int16)
    np.testing.assert_array_equal(find(fieldwalk, x)["index"], np.arange(1, 1_000_000, 2))


def test_prominence_of_a_million_equal_peaks(fieldwalk):
    """Walking sample by sample would take 1e12 steps, and the test's time limit with them."""
    found = find(fieldwalk, (np.arange(2_000_001) % 2).astype(np.int16), prominence=1, chunk_samples=300_000)
    assert len(found["index"]) == 1_000_000 and np.all(found["prominence"] == 1)
    assert np.all(found["right_base"] - found["left_base"] == 2)


@pytest.mark.parametrize("shape", [(200, 406), (3, 11_000)])
def test_largest_is_argmax(fieldwalk, shape):
    x = np.random.default_rng(4).integers(0, 300, shape).astype(np.int16)
    x[0, 0] = x[1, -1] = 400
    found = find(fieldwalk, x, method="largest", **SMALLEST_CHUNK)
    np.testing.assert_array_equal(found["index"], x.argmax(axis=1))
    np.testing.assert_array_equal(found["height"], x.max(axis=1))
    bounded = find(fieldwalk, x, method="largest", height=[299, 350], **SMALLEST_CHUNK)
    np.testing.assert_array_equal(bounded["record"], np.flatnonzero(x.max(axis=1) == 299))


@pytest.mark.parametrize("removed", ["plateau_size", "height", "threshold", "prominence", "width"])
def test_an_empty_table_names_the_condition(fieldwalk, removed):
    result = find(fieldwalk, rough_trace(5), **EVERYTHING[0] | {removed: 10**6}).result
    assert result["count"] == 0 and f"`{removed}` removed the last" in result["warnings"][0]


def test_heartbeats_of_mit_bih_record_100(fieldwalk, shared_data):
    path, conditions = (
        shared_data("mitdb/100_MLII_int16.npy"),
        {"prominence": 150, "distance": 72, "wlen": 73},
    )
    found = find(fieldwalk, trace={"file": str(path)}, **conditions)
    assert_like_scipy(found, np.load(path), **conditions)
    beats = np.loadtxt(shared_data("mitdb/100_beats.csv"), delimiter=",", skiprows=1, usecols=0)
    assert len(found["index"]) == 2272
    assert np.abs(found["index"][:, None] - beats).min(axis=1).max() <= 3
