"""Reductions and scans give NumPy's bits and types, or leave the item to the interpreter."""

import warnings

import numpy as np
import pytest

import pymr
from benchmarks.exactness import fingerprint
from tests.compiler.cases import check_exact, check_native
from tests.compiler.oracle import interpret

DATA = """
import numpy as np

rng = np.random.default_rng(1)
X, Y = rng.normal(size=(2, 20_000))
F = X.astype(np.float32)
I = (X * 2.0**59).astype(np.int64)
B = (X * 50).astype(np.int8)
U = I.astype(np.uint64)
M = rng.normal(size=(40, 30))
S = rng.normal(size=(3, 3))
V = rng.normal(size=16)
P = rng.normal(size=(20, 3))
GAPS = np.where(M > 1, np.nan, M)

def size(n):
    return (1, 7, 8, 23, 128, 129, 1001, 19_999)[n]
"""


def compare(f, items):
    """Gives the number of items that ran natively. A warning counts as an outcome."""
    with warnings.catch_warnings(action="error"):
        outcomes = pymr.map(f, items, engine="native", on_error="return")
        native = pymr.last_run().native
        for item, outcome in zip(items, outcomes, strict=True):
            assert fingerprint(outcome) == fingerprint(interpret(f, (item,))), item
    return native


def test_arrays_in_memory_reduce_natively():
    check_native(
        """
        a = X[: size(n)]; a.sum(), a.mean(), a.std(), a.var(ddof=0.5), a.min(), a.argmax()
        a = F[: size(n)]; np.sum(a), np.mean(a), np.std(a), a.sum(dtype=float), np.amax(a)
        a = I[: size(n)]; a.sum(), a.mean(), a.var(), a.max(), a.argmin(), np.count_nonzero(a)
        a = B[: size(n)]; a.sum(), a.mean(), a.std(), a.min(), a.any(), a.sum(dtype=np.int8)
        a = U[: size(n)]; a.sum(), a.max(), a.argmax(), a.prod(), np.ptp(a)
        np.mean([n, 2.5, 4]), np.max((n, 3)), np.std(numbers(n + 1)), np.sum(range(n + 1))
        a = X[: n + 1]; sum(a), min(a), max(a), sum(V), any(a), all(V)
        """,
        DATA,
    )


def test_formulas_are_summed_in_numpys_order():
    check_native(
        """
        k = size(n); ((X[:k] - Y[:k]) ** 2).sum(), (X[k::-1] * n).mean(), (X[:k] > 0.1).mean()
        k = size(n); (F[:k] * 2).sum(), (I[:k] + 1).mean(), (X[:k] > 0).any(), abs(X[:k]).max()
        (M * n).sum(axis=1), (M + n).sum(), (M.T * n).sum(), (P * n).mean(axis=0)
        """,
        DATA,
    )


def test_small_arrays_reduce_in_registers():
    check_native(
        """
        a = V * n + 1; a.sum(), a.std(ddof=1), a.max(), a.argmin(), a.prod(), a.cumsum()
        a = S + n; a.sum(), a.mean(axis=0), a.min(-1, keepdims=True), a.argmax(), np.trace(a)
        (M[n : n + 3, 2:5] * S).sum(), S.T.sum(), np.array([n, 3, 3]).argmax()
        a = M[32 + n : 35 + n, n : n + 3]; a.sum(), a.std(), a.max(), (a > 0).sum()
        """,
        DATA,
    )


def test_axes():
    check_native(
        """
        a = M[n:]; a.max(axis=0), a.min(axis=1), a.argmax(axis=0), a.std(axis=-1, keepdims=True)
        a = M[n:] > 0; a.sum(axis=0), a.all(axis=1), np.count_nonzero(a, axis=1), a.argmax()
        """,
        DATA,
    )


