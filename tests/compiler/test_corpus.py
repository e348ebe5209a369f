"""Ordinary code, written with no regard for the compiler, is exact and nearly always native."""

import pytest

import pymr
from benchmarks.corpus import CORPUS
from benchmarks.exactness import fingerprint, native_share

ITEMS = 100


@pytest.mark.parametrize("entry", CORPUS, ids=lambda entry: entry.name)
def test_function_gives_the_loops_results(entry):
    f, columns = entry.function, entry.lists(ITEMS)
    engine = "native" if pymr.explain(f, *columns).compiled else "auto"
    assert fingerprint(pymr.map(f, *columns, engine=engine)) == fingerprint(list(map(f, *columns)))


def test_nine_functions_in_ten_run_most_items_natively():
    interpreted = [
        entry.name for entry in CORPUS if native_share(entry.function, entry.lists(ITEMS)) <= 0.5
    ]
    assert len(interpreted) <= len(CORPUS) / 10, interpreted
