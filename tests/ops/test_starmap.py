import itertools
from functools import partial

import numpy as np
import pytest

import pymr
from tests.support import typed

ENGINES = ["auto", "serial", "threads", "fork", "baseline"]
interpreted = pytest.mark.parametrize("starmap", ENGINES, indirect=True)


@pytest.fixture(params=[*ENGINES, "native"])
def starmap(request):
    if request.param == "baseline":
        return pymr.serial.starmap
    return partial(pymr.starmap, engine=request.param, workers=2)


def scaled(x, factor=10, offset=0):
    return x * factor + offset


@pytest.mark.parametrize(
    "make",
    [
        lambda: [(x, x + 1) for x in range(100)],
        lambda: [[x, 0.5, -x] for x in range(100)],
        lambda: zip(range(100), range(100)),
        lambda: [(1, 2), (2**62, 4), (1.5, True)],
        lambda: [(1, 2), (3,), (4, 5, 6)],
    ],
    ids=["tuples", "lists", "iterator", "mixed types", "ragged"],
)
def test_it_matches_itertools(starmap, make):
    assert typed(starmap(scaled, make(), chunksize=7)) == typed(itertools.starmap(scaled, make()))


@pytest.mark.parametrize("starmap", [pymr.starmap, pymr.serial.starmap])
def test_a_row_is_any_iterable(starmap):
    assert starmap(lambda *args: args, ["ab", (), iter([1]), {2: 3}]) == [
        ("a", "b"),
        (),
        (1,),
        (2,),
    ]
    assert starmap(scaled, []) == []


@interpreted
def test_a_matrix_gives_an_array(starmap):
    matrix = np.arange(60).reshape(20, 3)
    expected = matrix[:, 0] * matrix[:, 1] + matrix[:, 2]
    np.testing.assert_array_equal(starmap(scaled, matrix), expected, strict=True)


@interpreted
@pytest.mark.parametrize("bad_row", [5, (), (1, 2, 3, 4)])
def test_a_bad_row_is_a_type_error_with_its_index(starmap, bad_row):
    with pytest.raises(TypeError) as caught:
        starmap(scaled, [(1, 2), (3, 4), bad_row])
    assert caught.value.__notes__ == ["pymr: raised for the item at index 2"]


def test_errors_can_be_returned(starmap):
    results = starmap(lambda a, b: a // b, [(4, 2), (1, 0)], on_error="return")
    assert [type(result) for result in results] == [int, ZeroDivisionError]
