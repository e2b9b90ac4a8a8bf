"""Random problems against a sparse direct solve of the same finite volumes."""

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from poisson_decks import data, deck

FACES = [f"{axis}_{side}" for axis in "xyz" for side in ("lower", "upper")]


def solve_directly(k, c, f, held, spacing, faces):
    """k has one array per axis; `held` is NaN where free; a face is "periodic" or (kind, value, transfer)."""
    index = np.arange(f.size).reshape(f.shape)
    rho = [
        np.where(np.isnan(held), np.divide(1, a, out=np.full(f.shape, np.inf), where=a > 0), 0).ravel()
        for a in k
    ]
    free = np.isnan(held).ravel() & np.isfinite(rho).any(axis=0)
    matrix, b = scipy.sparse.diags(c.ravel()).tolil(), f.ravel().copy()
    for axis, h in enumerate(spacing):
        along = np.moveaxis(index, f.ndim - 1 - axis, 0)
        periodic = faces[2 * axis] == "periodic"
        pairs = (along, np.roll(along, -1, 0)) if periodic else (along[:-1], along[1:])
        for i, j in zip(*map(np.ravel, pairs), strict=True):
            if free[i] or free[j]:
                w = 2 / (h * h * (rho[axis][i] + rho[axis][j]))
                for row, column, sign in ((i, i, 1), (j, j, 1), (i, j, -1), (j, i, -1)):
                    matrix[row, column] += sign * w
        for side in () if periodic else (0, 1):
            kind, value, transfer = faces[2 * axis + side]
            for i in filter(free.__getitem__, np.ravel(along[-side])):
                w = (
                    0
                    if kind == "flux"
                    else 1 / (h * (rho[axis][i] * h / 2 + (kind == "transfer") / transfer))
                )
                matrix[i, i] += w
                b[i] += value / h if kind == "flux" else w * value
    u = np.nan_to_num(held).ravel()
    matrix = matrix.tocsr()
    u[free] = scipy.sparse.linalg.spsolve(matrix[free][:, free], (b - matrix @ u)[free])
    return u.reshape(f.shape), free.reshape(f.shape)


def random_faces(random, dimensions):
    faces, lines = [], []
    for axis in range(dimensions):
        if random.random() < 0.3:
            faces += ["periodic"] * 2
            lines.append(f'{"xyz"[axis]} = "periodic"')
            continue
        for name in FACES[2 * axis : 2 * axis + 2]:
            kind, value, transfer = (
                random.choice(["value", "flux", "transfer"]),
                random.normal(),
                random.random(),
            )
            faces.append((kind, value, transfer))
            keys = f"transfer = {transfer}, ambient = {value}" if kind == "transfer" else f"{kind} = {value}"
            lines.append(f"{name} = {{ {keys} }}")
    return faces, "\n".join(lines)


@pytest.mark.parametrize("seed", range(30))
def test_random_problem(fieldwalk, seed):
    random = np.random.default_rng(seed)
    dimensions, is_uniform = 1 + seed % 3, seed % 2 == 0
    cells = [int(n) for n in random.choice([1, 2, 3, 5, 8, 9, 13, 16, 17], dimensions)]
    shape, spacing = cells[::-1], [float(h) for h in 10 ** random.uniform(-1, 0.5, dimensions)]
    faces, boundary = random_faces(random, dimensions)
    f, held = random.normal(size=shape), np.full(shape, np.nan)
    if is_uniform:
        numbers = [float(k) for k in 10 ** random.uniform(-1, 1, dimensions)]
        k, c = [np.full(shape, number) for number in numbers], np.full(shape, 0.01)
        model, rest = f'conductivity = {numbers}\nabsorption = 0.01\nsource = "f"', data(fieldwalk, f=f)
    else:
        k = [10 ** random.uniform(-2, 2, shape) * (random.random(shape) > 0.2) for _ in range(dimensions)]
        k[0].flat[0] = 1
        c = random.uniform(0.001, 0.01, shape)
        held[(random.random(shape) < 0.03) & (np.arange(f.size).reshape(shape) > 0)] = 0.7
        names = [f"k{axis}" for axis in range(dimensions)]
        model = f'conductivity = {names}\nabsorption = "c"\nsource = "f"'
        rest = data(
            fieldwalk, f=f, c=c, held=np.isfinite(held).astype("uint8"), **dict(zip(names, k, strict=True))
        )
        rest += '[regions.pins]\nwhere = "held"\nvalue = 0.7' if np.isfinite(held).any() else ""
    result = fieldwalk.run(deck(cells, boundary, model, rest, grid=f"spacing = {spacing}"))
    expected, free = solve_directly(k, c, f, held, spacing, faces)
    assert result.read("/fields/u") == pytest.approx(expected, abs=1e-7 * np.abs(expected).max())
    terms = [*result["fluxes"].values(), *(np.prod(spacing) * (f - c * expected)[free])]
    assert abs(sum(terms)) <= 1e-6 * np.abs(terms).sum() + 1e-12
