"""Whole runs: files, flags, the spectrum, resuming, refusals and the examples."""

import h5py
import numpy as np
import pytest
from peak_decks import (
    BASELINE,
    CLIPPED,
    EDGE,
    PILEUP,
    SMALLEST_CHUNK,
    Found,
    assert_like_scipy,
    decays,
    deck_for,
    find,
)
from scipy.io import wavfile

NOISE = np.random.default_rng(1).normal(0, 3, 40_000)
SHAPER = [{"kind": "pole_zero", "tau": 1000}, {"kind": "trapezoid", "rise": 200, "flat": 50}]
WAVEDUMP = {"type": "uint16", "record_header_bytes": 24}


def test_every_kind_of_file_gives_the_same_peaks(fieldwalk):
    x, folder = (100 * NOISE).astype(np.int16), fieldwalk.folder
    with h5py.File(folder / "a.h5", "w") as file:
        file["plain"] = x
        file.create_dataset("raw/packed", data=x, chunks=(999,), compression="gzip")
    np.savez_compressed(folder / "a.npz", x=x, other=[1])
    wavfile.write(folder / "a.wav", 8000, np.stack([-x, x], axis=1))
    (folder / "a.bin").write_bytes(b"title" + x.astype(">i2").tobytes())
    np.savetxt(
        folder / "a.csv",
        np.c_[np.arange(len(x)) / 8000 - 2, x],
        delimiter=";",
        header="t;CH1 (V)",
        comments="",
    )
    for trace, start in [
        ({"file": "a.h5", "dataset": "plain", "period": "1/8000"}, 0),
        ({"file": "a.h5", "dataset": "/raw/packed", "period": "1/8000"}, 0),
        ({"file": "a.npz", "dataset": "x", "period": "1/8000"}, 0),
        ({"file": "a.wav", "column": 1}, 0),
        (
            {
                "file": "a.bin",
                "type": "int16",
                "byte_order": "big",
                "file_header_bytes": 5,
                "period": "1/8000",
            },
            0,
        ),
        ({"file": "a.csv", "column": "CH1 (V)", "time_column": "t"}, -2),
    ]:
        found = find(fieldwalk, trace=trace, height=500, **SMALLEST_CHUNK)
        assert_like_scipy(found, x, height=500)
        np.testing.assert_allclose((found["time"] - start) * 8000, found["index"], rtol=0, atol=0.5001)


def test_wavedump_germanium(fieldwalk, shared_data):
    path = shared_data("wavedump/hpge_wave0.dat")
    filters = [{"kind": "baseline", "samples": 750}, {"kind": "pole_zero", "tau": 33_000}]
    filters.append({"kind": "trapezoid", "rise": 625, "flat": 188})
    found = find(
        fieldwalk, None, filters, {"file": str(path), "record_samples": 10_000, **WAVEDUMP}, method="largest"
    )
    x = np.fromfile(path, "<u2").reshape(8, -1)[:, 12:].astype(float)
    x -= x[:, :750].mean(axis=1, keepdims=True)
    steps = x + -np.expm1(-1 / 33_000) * (np.cumsum(x, axis=1) - x)
    weights = np.repeat([-1 / 625, 0, 1 / 625], [625, 188, 625])
    np.testing.assert_allclose(
        found["height"], [np.correlate(row, weights).max() for row in steps], rtol=1e-9
    )


def test_wavedump_with_a_cut_off_record_and_timestamps(fieldwalk, shared_data):
    path = shared_data("wavedump/sipm_wave0.dat")
    clock = {"offset": 20, "type": "uint32", "bits": 31, "tick": 8e-9}
    trace = {"file": str(path), "record_samples": 406, "timestamp": clock, **WAVEDUMP}
    found = find(fieldwalk, trace=trace, method="largest")
    records = np.fromfile(path, [("header", "<u4", 6), ("x", "<u2", 406)], 293)
    np.testing.assert_array_equal(found["index"], records["x"].argmax(axis=1))
    assert found.result["samples"] == 293 * 406 and "cut off" in found.result["warnings"][0]
    ticks = np.unwrap(records["header"][:, 5].astype(int) % 2**31, period=2**31)
    np.testing.assert_allclose(found.result.read("/records/timestamp"), ticks * 8e-9)


