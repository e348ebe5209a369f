import numpy as np
import pytest

import pymr


def packed(results):
    return pymr.map(results.__getitem__, np.arange(len(results)))


@pytest.mark.parametrize(
    ("results", "dtype"),
    [
        ([True, False], bool),
        ([True, 2], np.int64),
        ([1, 2.5, 2**60], np.float64),
        ([1, 2j], np.complex128),
        ([np.float32(1), np.float32(2)], np.float32),
        ([np.float32(0.5), 2], np.float64),
        ([(1, 2.5), (3, 4)], np.float64),
        ([np.ones((2, 2), np.uint8)] * 3, np.uint8),
    ],
)
def test_numbers_pack_into_the_dtype_that_holds_them(results, dtype):
    np.testing.assert_array_equal(packed(results), np.array(results, dtype), strict=True)


@pytest.mark.parametrize(
    "results",
    [
        [1, 2**63],
        [0.5, 2**53 + 1],
        [0.5, 10**400],
        [1, None],
        ["a", "b"],
        [[1], [2]],
        [(1, 2), (3,)],
        [(1, "a"), (2, "b")],
        [np.ones(2), np.ones(3)],
        [np.timedelta64(1, "D")],
    ],
)
def test_anything_else_is_kept_whole_in_an_object_array(results):
    array = packed(results)
    assert array.dtype == object
    assert [id(item) for item in array] == [id(item) for item in results]


@pytest.mark.parametrize(
    "f",
    [
        lambda x: x > 3,
        lambda x: x / 2 if x % 2 else x,
        lambda x: None if x == 5 else x,
        lambda x: x**30,
        lambda x: x**30 % 7,
        lambda x: (x, x / 2),
        lambda x: 2**53 + 1 if x else 0.5,
    ],
)
def test_compiled_results_pack_as_interpreted_ones_do(f):
    xs = np.arange(10)
    compiled = pymr.map(f, xs, engine="native")
    np.testing.assert_array_equal(compiled, pymr.serial.map(f, xs), strict=True)


def test_an_empty_array_keeps_its_dtype():
    assert pymr.map(str, np.empty(0, np.int8)).dtype == np.int8
