"""Numbering keys, and the ranks and distinct values of runs."""

import numpy as np
import pytest

from pymr._native import group
from pymr._native.pool import Threads
from tests.native.columns import VALUES, Array, as_key, many_keys, rows_by_key

THREADS = (Threads(1), Threads(3, 7))


def runs_of(kind: str) -> tuple[Array, Array, list[Array]]:
    rng = np.random.default_rng(0)
    lengths = rng.permutation([0, 0, *range(70), *rng.integers(70, 3000, 12), 9000, 40_000])
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    values = VALUES[kind](rng, offsets[-1])
    return offsets, values, np.split(values.copy(), offsets[1:-1])


def check_numbers(keys: Array) -> None:
    groups = rows_by_key(keys)
    want = np.empty(len(keys), int)
    want[np.concatenate(groups)] = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    for threads in THREADS:
        first_rows, places = group.number(keys, threads)
        assert first_rows.tolist() == [rows[0] for rows in groups]
        assert np.array_equal(places, want)


@pytest.mark.parametrize("kind", VALUES)
def test_keys_are_numbered_in_order_of_first_appearance(kind: str) -> None:
    for n in (1, 100, 5000):
        check_numbers(VALUES[kind](np.random.default_rng(n), n))


def test_the_spread_of_keys_does_not_change_their_numbers() -> None:
    for keys in many_keys(np.random.default_rng(0), 300_000).values():
        check_numbers(keys)


@pytest.mark.parametrize("kind", VALUES)
def test_select_gives_what_a_sort_would(kind: str) -> None:
    offsets, values, runs = runs_of(kind)
    lengths = np.diff(offsets)
    anywhere = (np.random.default_rng(1).random((3, len(runs))) * lengths).astype(np.int64)
    middle = [(lengths - 1) // 2, lengths // 2]
    for ranks in map(np.array, (middle, [*middle, *anywhere, lengths - 1, 0 * lengths])):
        for threads in THREADS:
            found = group.select(offsets, values, ranks, threads)
            assert found.dtype == values.dtype.newbyteorder("=")
            for run, own_ranks, got in zip(runs, ranks.T, found.T, strict=True):
                if np.isnan(run).any():
                    assert np.isnan(got).all()
                elif len(run):
                    assert np.array_equal(got, np.sort(run)[own_ranks])


def test_select_takes_runs_with_patterns() -> None:
    rising = np.arange(50_000)
    for run in (rising, rising[::-1], rising % 2, rising % 64, abs(rising - 25_000), 0 * rising):
        ranks = np.array([[24_999], [25_000]])
        found = group.select(np.array([0, len(run)]), run.copy(), ranks, THREADS[0])
        assert np.array_equal(found, np.sort(run)[ranks])


def test_select_refuses_a_rank_outside_its_run() -> None:
    with pytest.raises(ValueError, match="out of range"):
        group.select(np.array([0, 3]), np.arange(3), np.array([[3]]), THREADS[0])


@pytest.mark.parametrize("kind", VALUES)
def test_unique_keeps_each_value_of_a_run_once(kind: str) -> None:
    for threads in THREADS:
        offsets, values, runs = runs_of(kind)
        offsets, kept = group.unique(offsets, values, threads)
        assert kept.dtype == values.dtype.newbyteorder("=")
        assert offsets[-1] == len(kept)
        for run, got in zip(runs, np.split(kept, offsets[1:-1]), strict=True):
            want = set(map(as_key, run.tolist()))
            assert len(got) == len(want)
            assert set(map(as_key, got.tolist())) == want