def test_timestamps_wrap_around_and_give_the_rate(fieldwalk):
    ticks = np.arange(100) * 9000
    np.savez(fieldwalk.folder / "a.npz", x=NOISE.reshape(100, 400), t=ticks.astype(np.uint16))
    trace = {"file": "a.npz", "dataset": "x", "timestamp": {"dataset": "t", "tick": 2}}
    result = find(fieldwalk, trace=trace, method="largest", **SMALLEST_CHUNK).result
    np.testing.assert_array_equal(result.read("/records/timestamp"), 2 * ticks)
    assert result["rate"] == pytest.approx(100 / (2 * ticks[-1] + 400))


def test_indices_beyond_32_bits(fieldwalk):
    places = [5, 2**31 - 1, 2**31 + 1, 2**32 - 1, 2**32 + 1, 2**32 + 70_001]
    with open(fieldwalk.folder / "sparse.bin", "wb") as file:
        file.truncate(2**32 + 100_000)
        for place in places:
            file.seek(place)
            file.write(b"\x09")
    found = find(fieldwalk, trace={"file": "sparse.bin", "type": "int8"}, height=1)
    assert (
        list(found["index"]) == places == list(found["time"]) and found.result["samples"] == 2**32 + 100_000
    )


def test_shaped_pulses_that_pile_up_or_clip_are_flagged(fieldwalk):
    """In turn: clean, two that merge into one peak, two that stay apart, clean on a tail, clipped, clean."""
    pulses = {
        3000: 900,
        9000: 900,
        9090: 500,
        15_000: 900,
        15_240: 800,
        16_500: 700,
        24_000: 40_000,
        37_000: 300,
    }
    x = np.clip(decays(40_000, pulses, 1000) + NOISE, None, 32767).astype(np.int16)
    found = find(fieldwalk, x, SHAPER, height=100, distance=150, prominence=50, wlen=600, **SMALLEST_CHUNK)
    flags_near = {start: found["flags"][np.abs(found["time"] - start).argmin()] for start in pulses}
    assert [flags_near[start] for start in [3000, 16_500, 37_000]] == [0, 0, 0]
    assert [flags_near[start] for start in [9000, 15_000, 15_240]] == [PILEUP] * 3
    assert flags_near[24_000] & CLIPPED


@pytest.mark.parametrize("conditions", [{"height": 100, "distance": 100}, {"prominence": 100}], ids=str)
def test_an_unshaped_pulse_riding_on_an_earlier_one_is_flagged(fieldwalk, conditions):
    x = decays(40_000, {3000: 900, 9000: 900, 9105: 700, 20_000: 500}, 150) + NOISE / 10
    found = find(fieldwalk, x, **conditions, **SMALLEST_CHUNK)
    flags = dict(zip(found["index"], found["flags"], strict=True))
    assert [flags[start] for start in [3000, 9000, 9105, 20_000]] == [0, 0, PILEUP, 0]


@pytest.mark.parametrize(
    ("dtype", "top", "trace"), [("int16", 16_383, {}), ("float64", 5000, {"clip": ["-inf", 5000]})]
)
def test_clipping_below_the_limit_of_the_type(fieldwalk, dtype, top, trace):
    x = np.minimum(decays(40_000, {3000: 0.9 * top, 9000: 1.5 * top}, 150) + NOISE, top).astype(dtype)
    assert list(find(fieldwalk, x, trace=trace, prominence=1000)["flags"]) == [0, CLIPPED]


def test_a_baseline_with_a_pulse_or_a_tail_in_it_is_flagged(fieldwalk):
    x = 1000 + NOISE.reshape(40, 1000) + decays(1000, {600: 500}, 100)
    x[7] += decays(1000, {100: 200}, 20)
    x[23] += decays(1000, {0: 150}, 400)
    found = find(fieldwalk, x.astype(np.int16), [{"kind": "baseline", "samples": 400}], method="largest")
    assert list(np.flatnonzero(found["flags"])) == [7, 23] and found["flags"][7] == BASELINE


