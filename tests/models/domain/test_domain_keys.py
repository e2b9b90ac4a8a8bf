"""The [grid], [boundary] and [probes] tables."""

import pytest

DECK = """
    solver = "multigrid"
    [grid]
    cells = [4, 2]
    [boundary]
    all = { value = 0 }
"""


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"grid.cells": [4, 0]}, ["grid.cells"]),
        ({"grid.cells": [2, 2, 2, 2]}, ["grid.cells", "three"]),
        ({"grid.cells": [100000, 100000]}, ["grid.cells", "limit"]),
        ({"grid": "{}"}, ["grid.cells", "required"]),
        ({"grid": "{}", "data.a": [1, 2], "data.b": [1, 2, 3]}, ["grid.cells", "differ in shape"]),
        ({"grid.upper": [1, 1, 1]}, ["grid.upper", "2 axes"]),
        ({"grid.upper": [1, -1]}, ["grid.upper", "above lower along y"]),
        ({"grid.upper": 1, "grid.spacing": 1}, ["either upper or spacing"]),
        ({"boundary": "{ x = { value = 0 } }"}, ["boundary.y_lower", "no condition"]),
        ({"boundary.z": "periodic"}, ["'z'"]),
        ({"boundary.x_lower": "periodic"}, ["boundary.x_lower", "whole axis"]),
        ({"boundary.x": "periodic", "boundary.x_lower": "{ value = 1 }"}, ["boundary.x_lower", "opposite"]),
        ({"boundary.x": "{ value = 1, flux = 0 }"}, ["boundary.x", "exactly one"]),
        ({"boundary.x": "{ transfer = 1 }"}, ["boundary.x", "ambient"]),
        ({"boundary.x": 0}, ["boundary.x", "{ value = ... }"]),
        ({"probes.p": [1]}, ["probes.p", "2 axes"]),
        ({"probes.p": [1, 2.5]}, ["probes.p", "x = 1, y = 2.5", "outside"]),
        ({"probes.p": '{ at = [1, 1], of = "v" }'}, ["probes.p.of"]),
    ],
)
def test_faults_are_named(fieldwalk, change, words):
    message = fieldwalk.error(DECK, set=change)
    assert all(word in message for word in words), message


def test_face_overrides_axis_which_overrides_all(fieldwalk):
    change = {
        "boundary.all": "{ flux = 0 }",
        "boundary.x": "{ value = 4 }",
        "boundary.x_lower": "{ value = 0 }",
    }
    u = fieldwalk.run(DECK, set=change).read("/fields/u")
    assert u.ravel() == pytest.approx([0.5, 1.5, 2.5, 3.5] * 2)
