"""Matrix Market files, sparse products and multi_normal_lpdf against SciPy and exact posteriors."""

import numpy as np
import pytest
from scipy import io, sparse, stats


def deck(likelihood="0", size=4, derived="", **files):
    data = "\n".join(f'{name} = {{ file = "{file}" }}' for name, file in files.items())
    return f"""
        solver = "mcmc"
        seed = 1
        [data]
        {data}
        [parameters]
        x = {{ size = {size}, prior = "normal(0, 1)" }}
        [derived]
        {derived}
        [model]
        log_likelihood = "{likelihood}"
        """


def save(fieldwalk, **arrays):
    """Writes each array to a file, and returns the files' names."""
    files = {}
    for name, array in arrays.items():
        files[name] = name + (".mtx" if sparse.issparse(array) else ".npy")
        (io.mmwrite if sparse.issparse(array) else np.save)(fieldwalk.folder / files[name], array)
    return files


def short_run(fieldwalk, text):
    """The draws of a few steps, and a function that gives a derived value's draws."""
    result = fieldwalk.run(text, set={"mcmc": "{walkers = 128, burn_in = 0, steps = 2, thin = 2}"}, status=3)
    return lambda name: result.read(f"/posterior/{name}")[0]


def correlated(size):
    distance = np.abs(np.subtract.outer(np.arange(size), np.arange(size)))
    scales = np.linspace(0.5, 2, size)
    return 0.8**distance * np.outer(scales, scales)


def test_every_kind_of_file_multiplies_as_in_scipy(fieldwalk):
    square = sparse.random_array((4, 4), density=0.6, rng=1)
    tall = sparse.random_array((9, 4), density=0.3, rng=2)
    kinds = {
        "general": (tall, {}),
        "integer": ((10 * tall).astype(int), {}),
        "pattern": (tall, {"field": "pattern"}),
        "empty": (sparse.coo_array((3, 4)), {}),
        "repeated": (sparse.coo_array(([1.0, 2.0, 4.0], ([1, 0, 1], [3, 2, 3])), shape=(2, 4)), {}),
        "symmetric": (square + square.T, {"symmetry": "symmetric"}),
        "skew": (square - square.T, {"symmetry": "skew-symmetric"}),
        "array": (tall.toarray(), {}),
        "symmetric_array": ((square + square.T).toarray(), {"symmetry": "symmetric"}),
        "skew_array": ((square - square.T).toarray(), {"symmetry": "skew-symmetric"}),
    }
    for name, (matrix, options) in kinds.items():
        io.mmwrite(fieldwalk.folder / f"{name}.mtx", matrix, **options)
    derived = "\n".join(f'by_{name} = "-x[0] * {name} / 2 @ x"' for name in kinds)
    draws = short_run(fieldwalk, deck(derived=derived, **{name: f"{name}.mtx" for name in kinds}))
    x = draws("x")
    for name in kinds:
        expected = -x[:, :1] / 2 * (io.mmread(fieldwalk.folder / f"{name}.mtx") @ x.T).T
        np.testing.assert_allclose(draws(f"by_{name}"), expected, atol=1e-13, err_msg=name)


def test_a_matrix_too_large_to_be_dense(fieldwalk):
    side = 2_000_000
    matrix = sparse.coo_array(([2.0, 3.0], ([0, side - 1], [side - 1, 5])), shape=(side, side))
    files = save(fieldwalk, A=matrix, v=np.arange(side, dtype=np.int32))
    draws = short_run(fieldwalk, deck(derived='total = "sum(A @ v)"', **files))
    assert np.all(draws("total") == 2 * (side - 1) + 15)


@pytest.mark.parametrize("n", [6, 70])
def test_multi_normal_agrees_with_scipy(fieldwalk, n):
    random = np.random.default_rng(n)
    y, t, X, C = random.normal(size=n), random.uniform(size=n), random.normal(size=(n, 4)), correlated(n)
    A = sparse.random_array((n, 4), density=0.3, rng=3)
    band = sparse.diags_array([1.0, 3.0, 1.0], offsets=[-1, 0, 1], shape=(n, n))
    cases = {
        "y, A @ x, C": lambda x: (y, A @ x, C),
        "y, x[0], C": lambda x: (y, np.full(n, x[0]), C),
        "y, 2 - X @ x^2 + t / x[1] - A @ x * x[2], C": lambda x: (
            y,
            2 - X @ x**2 + t / x[1] - A @ x * x[2],
            C,
        ),
        "y, exp(x[0] * t) + A @ x, x[1]^2 * C": lambda x: (y, np.exp(x[0] * t) + A @ x, x[1] ** 2 * C),
        "y, band @ sin(x[0] * t), 2 * band": lambda x: (y, band @ np.sin(x[0] * t), 2 * band.toarray()),
        "x, 1, C[:4, :4]": lambda x: (x, np.ones(4), C[:4, :4]),
        "y, t, C": lambda x: (y, t, C),
    }
    derived = "\n".join(f'case{k} = "multi_normal_lpdf({case})"' for k, case in enumerate(cases))
    draws = short_run(fieldwalk, deck(derived=derived, **save(fieldwalk, y=y, t=t, X=X, C=C, A=A, band=band)))
    for k, (case, arguments) in enumerate(cases.items()):
        expected = [stats.multivariate_normal.logpdf(*arguments(x)) for x in draws("x")[:8]]
        np.testing.assert_allclose(draws(f"case{k}")[:8], expected, rtol=1e-10, err_msg=case)


