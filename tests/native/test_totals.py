"""Totals by key have the exact answer, rounded once, however the rows were split and merged."""

import itertools
import math
import pickle
import statistics
from fractions import Fraction
from typing import Any

import numpy as np
import pytest

import pymr
from pymr._native import group, summaries, totals
from pymr._native.pool import Threads
from pymr._native.summaries import EXTREMES, NONZERO, SCALE, SQUARES, SUM
from tests.native.columns import VALUES, Array, many_keys, rows_by_key

EVERYTHING = SUM | SQUARES | EXTREMES | NONZERO
NAMES = ("count", "sum", "mean", "var", "std", "min", "max")
ALONE, THREE = Threads(1), Threads(3, 7)


def rounded(exact: Fraction) -> float:
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def expected(values: list[Any]) -> tuple[Any, ...]:
    n, nonzero = len(values), sum(map(bool, values))
    extremes = (math.nan,) * 2 if any(map(math.isnan, values)) else (min(values), max(values))
    if special := sum(value for value in values if not math.isfinite(value)):
        return n, special, special, math.nan, math.nan, *extremes, nonzero
    exact = list(map(Fraction, values))
    total: Any = sum(exact)
    mean = rounded(total / n)
    if float in map(type, values):
        total = rounded(total)
        mean = total / n if math.isfinite(total) else mean
    else:
        total = int(total)
    spread = rounded(statistics.pvariance(exact)), statistics.pstdev(exact)
    return n, total, mean, *spread, *extremes, nonzero


def answers(found: totals.Totals) -> list[tuple[Any, ...]]:
    sums = (found.sums(), found.means(), found.variances(), found.deviations())
    columns = (found.counts, *sums, found.lows(), found.highs(), found.nonzero())
    return list(zip(*(column.tolist() for column in columns), strict=True))


def check(found: totals.Totals, groups: list[list[Any]]) -> None:
    for got, values in zip(answers(found), groups, strict=True):
        assert repr(got) == repr(expected(values)), values


def merged(pieces: list[tuple[Array, totals.Totals]]) -> tuple[Array, totals.Totals]:
    keys = np.concatenate([keys for keys, _ in pieces])
    first_rows, places = group.number(keys, THREE)
    parts = [pickle.loads(pickle.dumps(part)) for _, part in pieces]
    split = np.split(places, np.cumsum([len(part) for part in parts])[:-1])
    return keys[first_rows], totals.merge(parts, split, len(first_rows), THREE)


def folded(keys: Array, values: Array, threads: Threads = ALONE) -> tuple[Array, totals.Totals]:
    first_rows, found = totals.fold(EVERYTHING, keys, values, threads)
    return keys[first_rows], found


