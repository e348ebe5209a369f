"""A function that has run before skips its safety check, and the caller shares its items."""

import os
import random
from pathlib import Path

import numpy as np
import pytest

import pymr
from tests.guard.support import ITEMS, N, burn, run
from tests.support import where_auto_forks


def after_harmless_calls(f, quiet, loud):
    for _ in range(2):
        run(f, quiet)
    return run(f, loud)


@pytest.mark.parametrize("workers", [2, 3, 4])
@where_auto_forks
def test_any_mix_of_costs_gives_the_loops_results(workers):
    rng = random.Random(workers)
    pids = set()
    for _ in range(6):
        xs = [(i, rng.choice([0.0005, 0.001, 0.01])) for i in range(rng.randrange(30, 60))]
        results = pymr.map(lambda x: (burn(*x), os.getpid()), xs, workers=workers)
        assert [value for value, _ in results] == list(range(len(xs)))
        pids |= {pid for _, pid in results}
    assert len(pids) > 2


@pytest.mark.parametrize("changing", [0, 10, N - 5])
def test_later_items_see_a_change_wherever_it_was_made(changing):
    log = []
    note = log.append

    def f(x):
        if burn(x):
            note(x)
        return len(log)

    results = after_harmless_calls(f, [False] * N, [i == changing for i in ITEMS])
    assert results == [int(i >= changing) for i in ITEMS]


@pytest.mark.parametrize("writing", [0, 10, N - 5])
def test_later_items_see_a_file_wherever_it_was_written(writing):
    def f(x):
        if burn(x):
            Path("flag").touch()
        return os.path.exists("flag")

    results = after_harmless_calls(f, [False] * N, [i == writing for i in ITEMS])
    assert results == [i >= writing for i in ITEMS]


def test_later_items_see_a_change_to_a_part_that_they_share():
    def f(item):
        is_chosen, shared = burn(item)
        if is_chosen:
            shared += [1]
        return len(shared)

    shared = []
    results = after_harmless_calls(f, [(False, [])] * N, [(i == 5, shared) for i in ITEMS])
    assert results == [int(i >= 5) for i in ITEMS]


@pytest.mark.parametrize("size", [10**5, 3 * 10**6])
@pytest.mark.parametrize("changing", [5, N - 5])
def test_later_items_see_a_write_to_a_large_array(size, changing):
    table = np.zeros(size)

    def f(x):
        if burn(x):
            np.put(table, size // 2, 1)
        return table[size // 2]

    results = after_harmless_calls(f, [False] * N, [i == changing for i in ITEMS])
    assert results == [int(i >= changing) for i in ITEMS]


def test_the_first_error_wins_and_output_stops_there(capsys):
    def f(x):
        print(x)
        return 1 / burn(x)

    for _ in range(2):
        run(f, range(1, N))
    capsys.readouterr()
    with pytest.raises(ZeroDivisionError) as caught:
        run(f, [*range(1, 10), 0, *range(1, N), 0])
    assert caught.value.__notes__ == ["pymr: raised for the item at index 9"]
    assert capsys.readouterr().out.split() == list("1234567890")
