"""[data] in each of its forms."""

import json

import h5py
import numpy as np
import pytest

TABLE = "t,CH1 (V),tel,note\n-1,,hires,a\n1,10,harps,b\n2,20,hires,c\n"


def deck(data, show, more=""):
    return f'solver = "toy"\n[data]\n{data}\n[show]\nx = "{show}"\n{more}'


def shown(toy, data, show, more=""):
    return toy.run(deck(data, show, more))["show"]["x"]


def test_inline(toy):
    data = 'n = 3\nv = [1, 2.5, "2 * n"]\nM = [[1, 0, 0], [0, 1, 1]]\nw = "v^2"\nflags = [true, false]'
    assert shown(toy, data, "M @ w + n + flags") == [5, 45.25]


def test_columns_levels_and_where(toy):
    toy.write("scope.csv", TABLE)
    data = """
        file = "scope.csv"
        where = "t > start"
        volts = { file = "scope.csv", column = "CH1 (V)" }
        second = { column = 1 }
        tel = { column = "tel", levels = ["hires", "harps"] }
    """
    result = toy.run(deck(data, "volts + second + 100 * tel + t", "[define]\nstart = 0"))
    assert result["show"]["x"] == [121, 42]
    assert result["warnings"] == []
    assert shown(toy, data.replace("t > start", "tel == 1"), "volts") == [10]


def test_where_leaves_scalars_and_other_files_alone(toy):
    toy.write(
        "data.json", json.dumps({"N": 3, "y": [1, 2, 3], "X": [[1, 2], [3, 4], [5, 6]], "pair": [1, 1]})
    )
    np.save(toy.folder / "other.npy", [7, 8, 9])
    data = 'file = "data.json"\nwhere = "y != 2"\nother = { file = "other.npy" }'
    assert shown(toy, data, "X @ pair + y + N + sum(other)") == [31, 41]


def test_npz_hdf5_and_an_earlier_result(toy):
    np.savez(toy.folder / "arrays.npz", a=[1, 2], b=np.float32([3, 4]))
    earlier = toy.run('solver = "toy"')
    data = f'file = "arrays.npz"\nlp = {{ file = "{earlier.path.name}", dataset = "/mcmc/accepted" }}'
    assert shown(toy, data, "a * b + sum(lp)") == [6, 11]


def test_paths_are_relative_to_the_deck(toy):
    (toy.folder / "mes données").mkdir()
    toy.write("mes données/é t.csv", "y\n4\n")
    assert toy.run(toy.write("mes données/deck.toml", deck('file = "é t.csv"', "y")))["show"]["x"] == [4]


def test_what_is_not_used_is_not_loaded(toy):
    with h5py.File(toy.folder / "huge.h5", "w") as file:
        file.create_dataset("image", (10**5, 10**5, 10**3), "u1", chunks=(10, 10, 10))
        file["scale"] = 2.0
    assert shown(toy, 'file = "huge.h5"\nphase = { file = "huge.h5", dataset = "image" }', "scale") == [2]


@pytest.mark.parametrize("more", ["[define]\nt = 5", '[parameters]\nt = "1"', "t = 5"])
def test_a_declared_name_hides_a_column_with_a_warning(toy, more):
    toy.write("scope.csv", TABLE)
    result = toy.run(f'solver = "toy"\n[data]\nfile = "scope.csv"\n{more}')
    (warning,) = result["warnings"]
    assert "hides the column 't' of scope.csv" in warning
    assert warning in result.stdout
    if "5" in more:
        assert toy.run(toy.folder / "deck.toml", set={"show.x": "t"})["show"]["x"] == [5]


@pytest.mark.parametrize(
    ("data", "more", "message"),
    [
        ("y = 1", "[define]\ny = 2", "'y' is already declared"),
        ("y = 1", '[parameters]\ny = "2"', "deck.toml:7:1: 'y' is already declared, as data.y"),
        ("y = [[1, 2], [3]]", "", "deck.toml:3:14: data.y[1]: has the shape [1], but the first has [2]"),
        ('y = ["a", "b"]', "", "deck.toml:3:7"),
        ('y = "y + 1"', "", "itself"),
        ('y = ["y"]', "", "itself"),
        ('y = "scope.csv"', "", 'y = { file = "scope.csv" }'),
        ('file = "nope.csv"', "", "deck.toml:3:8: data.file: there is no file"),
        ('y = 1\nwhere = "y > 0"', "", "data.where: needs data.file"),
        ('file = "scope.csv"\nwhere = "t > 9"\ny = 1', "", "data.where: keeps none of the 3 rows"),
        ('file = "scope.csv"\nwhere = "1"\ny = 1', "", "data.where: must give one value for each row"),
        (
            'file = "scope.csv"\nwhere = "y > 0"\ny = [1, 0]',
            "",
            "data.where: must give one value for each row",
        ),
        ('y = { file = "scope.csv", colunm = 1 }', "", "did you mean 'column'?"),
        ('y = { file = "scope.csv", column = "tle" }', "", "did you mean 'tel'?"),
        ('y = { file = "scope.csv", column = 0, dataset = "t" }', "", "not both"),
        ('y = { file = "scope.csv", column = 1 }', "", "scope.csv:2"),
        ('y = { file = "scope.csv", column = "note" }', "", "scope.csv:2"),
        ("y = { column = 1 }", "", "data.y.file: this key is required"),
    ],
)
def test_bad_data(toy, data, more, message):
    toy.write("scope.csv", TABLE)
    assert message in toy.error(deck(data, "y", more))