def test_spectrum_is_numpys_histogram(fieldwalk):
    x = (100 * NOISE).astype(np.int16)
    spectrum = {"bins": 50, "range": [100, 400], "calibration": "gain * height + 2", "exclude": ["pileup"]}
    found = find(fieldwalk, x, tables={"spectrum": spectrum, "define": {"gain": 0.5}}, height=100)
    np.testing.assert_array_equal(found["energy"], 0.5 * found["height"] + 2)
    assert 0 < np.count_nonzero(found["flags"]) == found.result["flagged"]["pileup"]
    counts, edges = np.histogram(found["energy"][found["flags"] == 0], 50, (100, 400))
    np.testing.assert_array_equal(found.result.read("/spectrum/counts"), counts)
    np.testing.assert_array_equal(found.result.read("/spectrum/edges"), edges)
    plain = find(fieldwalk, x, height=100)
    np.testing.assert_array_equal(
        plain.result.read("/spectrum/counts"), np.histogram(plain["height"], 4096)[0]
    )


def test_killed_runs_resume_to_the_same_bits(fieldwalk):
    x = (500 + 30 * np.random.default_rng(5).normal(size=500_000)).astype(np.int16)
    filters = [{"kind": "baseline", "samples": 300}, {"kind": "pole_zero", "tau": 50}]
    deck = deck_for(fieldwalk, x, filters, distance=30, prominence=60, save_trace=True, **SMALLEST_CHUNK)
    assert fieldwalk.kill_and_resume(deck, kills=4)["count"] > 1000


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"filters": [{"kind": "trapezium"}]}, "trapezoid"),
        ({"filters": [{"kind": "trapezoid", "rise": 600}]}, "filters[0].rise: the filter spans 1200 samples"),
        ({"filters": [{"kind": "gaussian", "sigma": 2, "tau": 1}]}, "tau"),
        ({"filters": [{"kind": "pole_zero", "tau": 5e-5}]}, "is in samples"),
        ({"filters": [{"kind": "bandpass", "low": 1000}]}, "half of the sampling rate"),
        ({"filters": [{"kind": "bandpass", "low": 1e-9}]}, "its response lasts"),
        ({"filters": [{"kind": "formula", "formula": "2 * y"}]}, "'y'"),
        ({"trace": {"type": "int16"}}, "states its own type"),
        ({"trace": {"record_samples": 100}}, "needs the samples' `type`"),
        ({"method": "steps"}, "peaks.height: is needed"),
        ({"height": [5, 1]}, "min is above its max"),
        ({"tables": {"spectrum": {"exclude": ["pile-up"]}}}, "pileup"),
        ({"tables": {"spectrum": {"calibration": "2 * width"}}}, "'width'"),
    ],
)
def test_bad_decks_name_the_place_and_the_cause(fieldwalk, keys, message):
    assert message in fieldwalk.error(deck_for(fieldwalk, NOISE[:1000], **keys))


def test_uneven_times_are_refused(fieldwalk):
    fieldwalk.write("a.csv", "t,y\n0,1\n1,2\n2,1\n9,3\n10,1\n")
    deck = deck_for(fieldwalk, trace={"file": "a.csv", "column": "y", "time_column": "t"})
    assert "not evenly spaced" in fieldwalk.error(deck)


def test_example_of_steps(fieldwalk):
    found = Found(fieldwalk.run(fieldwalk.example("step_trigger")))
    assert 900 < len(found["height"]) < 1100
    assert np.all(np.abs(found["height"][:, None] - [200, 450]).min(axis=1) < 15)


def test_example_of_square_pulses(fieldwalk):
    found = Found(fieldwalk.run(fieldwalk.example("square_pulses")))
    assert 1800 < len(found["height"]) < 2100 and np.median(found["height"]) == pytest.approx(60, abs=3)


