"""An array's strides, byte order and alignment never change an answer."""

import functools
import itertools

import numpy as np
import pytest

import pymr
from pymr._jobs import ufuncs
from tests.support import typed

COUNT = 6000


def swapped(xs):
    return xs.astype(xs.dtype.newbyteorder())


def unaligned(xs):
    moved = np.empty(xs.nbytes + 1, np.uint8)[1:].view(xs.dtype)
    moved[:] = xs
    return moved


def in_records(xs):
    records = np.zeros(len(xs), [("flag", "u1"), ("value", xs.dtype)])
    records["value"] = xs
    return records["value"]


LAYOUTS = {
    "reversed": lambda xs: xs[::-1].copy()[::-1],
    "strided": lambda xs: np.repeat(xs, 3)[::3],
    "swapped": swapped,
    "swapped_back": lambda xs: swapped(swapped(xs)),
    "swapped_and_reversed": lambda xs: swapped(xs[::-1])[::-1],
    "unaligned": unaligned,
    "in_records": in_records,
}


@pytest.fixture(params=LAYOUTS.values(), ids=list(LAYOUTS))
def laid_out(request):
    return request.param


@pytest.fixture(params=["?", "i2", "i8", "u8", "f2", "f4", "f8"])
def xs(request, laid_out):
    numbers = np.random.default_rng(0).uniform(0, 20, COUNT)
    return laid_out(numbers > 9 if request.param == "?" else numbers.astype(request.param))


def step(total, x):
    return (3 * total + x) % 1009


def is_large(x):
    return x * 7 % 20 > 6


def test_folds(xs):
    items = xs.tolist()
    assert typed([pymr.reduce(step, xs)]) == typed([functools.reduce(step, items)])
    assert pymr.reduce(step, xs, 1, where=is_large) == functools.reduce(
        step, filter(is_large, items), 1
    )
    assert pymr.reduce(max, xs, associative=True, workers=2) == max(items)
    names = ("sum", "min", "max", "mean")
    assert pymr.reduce(names, xs) == pymr.serial.reduce(names, items)


def test_folds_by_key(xs, laid_out):
    keys = laid_out(np.arange(COUNT) % 3)
    for op in (step, "max"):
        expected = pymr.serial.reduce_by_key(op, keys.tolist(), xs.tolist())
        assert dict(pymr.reduce_by_key(op, keys, xs)) == dict(expected)


def test_maps_and_filters(xs, laid_out):
    items = xs.tolist()
    assert pymr.map(step, xs, xs, engine="native").tolist() == list(map(step, items, items))
    assert pymr.filter(is_large, xs, engine="native").tolist() == list(filter(is_large, items))
    assert pymr.filter(np.floor, xs).tolist() == list(filter(np.floor, items))
    rows = laid_out(np.repeat(xs[:500], 2).astype(xs.dtype.char)).reshape(-1, 2)
    with np.errstate(all="ignore"):
        assert list(pymr.starmap(max, rows)) == list(itertools.starmap(max, rows))
        assert list(pymr.starmap(np.arctan2, rows)) == list(itertools.starmap(np.arctan2, rows))


def test_sorts_and_searches(xs, laid_out):
    items = xs.tolist()
    assert pymr.sort(xs).tolist() == sorted(items)
    for key in (is_large, np.cos):
        assert pymr.sort(xs, key=key).tolist() == sorted(items, key=key)
    assert pymr.argsort(xs).tolist() == sorted(range(COUNT), key=items.__getitem__)
    assert pymr.linear_search(xs, items[-1]).position == items.index(items[-1])
    assert pymr.linear_search(xs, where=is_large).record == next(filter(is_large, items))
    ordered = laid_out(np.array(sorted(items), xs.dtype.char))
    assert pymr.searchsorted(ordered, xs).tolist() == np.searchsorted(sorted(items), items).tolist()


@pytest.mark.parametrize("ufunc", [np.exp, np.log1p, np.tan, np.arctan2])
def test_ufuncs_give_the_loops_bits(xs, ufunc):
    columns = [xs[:500], xs[-500:]][: ufunc.nin]
    expected = list(map(ufunc, *(column.tolist() for column in columns)))
    assert typed(pymr.map(ufunc, *columns)) == typed(expected)


def test_a_ufunc_sees_only_packed_arrays(laid_out, monkeypatch):
    """Only some machines have the SIMD loops whose bits depend on this."""
    seen, apply = [], ufuncs._apply

    def spy(f, arrays, out):
        seen.extend([*arrays, out])
        apply(f, arrays, out)

    monkeypatch.setattr(ufuncs, "_apply", spy)
    for column in (laid_out(np.linspace(0, 1, COUNT)), np.broadcast_to(0.5, COUNT)):
        pymr.map(np.exp, column)
        pymr.reduce("max", column, map=np.exp)
    assert {(a.strides, a.flags.aligned, a.dtype.isnative) for a in seen} == {((8,), True, True)}


@pytest.mark.parametrize("ufunc", [np.fmax, np.fmin, np.maximum, np.minimum])
def test_a_choice_between_zeros_is_the_loops(ufunc):
    xs, ys = [0.0, -0.0, 0.0, -0.0] * 25, [0.0, 0.0, -0.0, -0.0] * 25
    assert typed(pymr.map(ufunc, np.array(xs), np.array(ys))) == typed(map(ufunc, xs, ys))