@pytest.mark.parametrize(
    "likelihood, rows, precision",
    [
        ("sum(normal_lpdf(y, A @ x, 1))", 1500, "double"),
        ("multi_normal_lpdf(y, A @ x, C)", 100, "double"),
        ("multi_normal_lpdf(y, (A @ x)[:], C)", 40, "single"),
    ],
)
def test_exact_gaussian_posterior(fieldwalk, likelihood, rows, precision):
    A = sparse.random_array((rows, 4), density=0.3, rng=4)
    C = correlated(rows) if "multi" in likelihood else np.eye(rows)
    y = A @ [1, -1, 0.5, 2] + np.linalg.cholesky(C) @ np.random.default_rng(5).normal(size=rows)
    result = fieldwalk.run(deck(likelihood, **save(fieldwalk, y=y, A=A, C=C)), set={"precision": precision})
    weighted = np.linalg.solve(C, A.toarray())
    covariance = np.linalg.inv(A.T @ weighted + np.eye(4))
    for k, mean in enumerate(covariance @ weighted.T @ y):
        estimate = result["parameters"][f"x[{k}]"]
        assert abs(estimate["mean"] - mean) < 5 * estimate["mcse"]
        assert estimate["sd"] == pytest.approx(np.sqrt(covariance[k, k]), rel=0.03)


BANNER = "%%MatrixMarket matrix coordinate real general\n"


@pytest.mark.parametrize(
    "text, message",
    [
        ("2 4 1\n1 1 1\n", "a.mtx:1: expected a banner"),
        (BANNER.replace("real", "complex"), "a.mtx:1: the banner has 'complex'"),
        (BANNER, "ends before the line of sizes"),
        (
            BANNER + "% remark\r\n\r\n2 4 1\r\n0 1 5\r\n",
            "a.mtx:5: the row must be a whole number from 1 to 2",
        ),
        (BANNER + "2 4 1\n1 5 5\n", "a.mtx:3: the column must be a whole number from 1 to 4"),
        (BANNER + "2 4 1\n1 1 nan\n", "a.mtx:3: 'nan' is not a finite number"),
        (BANNER + "2 4 1\n1 1 1,500\n", "a.mtx:3: '1,500' has a comma"),
        (BANNER + "2 4 1\n1 1\n", "a.mtx:3: expected a row, a column and a value"),
        (BANNER + "2 4 400000000\n1 1 1\n", "ends after 1 of its 400000000 entries"),
        (BANNER + "2 4 1\n1 1 1\n2 2 2\n", "a.mtx:4: there are more entries"),
        (BANNER + "1e12 4 0\n", "a.mtx:2: the number of rows must be"),
        (BANNER.replace("general", "symmetric") + "2 4 0\n", "must be square"),
        (
            BANNER.replace("general", "symmetric") + "4 4 2\n2 1 1\n1 2 1\n",
            "a.mtx:4: a symmetric file lists one",
        ),
        (BANNER.replace("coordinate", "array") + "90000000 90000000\n1\n", "ends after 1 of"),
    ],
)
def test_bad_files_are_refused_with_the_line(fieldwalk, text, message):
    (fieldwalk.folder / "a.mtx").write_bytes(text.encode())
    assert message in fieldwalk.error(deck("sum(A @ x)", A="a.mtx"))


@pytest.mark.parametrize("use", ["sum(exp(A) @ x)", "A[0, 0] * x[0]", "sum(A)"])
def test_a_sparse_matrix_is_not_made_dense(fieldwalk, use):
    files = save(fieldwalk, A=sparse.eye_array(4))
    assert "the sparse matrix 'A' can only multiply" in fieldwalk.error(deck(use, **files))


def test_opencl_c_is_refused_a_sparse_matrix(fieldwalk):
    fieldwalk.write("model.cl", "real log_likelihood(const Parameters* p, const Data* d) { return d->A[0]; }")
    text = deck(**save(fieldwalk, A=sparse.eye_array(4))).replace(
        'log_likelihood = "0"', 'source = "model.cl"'
    )
    assert "OpenCL C need a dense array" in fieldwalk.error(text)


@pytest.mark.parametrize(
    "covariance, form, message",
    [
        ([[1, 0.5], [0, 1]], "C", "not symmetric: [1, 0] is 0 but [0, 1] is 0.5"),
        ([[1, 2], [2, 1]], "C", "not positive definite"),
        ([[1, 0], [0, -1]], "C", "the variance [1, 1] is -1"),
        ([[1, 1], [1, 1 + 4e-16]], "C", "row 1 follows from those before it"),
        ([[1, 0], [0, np.nan]], "C", "row 1 of the covariance is NaN"),
        (np.eye(3), "C", "not [2], [] and [3, 3]"),
        (np.eye(2), "C + x[0]", "must be data"),
    ],
)
def test_bad_covariances_are_refused_with_the_cause(fieldwalk, covariance, form, message):
    files = save(fieldwalk, C=np.array(covariance))
    error = fieldwalk.error(deck(f"multi_normal_lpdf(x, 0, {form})", size=2, **files))
    assert message in error
    assert "deck.toml:" in error
