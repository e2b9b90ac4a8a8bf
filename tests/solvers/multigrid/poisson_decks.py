"""Decks and media that several of the Poisson tests use."""

import numpy as np


def deck(cells=None, boundary="all = { value = 0 }", model="", rest="", grid="upper = 1"):
    size = "" if cells is None else f"cells = {list(cells)}"
    tables = f"[grid]\n{size}\n{grid}\n[boundary]\n{boundary}\n[model]\n{model}\n{rest}\n"
    return 'solver = "multigrid"\nseed = 1\n' + tables


def data(fieldwalk, **arrays):
    """Saves arrays beside the deck, and returns the table that names them."""
    for name, values in arrays.items():
        np.save(fieldwalk.folder / f"{name}.npy", values)
    return "[data]\n" + "".join(f'{name} = {{ file = "{name}.npy" }}\n' for name in arrays)


def balls(cells, count, radius, seed=0):
    """True inside overlapping balls at random places in the unit box; indexed [z, y, x]."""
    axes = np.meshgrid(*[(np.arange(n) + 0.5) / n for n in cells[::-1]], indexing="ij", sparse=True)
    inside = np.zeros(cells[::-1], bool)
    for centre in np.random.default_rng(seed).random((count, len(cells))):
        inside |= sum((axis - at) ** 2 for axis, at in zip(axes, centre, strict=True)) < radius**2
    return inside


def orders(errors):
    """The orders of accuracy between grids that double."""
    errors = np.abs(errors)
    return np.log2(errors[:-1] / errors[1:])