@pytest.mark.parametrize("kind", VALUES)
def test_answers_are_exact_and_are_those_of_reduce(kind: str) -> None:
    for seed in range(12):
        rng = np.random.default_rng(seed)
        n = int(rng.integers(1, 900))
        keys, values = rng.integers(0, 1 + 3 ** (seed % 6) // 2, n), VALUES[kind](rng, n)
        rows = rows_by_key(keys)
        first_rows, found = totals.fold(EVERYTHING, keys, values, THREE)
        assert first_rows.tolist() == [each[0] for each in rows]
        assert found.lows().dtype == values.dtype.newbyteorder("=")
        groups = [values[each].tolist() for each in rows]
        check(found, groups)
        assert repr(answers(found)[0][:-1]) == repr(pymr.reduce(NAMES, groups[0]))


@pytest.mark.parametrize("kind", VALUES)
def test_no_split_or_order_of_merging_changes_an_answer(kind: str) -> None:
    for seed in range(8):
        rng = np.random.default_rng(seed)
        values = [VALUES[kind](rng, int(n)) for n in rng.integers(1, 300, 6)]
        keys = [rng.integers(0, 1 + seed**2, len(each)) for each in values]
        pieces = list(map(folded, keys, values))
        while len(pieces) > 1:
            start = int(rng.integers(len(pieces) - 1))
            some = slice(start, start + int(rng.integers(2, 4)))
            pieces[some] = [merged(pieces[some])]
        column = np.concatenate(values)
        check(pieces[0][1], [column[rows].tolist() for rows in rows_by_key(np.concatenate(keys))])


def test_parts_may_be_of_different_kinds() -> None:
    rng = np.random.default_rng(0)
    for kinds in itertools.combinations(VALUES, 2):
        values = [VALUES[kind](rng, 8) for kind in rng.permutation(kinds)]
        _, found = merged([folded(np.zeros(8), each) for each in values])
        want = expected([*values[0].tolist(), *values[1].tolist()])
        extremes = np.array(want[5:7], np.result_type(*values)).tolist()
        assert repr(answers(found)) == repr([(*want[:5], *extremes, want[7])]), values


def test_groups_of_one_part_may_share_a_place_or_leave_one_empty() -> None:
    _, part = folded(np.array([0, 1, 0, 2]), np.array([1.0, -0.0, 0.0, 5.0]))
    found = totals.merge([part], [np.array([2, 2, 0], np.uint32)], 3, ALONE)
    assert found.counts.tolist() == [1, 0, 3]
    assert repr(answers(found)[::2]) == repr([expected([5.0]), expected([1.0, -0.0, 0.0])])
    with pytest.raises(ValueError, match="out of range"):
        totals.merge([part], [np.array([0, 1, 3], np.uint32)], 3, ALONE)


@pytest.mark.parametrize("kind", ["uniform", "outliers", "int64", "uint64"])
def test_a_merge_may_hold_more_rows_than_a_fold(kind: str) -> None:
    values = VALUES[kind](np.random.default_rng(0), 100)
    piece = folded(np.zeros(100), values)
    n, total, *rest, nonzero = expected(values.tolist())
    for doublings in range(1, 50):
        piece, times = merged([piece, piece]), 2**doublings
        if abs(total * times) < 1e308:
            assert answers(piece[1]) == [(n * times, total * times, *rest, nonzero * times)]


@pytest.mark.parametrize("kind", ["prices", "outliers", "zeros"])
def test_threads_and_the_spread_of_keys_change_nothing(kind: str) -> None:
    rng = np.random.default_rng(0)
    values = VALUES[kind](rng, 300_000)
    for keys in many_keys(rng, len(values)).values():
        batches = zip(np.split(keys, 3), np.split(values, 3), strict=True)
        distinct, want = merged([folded(*batch) for batch in batches])
        for threads in (ALONE, THREE):
            found_keys, found = folded(keys, values, threads)
            assert np.array_equal(found_keys, distinct)
            for read in ("sums", "variances", "lows", "highs", "nonzero"):
                assert getattr(found, read)().tobytes() == getattr(want, read)().tobytes()
        sums = found.sums()
        for place in rng.integers(0, len(distinct), 10):
            assert sums[place] == math.fsum(values[keys == distinct[place]])


@pytest.mark.parametrize("kind", ["prices", "float32", "int32", "uint64"])
def test_a_long_sum_of_few_keys_takes_late_keys_and_odd_values(kind: str) -> None:
    rng, n = np.random.default_rng(0), 800_003
    values = VALUES[kind](rng, n)
    if kind == "prices":
        values[rng.integers(0, n, 9)] = [1e300, 1e-300, math.inf] * 3
    growing = rng.integers(0, 1 + np.arange(n) // 2000)
    for keys in (growing, growing % 4 << 62, -(growing % 99 / 2), (growing % 7).astype("i1")):
        want_rows, want = totals.fold(EVERYTHING, keys, values, ALONE)
        for threads in (ALONE, THREE):
            first_rows, found = totals.fold(SUM, keys, values, threads)
            assert np.array_equal(first_rows, want_rows)
            assert np.array_equal(found.counts, want.counts)
            assert found.sums().tolist() == want.sums().tolist()


@pytest.mark.parametrize("wanted", range(16))
def test_each_statistic_can_be_had_without_the_others(wanted: int) -> None:
    rng = np.random.default_rng(wanted)
    keys, values = rng.integers(0, 5, 400), VALUES["outliers"](rng, 400)
    _, found = totals.fold(wanted, keys, values if wanted else None, ALONE)
    want = [summaries.measure(values[rows], None, wanted, ALONE) for rows in rows_by_key(keys)]
    assert found.measured() == want
    if wanted & SUM:
        assert want[0].total == sum(map(Fraction, values[keys == keys[0]])) * 2**SCALE


def test_memory_goes_by_the_groups_and_not_the_rows() -> None:
    rng = np.random.default_rng(0)
    _, found = folded(rng.integers(0, 4, 200_000), VALUES["of any size"](rng, 200_000), THREE)
    assert len(pickle.dumps(found)) < 20_000
