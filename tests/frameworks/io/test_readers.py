"""The readers against files that NumPy, h5py, tifffile, SciPy and people write."""

import json
import os
import struct
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from scipy.io import wavfile

ROOT = Path(__file__).parents[3]
PROGRAM = Path(os.environ.get("FIELDWALK", ROOT / "build/fieldwalk")).with_name("print_data")
TYPES = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]


def launch(*arguments):
    return subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True, timeout=60)


def read(*arguments):
    """Each array by name, or the message for one that cannot be read."""
    done = launch(*arguments)
    assert done.returncode == 0, done.stderr
    arrays = {}
    for line in done.stdout.splitlines():
        name, *rest = line.split("\t")
        if len(rest) == 1:
            arrays[name] = rest[0]
        else:
            arrays[name] = np.array(rest[2].split(), float).astype(rest[0]).reshape(json.loads(rest[1]))
    return arrays


def refusal(*arguments):
    done = launch(*arguments)
    assert done.returncode == 2, done.stdout
    assert Path(arguments[0]).name in done.stderr
    return done.stderr


def assert_same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


def sample(shape, dtype):
    return np.random.default_rng(1).uniform(0 if dtype[0] == "u" else -100, 100, shape).astype(dtype)


@pytest.fixture
def write(tmp_path):
    def write(content, name="données 1.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


ROWS = "0.5,-1500\n1.25,2\n3,0.04\n"
TABLES = {
    "clean": "t,y\n" + ROWS,
    "semicolons": "t;y\n0.5;-1500\n1.25;2\n3;0.04",
    "decimal commas": "t;y\n0,5;-1500\n1,250;2\n3;4,0E-2\n",
    "quoted decimal commas": 't,y\n"0,5",-1500\n"1,25",2\n3,"0,04"\n',
    "tabs and decimal commas": "t\ty\n0,5\t-1500\n1,25\t2\n3\t0,04\n",
    "spaces": "  t    y\n 0.5  -1500\n1.25 \t 2\n   3  0.04  # remark\n",
    "spaces and decimal commas": "t y\n0,5 -1500\n1,25 2\n3 0,04\n",
    "padding": "t , y\n0.5 , -1500\n1.25, +2\n3 ,.04\n",
    "mark and CRLF": "\ufefft,y\r\n" + ROWS.replace("\n", "\r\n"),
    "CR": "t,y\r" + ROWS.replace("\n", "\r"),
    "quotes": '"t","y"\n"0.5","-1500"\n"1.25","2"\n"3","0.04"\n',
    "comments": "# made on 3 May, 2024\nt,y\n0.5,-1500\n# it's \"odd\n1.25,2\n% 7,7\n3,0.04\n",
    "commented header": "# my data\n# t y\n" + ROWS.replace(",", " "),
    "titles": "Decay of sample 7,\nOperator,Kim\n,\nt,y\n" + ROWS + ",\nEnd of data\n",
    "units": "t,y\ns,mV\n" + ROWS,
    "no units": "t,y\n-,-\n" + ROWS,
    "title and units": "Run 4\nt,y\n(ms),[furlong]\n" + ROWS,
    "trailing separators": "t,y,\n" + ROWS.replace("\n", ",\n"),
    "blank lines": "\n\nt,y\n\n" + ROWS.replace("\n", "\n \n"),
    "text columns": 'site,t,note,y\nLe Mans 1,0.5,"a, ""b""\nc",-1500\nRome,1.25,,2\nOslo 2,3,5" disk,0.04\n',
    "text with spaces between tabs": "site\tt\ty\nsite 1\t0.5\t-1500\nsite 2\t1.25\t2\nsite 3\t3\t0.04\n",
    "index column": ",t,y\n0,0.5,-1500\n1,1.25,2\n2,3,0.04\n",
    "Fortran exponents": "t y\n5.0D-01 -1.5d+03\n1.25E0 0.2+001\n3. 4D-2\n",
    "joined files": "t,y\n0.5,-1500\nt,y\n1.25,2\n3,0.04\n",
}
SCOPES = {
    "Tektronix MSO": (
        "Model,MSO54\nSample Interval,4e-10\nRecord Length,3\n,\nLabel,\nTIME,CH1\n" + ROWS,
        "TIME",
        "CH1",
    ),
    "Tektronix TDS": (
        "Record Length,3.0e+00,,0.5,-1500,\nSource,CH1,,1.25,2,\n,,,3,0.04,\n",
        "column3",
        "column4",
    ),
    "Keysight": ("x-axis,1\nsecond,Volt\n" + ROWS, "x-axis", "1"),
    "Rigol": ("X,CH1,Start,Increment,\nSequence,Volt,-6e-3,1e-5\n" + ROWS.replace("\n", ",\n"), "X", "CH1"),
    "LeCroy": (
        "LECROYWR,1234,Waveform\nSegments,1,SegmentSize,3\nSegment,TrigTime,TimeSinceSegment1\n"
        "#1,01-Jan-2024 10:00:00,0\nTime,Ampl\n" + ROWS,
        "Time",
        "Ampl",
    ),
    "PicoScope": ("Time,Channel A\n(ms),(V)\n\n" + ROWS, "Time", "Channel A"),
    "no header": (ROWS, "column0", "column1"),
    "spaced names": ("Time (s)  CH1 (V)\n" + ROWS.replace(",", "  "), "Time (s)", "CH1 (V)"),
}
LAYOUTS = {name: (text, "t", "y") for name, text in TABLES.items()} | SCOPES


@pytest.mark.parametrize("layout", LAYOUTS)
def test_tables_as_saved_give_the_clean_numbers(write, layout):
    text, first, second = LAYOUTS[layout]
    columns = read(write(text))
    assert list(columns[first]) == [0.5, 1.25, 3]
    assert list(columns[second]) == [-1500, 2, 0.04]


@pytest.mark.parametrize("text", ["U (V)\n1.5\n2\n-3.25\n", "Run 5\nU (V)\n1,5\n2\n-3,25\n"])
def test_one_column(write, text):
    assert list(read(write(text))["U (V)"]) == [1.5, 2, -3.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t,y\n1,2\n2,\n3,4\n", "row 3, column 'y': the value is missing"),
        ("t,y\n1,\n2,3\n3,4\n", "row 2, column 'y': the value is missing"),
        ("t,y\n1,oops\n2,3\n3,4\n", "row 2, column 'y': 'oops' is not a number"),
        ("t,y\nx,oops\n1,2\n2,3\n", "there is no 'y'"),
        ("t,y\n1,2\n2,3\n3\n", "row 4, column 'y': the value is missing"),
        ("t,y\n1,2\n2,NaN\n3,4\n", "row 3, column 'y': the value is missing"),
        ('y\n1\n""\n3\n', "row 3, column 'y': the value is missing"),
        ("t y z\n1 2 3\n2 3\n3 4 5\n", "3: the row has 2 cells"),
        ("t y z\n2 3\n1 2 3\n3 4 5\n", "2: the row has 2 cells"),
        ("t,y\n1,2.5\n2,1,234.5\n3,4.5\n", "3: the row has 3 cells"),
        ("t,y\n1,2,5\n2,3,5\n", "header above it has 2"),
        ('t,y\n1,"1,234"\n2,999\n', "decimals or thousands"),
        ("t;y\n0,5;1.234\n1,5;999\n", "decimals or thousands"),
        ('t,y\n1,2\n2,"3\n3,4\n', "3: a quote is opened and never closed"),
        ("y,y\n1,2\n", "2 columns are named 'y'"),
        ("t,Y\n1,2\n", "did you mean 'Y'"),
        ("t,y\n", "no rows of data"),
        ("", "empty"),
        ("t,y\n1,2\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_faulty_tables_name_the_cause(write, text, message):
    assert message in refusal(write(text), "y")


def test_levels_and_kept_rows(write):
    table = write("tel,y\nharps,1\nhires,\nharps,3\n")
    assert list(read(table, "tel", "levels", "hires", "harps")["tel"]) == [1, 0, 1]
    assert "row 3, column 'tel': 'hires' is not among" in refusal(table, "tel", "levels", "harps")
    assert list(read(table, "y", "rows", 0, 2)["y"]) == [1, 3]


def test_a_table_of_several_blocks(write):
    values = np.arange(250_000)
    table = write("y,note\r\n" + "".join(f'{value},"two\r\nlines, long"\r\n' for value in values))
    assert_same(read(table, "y")["y"], values.astype(float))


@pytest.mark.parametrize("name", ["Misra1a", "Gauss3"])
def test_nist_files_as_published(shared_data, name):
    path = shared_data(f"nist-strd/{name}.dat")
    columns = read(path)
    assert_same(np.stack([columns["y"], columns["x"]], axis=1), np.loadtxt(path, skiprows=60))


def test_json(write):
    content = {"N": 2, "X": [[1, 2.5], [3, 4]], "run": {"ok": [True, False]}, "gap": [1, None]}
    content |= {"ragged": [[1], [2, 3]], "site": ["b", "a"]}
    path = write("\ufeff" + json.dumps(content), "a.json")
    found = read(path)
    assert found["N"].shape == () and found["X"].tolist() == content["X"] and list(found["run/ok"]) == [1, 0]
    assert "'gap'[1] is missing" in found["gap"] and "'ragged'[1] is not a list of 1" in found["ragged"]
    assert list(read(path, "site", "levels", "a", "b")["site"]) == [1, 0]
    records = read(write('[{"t": 1, "y": 2}, {"t": 3}]', "b.json"))
    assert list(records["t"]) == [1, 3] and "'y'[1] is missing" in records["y"]
    assert "appears twice" in refusal(write('{"a": 1, "a": 2}', "c.json"))
    assert "line 2" in refusal(write('{"a":\n [1,,2]}', "d.json"))
    assert "nested" in refusal(write("[" * 100_000, "e.json"))


@pytest.mark.parametrize("dtype", TYPES)
def test_npy_and_npz_in_every_order(tmp_path, dtype):
    arrays = {
        f"{order}{swap}{len(shape)}": np.asarray(
            sample(shape, dtype), np.dtype(dtype).newbyteorder(swap), order
        )
        for order in "CF"
        for swap in "<>"
        for shape in [(), (37,), (5, 41), (3, 4, 5)]
    }
    np.savez(tmp_path / "plain.npz", **arrays)
    np.savez_compressed(tmp_path / "packed.npz", **arrays)
    plain, packed = read(tmp_path / "plain.npz"), read(tmp_path / "packed.npz")
    for name, array in arrays.items():
        assert_same(plain[name], array.astype(dtype))
        assert_same(packed[name], array.astype(dtype))
    for name in ["C<1", "F>2", "F<3"]:
        np.save(tmp_path / "a.npy", arrays[name])
        assert_same(read(tmp_path / "a.npy")["a"], arrays[name].astype(dtype))


def test_numpy_text_rows_and_damage(tmp_path, write):
    np.savez(tmp_path / "a.npz", site=["é", "ab"], z=[1j], X=np.arange(8.0).reshape(4, 2))
    assert list(read(tmp_path / "a.npz", "site", "levels", "ab", "é")["site"]) == [1, 0]
    assert read(tmp_path / "a.npz", "X", "rows", 0, 2, 3)["X"].tolist() == [[0, 1], [4, 5], [6, 7]]
    assert "'<c16' is not supported" in refusal(tmp_path / "a.npz", "z")
    flipped = (tmp_path / "a.npz").read_bytes().replace(struct.pack("d", 7), struct.pack("d", 9))
    assert "damaged" in refusal(write(flipped, "b.npz"), "X", "rows", 0, 1, 2, 3)
    np.save(tmp_path / "a.npy", np.arange(100))
    assert "cut off" in refusal(write((tmp_path / "a.npy").read_bytes()[:-1], "b.npy"))


def test_hdf5(tmp_path):
    arrays = {dtype: sample((3, 7, 5), dtype) for dtype in TYPES}
    with h5py.File(tmp_path / "a.h5", "w", userblock_size=512) as file:
        for dtype, array in arrays.items():
            file[f"plain/{dtype}"] = array
            file[f"swapped/{dtype}"] = array.astype(array.dtype.newbyteorder(">"))
            file.create_dataset(
                f"packed/{dtype}", data=array, chunks=(2, 2, 2), compression="gzip", shuffle=True
            )
        file["scalar"], file["site"], file["fixed"] = 2.5, ["b", "a"], np.array([b"b", b"a"])
        file.create_dataset("unwritten", (3,), "f8", fillvalue=7)
        file.create_dataset("lzf", data=np.zeros(1000), compression="lzf")
    found = read(tmp_path / "a.h5")
    for dtype, array in arrays.items():
        for group in ["plain", "swapped", "packed"]:
            assert_same(found[f"{group}/{dtype}"], array)
    assert found["scalar"] == 2.5 and list(found["unwritten"]) == [7, 7, 7] and "filter 'lzf'" in found["lzf"]
    for name in ["/site", "fixed"]:
        assert list(read(tmp_path / "a.h5", name, "levels", "a", "b")[name]) == [1, 0]


@pytest.mark.parametrize("options", [{}, {"compression": "gzip"}, {"compression": "gzip", "shuffle": True}])
def test_hdf5_chunks_of_any_shape_written_or_not(tmp_path, options):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for shape, chunks in [((100,), (7,)), ((11, 23), (4, 5)), ((11, 23), (1, 23)), ((3, 50), (1, 8))]:
            file.create_dataset(f"{chunks}", data=sample(shape, "int16"), chunks=chunks, **options)
        file.create_dataset("part", (40,), "f8", chunks=(8,), fillvalue=7, **options)[10:20] = 1
        expected = {name: dataset[()] for name, dataset in file.items()}
    found = read(tmp_path / "a.h5")
    for name, array in expected.items():
        assert_same(found[name], array)


@pytest.mark.parametrize(
    "options",
    [{}, {"rowsperstrip": 5, "compression": "zlib"}, {"tile": (16, 16), "byteorder": ">"}, {"bigtiff": True}],
)
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "uint32", "float32"])
def test_tiff_stacks(tmp_path, dtype, options):
    stack = sample((2, 19, 21), "int8") > 0 if dtype == "bool" else sample((2, 19, 21), dtype)
    tifffile.imwrite(tmp_path / "a.tif", stack, photometric="minisblack", **options)
    assert_same(read(tmp_path / "a.tif")["a"], stack.astype("uint8" if dtype == "bool" else dtype))


@pytest.mark.parametrize("bits", [2, 4, 12, 24])
def test_tiff_with_packed_samples(write, bits):
    image = np.random.default_rng(bits).integers(0, 2**bits, (3, 5))
    rows = ["".join(f"{value:0{bits}b}" for value in row) for row in image]
    pixels = b"".join(
        int(row + "0" * (-len(row) % 8), 2).to_bytes((len(row) + 7) // 8, "big") for row in rows
    )
    tags = {256: 5, 257: 3, 258: bits, 262: 1, 273: 8 + 2 + 6 * 12 + 4, 279: len(pixels)}
    entries = b"".join(struct.pack(">HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items())
    path = write(b"MM\0*" + struct.pack(">IH", 8, len(tags)) + entries + bytes(4) + pixels, "a.tiff")
    assert read(path)["a"].tolist() == image.tolist()


def test_faulty_tiffs(tmp_path, write):
    tifffile.imwrite(tmp_path / "colour.tif", sample((8, 8, 4), "uint8"), photometric="separated")
    assert "neither grey nor RGB" in refusal(tmp_path / "colour.tif")
    tifffile.imwrite(tmp_path / "a.tif", sample((5, 30, 30), "uint8"))
    assert "page" in refusal(write((tmp_path / "a.tif").read_bytes()[:3000], "cut.tif"), "cut")


@pytest.mark.parametrize("dtype", ["int16", "int32", "float32"])
def test_wav(tmp_path, dtype):
    frames = sample((20_000, 2), dtype)
    wavfile.write(tmp_path / "a.wav", 8000, frames)
    assert_same(read(tmp_path / "a.wav")["channel1"], frames[:, 1])
