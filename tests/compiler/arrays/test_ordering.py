"""Sorts, searches and quantiles give NumPy's answers, with its choice among ties."""

import numpy as np
import pytest

import pymr
from tests.compiler.cases import check_exact, check_native

ARRAYS = """
import numpy as np

rng = np.random.default_rng(0)
V, M = rng.normal(size=300), rng.normal(size=(20, 30))
TIES = rng.choice([0.0, -0.0, 1.0, -2.0, np.nan], 300)
BYTES = rng.integers(0, 256, (20, 30), dtype=np.uint8)
FEW, FLAGS = BYTES % 5, BYTES > 99
SIGNED = rng.integers(-128, 128, 40, dtype=np.int8)
S, ORDERED = V.astype(np.float32), np.sort(np.round(TIES + V))
ODD = np.array([-0.0, -0.0, 0.0, -0.0, np.inf, 1e308, 1.7e308, -np.inf, np.nan, 1.0, 2.0])
"""


def test_sorts_break_ties_as_numpy_does():
    table = """
    np.sort(TIES[n * 40 :]).tolist(), np.sort(V[n:], kind="stable").tolist()
    TIES[n::2].argsort().tolist(), np.argsort(FEW[n], kind="stable").tolist()
    np.sort(M[n:], axis=0).tolist(), np.sort(BYTES.T[n:]).tolist(), np.sort(M[:n], None).tolist()
    np.argsort(BYTES[n:], axis=0).tolist(), np.sort([3, n, 5]).tolist(), np.sort(FLAGS[n]).tolist()
    a = S.copy(); a[n::3].sort(); a.tolist()
    a = np.array([2.5, n, -1]); a.sort(); a.tolist()
    """
    check_native(table, ARRAYS)


def test_distinct_values():
    table = """
    np.unique(BYTES[:n]).tolist(), np.unique([n, 2.5, 3]).tolist()
    [part.tolist() for part in np.unique(FEW[n], True, True, True)]
    """
    check_native(table, ARRAYS)
    check_exact("np.unique(TIES[:n]).tolist()\nnp.unique(ODD[n % 3 : 4], True)[0].tolist()", ARRAYS)


def test_searches_agree_even_where_the_array_is_not_sorted():
    table = """
    np.searchsorted(ORDERED, n - 3), ORDERED.searchsorted(TIES[n], side="right")
    np.searchsorted(V[: n * 9], V[n]), np.searchsorted(S, V[n]), np.searchsorted([1, 3, 5], n)
    np.searchsorted(ORDERED, TIES[n:]).tolist(), np.searchsorted(V, M[n], "right").tolist()
    """
    check_native(table, ARRAYS)


def test_medians_and_percentiles():
    table = """
    np.median(V[n:]), np.median(S[n:]), np.median(BYTES[n : n + 3, 2:5]), np.median([n, 2.5, 4, 1])
    np.median(M[n:], axis=0).tolist(), np.median(FLAGS[:, n:], axis=1).tolist()
    np.median(TIES[: n + 1]), np.median([x * n for x in V])
    np.percentile(V, 100 * n / 7), np.quantile(BYTES[n], 0.3), np.percentile(V[: n + 1], 50)
    np.percentile(V[n:], [2.5, 50, 97.5]).tolist(), np.quantile(M[n:], (0.1, 1), 1).tolist()
    """
    check_native(table, ARRAYS)


@pytest.mark.filterwarnings("error")
def test_quantiles_of_zeros_infinities_and_wide_gaps():
    table = """
    np.median(ODD[n : n + 2])
    np.median(ODD[n : n + 3])
    np.percentile(ODD[n : n + 3], 75)
    np.percentile(ODD[n : n + 2], 100)
    np.percentile(SIGNED[n : n + 2], 30)
    np.median(V[:n])
    np.percentile(V, 20 * n - 1)
    np.quantile(BYTES, n % 2)
    """
    check_exact(table, ARRAYS)


@pytest.mark.parametrize("distinct", [2, 9, 10**9])
def test_selection_finds_every_rank(distinct):
    drawn = np.random.default_rng(distinct).integers(1, distinct + 1, 3000).astype(float)
    rows = np.array([drawn, np.sort(drawn), np.sort(drawn)[::-1], np.tile(drawn[:200], 15)])

    def ranks(n):
        row = rows[n % 4, : 200 + 7 * n]
        return np.median(row), np.quantile(row, n * 37 % 401 / 400)

    assert pymr.map(ranks, range(401), engine="native") == list(map(ranks, range(401)))
    assert pymr.last_run().native == 401
