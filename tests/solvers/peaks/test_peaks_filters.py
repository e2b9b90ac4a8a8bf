"""The filtered trace against NumPy and SciPy, and the step trigger against known steps."""

import numpy as np
import pytest
from peak_decks import NAN, SMALLEST_CHUNK, assert_like_scipy, assert_same_table, decays, find
from scipy import ndimage, signal

TEMPLATE = np.exp(-np.arange(300) / 60) - np.exp(-np.arange(300) / 10)
KERNEL = np.random.default_rng(0).normal(size=15)


def correlate(x, weights, first):
    """y[i] = sum of weights[k] x[i + first + k], with mirrored ends."""
    padded = np.pad(x, (-first, len(weights) + first - 1), "symmetric")
    return signal.correlate(padded, weights, "valid", "direct" if np.isnan(x).any() else "auto")


def boxes(x, lengths, weights):
    return correlate(x, np.repeat(weights, lengths), -(sum(lengths) // 2))


def trapezoid(x, rise, flat):
    return boxes(x, [rise, flat, rise], [-1 / rise, 0, 1 / rise])


def pole_zero(x, tau):
    return signal.lfilter([1, -np.exp(-1 / tau)], [1, -1], x)


def kind(name, **keys):
    return {"kind": name, **keys}


CHAINS = {
    "baseline": ([kind("baseline", samples=750)], lambda x: x - x[:750].mean()),
    "running baseline": (
        [kind("baseline", samples=3000, running=True)],
        lambda x: x - correlate(x, np.r_[np.full(3000, 1 / 3000), 0], -3000),
    ),
    "pole_zero": ([kind("pole_zero", tau=900)], lambda x: pole_zero(x, 900)),
    "trapezoid": ([kind("trapezoid", rise=40, flat=11)], lambda x: trapezoid(x, 40, 11)),
    "long trapezoid": ([kind("trapezoid", rise=6000, flat=700)], lambda x: trapezoid(x, 6000, 700)),
    "three boxes": (
        [kind("second_derivative", length=32)],
        lambda x: boxes(x, [32] * 3, np.array([-1, 2, -1]) / 64),
    ),
    "gaussian": ([kind("gaussian", sigma=3.3)], lambda x: ndimage.gaussian_filter1d(x, 3.3)),
    "kernel": ([kind("fir", kernel=KERNEL)], lambda x: ndimage.convolve1d(x, KERNEL)),
    "template": (
        [kind("fir", template=TEMPLATE)],
        lambda x: correlate(x, TEMPLATE / (TEMPLATE @ TEMPLATE), -TEMPLATE.argmax()),
    ),
    "spectrometer": (
        [kind("baseline", samples=750), kind("pole_zero", tau=900), kind("trapezoid", rise=625, flat=188)],
        lambda x: trapezoid(pole_zero(x - x[:750].mean(), 900), 625, 188),
    ),
    "several passes": (
        [
            kind("formula", formula="sqrt(abs(x)) - 2"),
            kind("gaussian", sigma=2),
            kind("window", range=[20, 40]),
            kind("trapezoid", rise=5, flat=1),
        ],
        lambda x: trapezoid(
            (y := ndimage.gaussian_filter1d(np.sqrt(abs(x)) - 2, 2)) * ((y >= 20) & (y <= 40)), 5, 1
        ),
    ),
}


def pulses(length=30_000, seed=1):
    rng = np.random.default_rng(seed)
    starts = rng.integers(1000, length, length // 2500)
    return 500 + decays(length, dict.fromkeys(starts, 900), 900) + rng.normal(0, 10, length)


@pytest.mark.parametrize("name", CHAINS)
def test_filters_match_their_definitions_at_any_chunk_size(fieldwalk, name):
    filters, reference = CHAINS[name]
    x = np.stack([pulses(seed=1), pulses(seed=2)]).astype(np.int16)
    whole = find(fieldwalk, x, filters, save_trace=True)
    np.testing.assert_allclose(
        whole.trace, [reference(record.astype(float)) for record in x], rtol=0, atol=1e-8
    )
    assert_like_scipy(whole, whole.trace)
    cut = find(fieldwalk, x, filters, save_trace=True, **SMALLEST_CHUNK)
    np.testing.assert_array_equal(cut.trace, whole.trace)
    assert_same_table(cut, whole)


def test_prominence_and_width_on_a_filtered_trace(fieldwalk):
    conditions = {"prominence": 5, "width": 3}
    found = find(
        fieldwalk, pulses(), CHAINS["spectrometer"][0], save_trace=True, **conditions, **SMALLEST_CHUNK
    )
    assert_like_scipy(found, found.trace, **conditions)


@pytest.mark.parametrize(
    ("edges", "band"),
    [({"low": 5, "high": 40}, "bandpass"), ({"high": 20}, "lowpass"), ({"low": 30}, "highpass")],
)
def test_bandpass_is_butterworth_both_ways(fieldwalk, edges, band):
    x = pulses().astype(np.int16)
    found = find(fieldwalk, x, [kind("bandpass", order=3, **edges)], {"period": 1e-3}, save_trace=True)
    sections = signal.butter(3, np.squeeze(list(edges.values())), band, fs=1000, output="sos")
    np.testing.assert_allclose(
        found.trace[3000:-3000], signal.sosfiltfilt(sections, x)[3000:-3000], atol=1e-6
    )


@pytest.mark.parametrize("name", ["long trapezoid", "gaussian", "template", "spectrometer"])
def test_a_nan_affects_only_the_windows_that_hold_it(fieldwalk, name):
    filters, reference = CHAINS[name]
    x = pulses().astype(np.float32)
    x[12_345] = np.nan
    found = find(fieldwalk, x, filters, save_trace=True, **SMALLEST_CHUNK)
    blank = np.flatnonzero(np.isnan(found.trace))
    span = {"long trapezoid": 12_700, "gaussian": 27, "template": 300, "spectrometer": 1438}[name]
    assert len(blank) == span == blank[-1] - blank[0] + 1 and 12_345 in blank
    expected = reference(np.nan_to_num(x.astype(float)))
    np.testing.assert_allclose(np.delete(found.trace, blank), np.delete(expected, blank), rtol=0, atol=1e-8)
    assert found.result["nan_samples"] == 1 and "NaN" in found.result["warnings"][0]
    away = np.abs(found["index"] - 12_345)
    assert found["flags"][away.argmin()] & NAN and not np.any(found["flags"][away > span + 200] & NAN)


def test_a_recursive_filter_recovers_from_a_nan_and_flags_its_settling_time(fieldwalk):
    x = pulses().astype(np.float32)
    x[12_345] = np.nan
    found = find(fieldwalk, x, [kind("pole_zero", tau=900)], save_trace=True, **SMALLEST_CHUNK)
    assert list(np.flatnonzero(np.isnan(found.trace))) == [12_345]
    after = found["index"] - 12_345
    assert np.all(found["flags"][(after > 0) & (after < 4500)] & NAN) and not np.any(
        found["flags"][after > 4600] & NAN
    )


def test_a_nan_hides_no_other_peak(fieldwalk):
    x = 100 * np.sin(np.arange(20_000) / 50) + np.arange(20_000) / 1000
    clean = find(fieldwalk, x, prominence=90, width=0)
    x[clean["index"][20] + 3] = np.nan
    found = find(fieldwalk, x, prominence=90, width=0)
    np.testing.assert_array_equal(found["prominence"], clean["prominence"])
    assert list(np.flatnonzero(found["flags"] & NAN)) == [20]


def test_integer_sums_are_exact_where_32_bits_would_overflow(fieldwalk):
    x = np.full(400_000, -32768, np.int16)
    x[200_000:] = 32767
    found = find(fieldwalk, x, [kind("trapezoid", rise=100_000, flat=10)], save_trace=True)
    assert list(found["height"]) == [65535] and list(found["time"]) == [199_999.5]


def test_a_float32_recursion_does_not_drift(fieldwalk):
    x = (1 + np.random.default_rng(2).normal(size=3_000_000)).astype(np.float32)
    found = find(fieldwalk, x, [kind("pole_zero", tau=30_000)], save_trace=True, height=1e9)
    np.testing.assert_allclose(found.trace, pole_zero(x.astype(float), 30_000), rtol=0, atol=1e-8)


@pytest.mark.parametrize(
    "filters",
    [
        [],
        [kind("fir", kernel=[1, 1])],
        [kind("fir", kernel=[1, 1])] * 3,
        [kind("fir", kernel=[0, 0, 0, 1], delay=3)],
    ],
)
def test_times_are_corrected_for_delay_to_a_fraction_of_a_sample(fieldwalk, filters):
    centres = np.arange(1, 20) * 500 + np.linspace(0, 1, 19)
    x = np.exp(-0.5 * ((np.arange(10_500)[:, None] - centres) / 12) ** 2).sum(axis=1)
    found = find(fieldwalk, x, filters, {"period": 2e-9}, height=0.5)
    np.testing.assert_allclose(found["time"] / 2e-9, centres, rtol=0, atol=0.01)


@pytest.mark.parametrize("dtype", ["int32", "float64"])
def test_each_of_a_thousand_steps_is_found_once(fieldwalk, dtype):
    rng = np.random.default_rng(7)
    starts = np.cumsum(rng.integers(150, 700, 1000))
    slope = np.zeros(starts[-1] + 500)
    slope[starts[:, None] + np.arange(20)] = 10
    x = (np.cumsum(slope) + rng.uniform(-10, 10, len(slope))).astype(dtype)
    found = find(fieldwalk, x, method="steps", length=32, height=100)
    np.testing.assert_allclose(found["time"], starts + 9, rtol=0, atol=1)
    np.testing.assert_allclose(found["height"], 200, atol=7)
    assert abs(found["height"].mean() - 200) < 0.2 and not found["flags"].any()
    assert_same_table(find(fieldwalk, x, method="steps", height=100, **SMALLEST_CHUNK), found)


def test_clean_steps_at_every_place_in_a_tile(fieldwalk):
    """Without noise the second derivative is zero at a sample but for rounding, also on a tile's border."""
    starts = np.arange(1, 4200) * 101
    x = 0.1 * np.searchsorted(starts, np.arange(starts[-1] + 100), "right")
    found = find(fieldwalk, x, method="steps", length=16, height=0.05)
    np.testing.assert_array_equal(found["index"], starts)
    np.testing.assert_allclose(found["time"], starts - 0.5, rtol=0, atol=1e-6)


@pytest.mark.parametrize("place", [0, 1, 2])
def test_nans_from_a_formula_are_counted_and_flagged(fieldwalk, place):
    """Before a window, after one, and at the end of a later pass; some lie at the borders of chunks."""
    x = np.stack([pulses(seed=1), pulses(seed=2)]).astype(np.int16)
    x[0, 4060] = x[0, 8131] = x[1, 20_000] = -9000
    filters = [kind("fir", kernel=[0, 1, 0]), kind("fir", kernel=[0, 1, 0])]
    filters.insert(place, kind("formula", formula="sqrt(x)"))
    found = find(fieldwalk, x, filters, prominence=0)
    assert found.result["nan_samples"] == 3 and "formula" in found.result["warnings"][0]
    away = np.abs((found["record"] * 30_000 + found["index"])[:, None] - [4060, 8131, 50_000]).min(axis=1)
    flagged = found["flags"] & NAN > 0
    assert flagged.any() and flagged[away <= 8].all() and not flagged[away > 12].any()
    cut = find(fieldwalk, x, filters, prominence=0, **SMALLEST_CHUNK)
    assert cut.result["nan_samples"] == 3
    assert_same_table(cut, found)


@pytest.mark.parametrize(("dtype", "value"), [("float64", 9.9e37), ("float32", -9.9e37)])
def test_an_over_range_sample_hides_no_other_step(fieldwalk, dtype, value):
    starts = np.arange(500, 20_000, 500)
    x = 0.5 * np.searchsorted(starts, np.arange(20_000), "right")
    x += np.random.default_rng(3).normal(0, 0.002, len(x))
    x[[1250, 9090]] = value
    found = find(fieldwalk, x.astype(dtype), method="steps", height=0.2)
    np.testing.assert_array_equal(found["index"], starts)
    np.testing.assert_allclose(found["height"], 0.5, atol=0.005)
    assert found.result["nan_samples"] == 2 and list(starts[found["flags"] & NAN > 0]) == [9000]