def test_scans():
    check_native(
        """
        X[: size(n)].cumsum(), np.cumprod(B[:n]), np.diff(X[:n]), np.diff(B[:50], 2)
        np.cumsum(M[n:], axis=0), P.cumsum(), np.diff(P, axis=0), np.cumsum(-np.zeros(n))
        np.maximum.accumulate(X[: size(n)]), np.add.reduce(P), np.minimum.reduce([n, 4])
        """,
        DATA,
    )


def test_nans_are_passed_over():
    check_native(
        """
        a = GAPS[n]; np.nansum(a), np.nanmean(a), np.nanstd(a, ddof=1), np.nanargmin(a)
        np.nanmax(GAPS, axis=0), np.nanmean(GAPS[n:], axis=1), np.nanmin(B[: n + 1])
        """,
        DATA,
    )


def test_summaries():
    check_native(
        """
        np.average(M[n], weights=B[:30]), np.average(P, 1, S[0]), np.trapezoid(M[n], M[0])
        np.array_equal(X[:n], X[:3]), np.allclose(V, V + n * 1e-8), np.isclose(n, 3)
        np.bincount(numbers(n + 1), minlength=5), np.histogram(X[: size(n)], 7)
        np.histogram(B[:99], [-50, 0, n + 1, 50], density=True), np.histogram(M, 4, (-1, n))
        """,
        DATA,
    )


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
def test_sums_follow_the_layout(dtype):
    numbers = (np.random.default_rng(2).normal(size=60_000) * 2.0**55).astype(dtype)
    array = None

    def f(_):
        return array.mean(), array.var(), array.mean(axis=0), array.var(axis=1), array.argmax()

    for shape in (200, 300), (20, 3000), (6, 10_000):
        whole = numbers.reshape(shape)
        for array in whole.T, whole[::-1, ::2], whole[:, :-1].T, whole[:, ::-1]:  # noqa: B007
            assert compare(f, [0]) == 1


def test_what_would_warn_or_raise_is_interpreted():
    huge, nan, inf = 1.5e308, np.nan, np.inf
    silent = [[1, 2], [nan, 1], [-inf, 1], [nan, -inf]]
    loud = [[huge, huge], [inf, -inf], [0.0, -0.0], [-0.0, 0.0], [-0.0, -0.0], [inf, 1]]
    rows = np.array([pair * 20 for pair in silent + loud], float)

    def f(item):
        row, case = rows[item // 8], item % 8
        if case < 4:
            return (row * 1).sum() if case == 0 else row.sum() if case == 1 else row.max()
        few = np.array([row[0], row[1]])
        return few.sum() if case == 4 else few.min() if case == 5 else row.argmin()

    assert compare(f, range(8 * len(silent))) == 8 * len(silent)
    compare(f, range(8 * len(rows)))


def test_empty_arrays():
    numbers = np.arange(20.0)

    def f(item):
        a, case = numbers[: item // 6], item % 6
        if case < 3:
            return a.mean() if case == 0 else a.max() if case == 1 else a.var(ddof=1)
        return a.argmin() if case == 3 else np.nanmax(a) if case == 4 else (a.sum(), (a > 0).all())

    assert compare(f, range(18)) == 12


def test_other_arguments_are_left_to_numpy():
    check_exact(
        """
        M.sum(where=M > 0)
        M.max(initial=n)
        M.sum(axis=n)
        M.sum(axis=(0, 0))
        M.mean(dtype=int)
        M.sum(axis=0, out=np.zeros(30))
        np.subtract.reduce(V)
        np.sum(n)

        try:
            return np.average(V, returned=True), np.allclose(V, V, equal_nan=True)
        except TypeError:
            return None
        """,
        DATA,
    )


def test_a_changed_buffer_size_is_noticed():
    numbers = (np.random.default_rng(3).normal(size=5000) * 2.0**60).astype(np.int64)

    def f(k):
        return numbers[k:].mean() if k else 0

    assert compare(f, range(9)) == 9
    with np.errstate():
        np.setbufsize(1024)
        compare(f, range(9))
