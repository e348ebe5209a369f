import warnings

import numpy as np
import pytest

import pymr
from tests.support import typed

UNARY = [np.sqrt, np.exp, np.sin, np.negative, np.square, np.absolute, np.isnan, np.floor, np.modf]
BINARY = [np.add, np.multiply, np.true_divide, np.floor_divide, np.maximum, np.less, np.hypot]
DTYPES = [bool, np.int8, np.uint8, np.int64, np.uint64, np.float32, np.float64, np.complex128]
LARGE = 300_000


@pytest.fixture(params=[pymr.map, pymr.serial.map], ids=["parallel", "serial"])
def any_map(request):
    return request.param


def sample(dtype, seed):
    return (np.random.default_rng(seed).random(60) * 120).astype(dtype)


def check_against_the_loop(any_map, ufunc, *arrays):
    with np.errstate(all="ignore"):
        try:
            expected = np.array([ufunc(*args) for args in zip(*(a.tolist() for a in arrays))])
        except TypeError:
            with pytest.raises(TypeError):
                any_map(ufunc, *arrays, workers=2, chunksize=7)
        else:
            results = any_map(ufunc, *arrays, workers=2, chunksize=7)
            np.testing.assert_array_equal(results, expected, strict=True)


@pytest.mark.parametrize("ufunc", UNARY, ids=lambda ufunc: ufunc.__name__)
def test_unary_ufuncs_match_the_loop(any_map, ufunc):
    for dtype in DTYPES:
        check_against_the_loop(any_map, ufunc, sample(dtype, 0))


@pytest.mark.parametrize("ufunc", BINARY, ids=lambda ufunc: ufunc.__name__)
def test_binary_ufuncs_match_the_loop(any_map, ufunc):
    for left in DTYPES:
        for right in DTYPES:
            check_against_the_loop(any_map, ufunc, sample(left, 0), sample(right, 1))


@pytest.mark.parametrize("items", [range(50), [1, 2.5, True], [2**63, 1], [0.5] * 50, []])
def test_other_containers_give_the_loops_list(any_map, items):
    results = any_map(np.absolute, items)
    assert type(results) is list
    assert typed(results) == typed(map(np.absolute, items))


@pytest.mark.parametrize("engine", ["auto", "threads", "fork", "serial"])
def test_a_strided_array_works_on_each_engine(engine):
    xs = np.arange(6000.0)[::-3]
    np.testing.assert_array_equal(pymr.map(np.sqrt, xs, engine=engine), np.sqrt(xs), strict=True)


def test_a_large_array_matches_numpy():
    xs = np.random.default_rng(0).random(LARGE)
    np.testing.assert_array_equal(pymr.map(np.add, xs, xs[::-1]), xs + xs[::-1], strict=True)


def test_rows_pair_with_numbers_as_in_the_loop(any_map):
    matrix, factors = np.arange(9.0).reshape(3, 3), np.array([1.0, 10.0, 100.0])
    np.testing.assert_array_equal(any_map(np.multiply, matrix, factors), matrix * factors[:, None])


def test_a_generalised_ufunc_gets_rows(any_map):
    matrix = np.arange(9.0).reshape(3, 3)
    assert any_map(np.matmul, matrix, matrix).tolist() == [row @ row for row in matrix]


def test_lengths_are_not_broadcast(any_map):
    with pytest.raises(ValueError):
        any_map(np.add, np.ones(3), np.ones(1))


def test_a_second_input_is_never_taken_for_the_output(any_map):
    second = np.zeros(3)
    with pytest.raises(TypeError):
        any_map(np.sqrt, np.ones(3), second)
    assert not second.any()


def with_late_zero(n=LARGE):
    xs = np.ones(n)
    xs[n - 5] = 0
    return xs


def test_floating_point_warnings_reach_the_caller():
    with pytest.warns(RuntimeWarning, match="divide by zero"):
        assert pymr.map(np.log, with_late_zero(), workers=2)[-5] == -np.inf


def test_errstate_can_silence_them():
    with np.errstate(divide="ignore"), warnings.catch_warnings():
        warnings.simplefilter("error")
        assert pymr.map(np.log, with_late_zero(), workers=2)[-5] == -np.inf


def test_errstate_raises_for_the_item_at_fault():
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError) as caught:
        pymr.map(np.log, with_late_zero(), workers=2)
    assert caught.value.__notes__ == [f"pymr: raised for the item at index {LARGE - 5}"]


def test_one_items_error_can_be_returned(any_map):
    with np.errstate(divide="raise"):
        results = any_map(np.log, with_late_zero(50), on_error="return")
    assert [i for i, result in enumerate(results) if isinstance(result, Exception)] == [45]
