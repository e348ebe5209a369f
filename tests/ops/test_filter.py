import time
from functools import partial

import numpy as np
import pytest

import pymr
from tests.support import is_prime, typed

ENGINES = ["auto", "serial", "threads", "fork", "baseline"]
with_compiled = pytest.mark.parametrize("keep", [*ENGINES, "native"], indirect=True)


@pytest.fixture(params=ENGINES)
def keep(request):
    if request.param == "baseline":
        return pymr.serial.filter
    return partial(pymr.filter, engine=request.param, workers=2)


@with_compiled
@pytest.mark.parametrize("container", [list, iter, lambda xs: xs])
def test_it_matches_the_built_in(keep, container):
    results = keep(is_prime, container(range(300)), chunksize=7)
    assert type(results) is list
    assert typed(results) == typed(filter(is_prime, range(300)))


@with_compiled
def test_any_true_value_keeps_the_item(keep):
    items = [0.0, -0.0, float("nan"), 0.25, 256.0]
    assert typed(keep(lambda x: x * 1, items)) == typed(items[2:])


def test_none_keeps_the_true_items(keep):
    assert keep(None, [0, 1, "", "a", None, [0]]) == [1, "a", [0]]
    assert keep(None, []) == []


def test_the_items_themselves_are_returned(keep):
    items = [[x] for x in range(40)]
    kept = keep(lambda item: time.sleep(0.002) or item[0] % 2, items)
    assert list(map(id, kept)) == list(map(id, items[1::2]))


def test_a_verdict_need_not_be_picklable(keep):
    assert keep(lambda s: memoryview(s), [b"a", b"", b"c"]) == [b"a", b"c"]


@with_compiled
def test_an_array_keeps_its_dtype(keep):
    xs = np.arange(100, dtype=np.int8)
    np.testing.assert_array_equal(keep(lambda x: x * 100 > 5000, xs), xs[51:], strict=True)
    np.testing.assert_array_equal(keep(lambda x: x < 0, xs), xs[:0], strict=True)


def test_a_matrix_is_filtered_by_rows(keep):
    matrix = np.arange(30.0).reshape(10, 3)
    np.testing.assert_array_equal(keep(lambda row: row.sum() > 40, matrix), matrix[5:], strict=True)


def test_a_ufunc_is_a_predicate(keep):
    assert keep(np.isfinite, np.array([1.0, np.nan, 2.0, np.inf])).tolist() == [1.0, 2.0]


def test_an_ambiguous_verdict_raises_with_its_index(keep):
    with pytest.raises(ValueError, match="ambiguous") as caught:
        keep(np.ones, [1, 1, 2])
    assert caught.value.__notes__ == ["pymr: raised for the item at index 2"]