def test_examples_find_pulses_and_fit_their_line(fieldwalk):
    fieldwalk("run", fieldwalk.example("pulse_heights"))
    line = fieldwalk.run(fieldwalk.folder / "line_fit.toml")["parameters"]
    # The generator's line is at 1332, 4 wide; its 8-sample rise loses 0.2% to the decay, and the highest of a
    # noisy flat top is about one count high.
    assert line["centre"]["mean"] == pytest.approx(1332, abs=2) and line["centre"]["sd"] < 0.3
    assert line["sigma"]["mean"] == pytest.approx(
        np.hypot(4, 12 * np.sqrt(2 / 100)), abs=4 * line["sigma"]["sd"]
    )


def test_a_timestamp_out_of_order_is_no_wrap(fieldwalk):
    ticks = np.array([100, 200, 199, 300, 2**32 - 5, 2**32 + 3, 2**32 - 1, 2**32 + 9])
    np.savez(fieldwalk.folder / "a.npz", x=NOISE.reshape(8, -1), t=ticks.astype(np.uint32))
    trace = {"file": "a.npz", "dataset": "x", "timestamp": {"dataset": "t"}}
    result = find(fieldwalk, trace=trace, method="largest").result
    np.testing.assert_array_equal(result.read("/records/timestamp"), ticks)


@pytest.mark.parametrize(("period", "lost"), [(1, 30), (1.234567e-9, 2)])
def test_a_dropout_in_a_long_column_of_times_is_refused(fieldwalk, period, lost):
    ticks = np.arange(2_000_000)
    ticks[1_000_000:] += lost
    np.savez(fieldwalk.folder / "a.npz", x=np.zeros(len(ticks), np.int8), t=period * ticks)
    deck = deck_for(fieldwalk, trace={"file": "a.npz", "dataset": "x", "time_column": "t"})
    assert "not evenly spaced: sample 1000000 " in fieldwalk.error(deck)


@pytest.mark.parametrize("period", [3.3e-6, 4e-6, 7.1e-6, 1.05e-5])
def test_times_printed_with_six_digits_are_even(fieldwalk, period):
    times = [float(f"{time:g}") for time in period * np.arange(400_000)]
    x = np.zeros(len(times), np.int8)
    x[390_000] = 1
    np.savez(fieldwalk.folder / "a.npz", x=x, t=times)
    found = find(fieldwalk, trace={"file": "a.npz", "dataset": "x", "time_column": "t"})
    assert found["time"] == pytest.approx([390_000 * period], rel=1e-5)


@pytest.mark.parametrize("tau", [50, 200])
def test_pile_up_is_flagged_when_pulses_decay_within_the_filter(fieldwalk, tau):
    pairs = [{800: 2000, 800 + gap: second} for gap in [30, 60] for second in [500, 2000]]
    singles = [{800 + shift: height} for shift in range(8) for height in [150, 2000]]
    x = 1000 + NOISE.reshape(20, 2000) + [decays(2000, pulses, tau) for pulses in pairs + singles]
    filters = [{"kind": "baseline", "samples": 300}, {"kind": "pole_zero", "tau": tau}]
    filters.append({"kind": "trapezoid", "rise": 100, "flat": 30})
    found = find(fieldwalk, x.astype(np.int16), filters, height=100, prominence=50)
    assert list(found["flags"]) == [PILEUP] * 4 + [0] * 16


def test_pulses_at_the_ends_of_a_record_are_flagged_and_can_be_excluded(fieldwalk):
    x = NOISE[:10_000].reshape(5, 2000) + [decays(2000, {t: 2000}, 1000) for t in [60, 300, 1700, 1900, 1980]]
    tables = {"spectrum": {"exclude": ["edge"]}}
    found = find(fieldwalk, x.astype(np.int16), SHAPER, tables=tables, method="largest")
    assert list(found["flags"] & EDGE) == [EDGE, 0, 0, EDGE, EDGE]
    assert found.result["flagged"]["edge"] == 3 and found.result["in_spectrum"] == 2
