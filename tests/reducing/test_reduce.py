import functools
import itertools
import math
import operator
import random
import statistics
from collections import Counter
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction

import cffi
import numpy as np
import pandas as pd
import pytest

import pymr
from tests.support import run_script, typed

NAMES = ("sum", "prod", "min", "max", "any", "all", "count", "mean", "var", "std")
ORACLES = {
    "sum": lambda xs: math.fsum(xs) if float in map(type, xs) else sum(xs),
    "prod": math.prod,
    "min": min,
    "max": max,
    "any": any,
    "all": all,
    "count": len,
    "mean": lambda xs: ORACLES["sum"](xs) / len(xs),
    "var": lambda xs: float(statistics.pvariance(xs)),
    "std": statistics.pstdev,
}
SPLITS = [{}, {"workers": 1}, {"workers": 3, "chunksize": 7}, {"workers": 2, "chunksize": 20_000}]
both = pytest.mark.parametrize("reduce", [pymr.reduce, pymr.serial.reduce])


def random_array(dtype, size, seed=0):
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "f":
        return (rng.normal(size=size) * 10.0 ** rng.integers(-3, 3, size)).astype(dtype)
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return rng.integers(low, high, size, dtype.newbyteorder("="), endpoint=True).astype(dtype)


@both
@pytest.mark.parametrize("dtype", "? i1 u1 i2 >u2 i4 u4 i8 >i8 u8 f2 f4 f8 >f8".split())
@pytest.mark.parametrize("container", [np.asarray, np.ndarray.tolist, lambda xs: xs[::-2]])
def test_every_name_gives_the_exact_answer(reduce, dtype, container):
    xs = container(random_array(dtype, 2100))
    plain = xs if isinstance(xs, list) else xs.tolist()
    assert reduce(NAMES, xs) == tuple(ORACLES[name](plain) for name in NAMES)
    assert typed([reduce("sum", xs), reduce("max", xs)]) == typed(
        [ORACLES["sum"](plain), max(plain)]
    )


@pytest.mark.parametrize("exponents", [(0, 1), (-60, 60), (-1074, -1000), (-1074, 500), (430, 450)])
@pytest.mark.parametrize("size", [1, 15, 16, 1025, 3000])
def test_float_sums_are_correctly_rounded_at_any_magnitude(exponents, size):
    rng = np.random.default_rng(size)
    xs = np.ldexp(rng.uniform(-1, 1, size), rng.integers(*exponents, size))
    expected = tuple(ORACLES[name](xs.tolist()) for name in ("sum", "var"))
    assert pymr.reduce(("sum", "var"), xs) == expected


@pytest.mark.parametrize("how", [*SPLITS, {"engine": "threads"}, {"engine": "fork"}])
def test_no_split_changes_a_bit(how):
    xs = [1e16, 1.0, -1e16, 1.0] * 10**5
    if how.get("chunksize") != 7:
        assert pymr.reduce("sum", xs, **how) == 200_000.0
    array = random_array("f8", 300_000)
    assert pymr.reduce(("sum", "std"), array, **how) == pymr.reduce(
        ("sum", "std"), iter(array.tolist())
    )


def test_variance_survives_a_huge_mean():
    assert pymr.reduce("var", 1e15 + np.array([1.0, 2.0, 3.0] * 1000), ddof=1) == 2000 / 2999


@both
@pytest.mark.parametrize("container", [list, np.array])
@pytest.mark.parametrize(
    "xs", [[1.0, math.nan, 0.0], [math.inf, 1.0], [math.inf, -math.inf], [1e308, 1e308]]
)
def test_non_finite_values_behave_as_in_numpy(reduce, container, xs):
    with np.errstate(all="ignore"):
        expected = [float(getattr(np, name)(xs)) for name in ("sum", "min", "max")]
    assert typed(reduce(("sum", "min", "max"), container(xs))) == typed(expected)


@pytest.mark.parametrize("zeros", [[0.0, -0.0], [-0.0, 0.0]])
def test_the_first_of_equal_extremes_wins(zeros):
    assert typed(pymr.reduce(("min", "max"), np.array(zeros))) == typed(zeros[:1] * 2)


@both
@pytest.mark.parametrize(
    ("name", "xs", "expected"),
    [
        ("sum", [1, 2.5, True, 2**70], 2**70 + 4.5),
        ("sum", [np.int64(2**62)] * 4, 2**64),
        ("sum", [Decimal("0.1")] * 3 + [1], Decimal("1.3")),
        ("sum", [Counter("ab"), Counter("b")], Counter("abb")),
        ("mean", [timedelta(1), timedelta(3)], timedelta(2)),
        ("var", [Fraction(1, 2), Fraction(3, 2)], Fraction(1, 4)),
        ("prod", range(1, 200), math.factorial(199)),
        ("max", ["pear", "apple"], "pear"),
        ("min", [(2, "a"), (1, "b")], (1, "b")),
        ("count", "hello", 5),
        ("all", ["a", ""], False),
        ("sum", pd.Series([1, 2, 3]), 6),
        ("sum", range(2**63, 2**63 + 3), 3 * 2**63 + 3),
    ],
)
def test_python_objects_keep_their_own_arithmetic(reduce, name, xs, expected):
    assert typed([reduce(name, xs)]) == typed([expected])


@both
def test_no_items_give_the_identity_or_an_error(reduce):
    assert reduce(("sum", "prod", "any", "all", "count"), []) == (0, 1, False, True, 0)
    assert reduce("max", [], -1) == -1
    for name in ("min", "max", "mean", "var", "std"):
        with pytest.raises(ValueError, match=f"no {name} of no items"):
            reduce(name, [])
    with pytest.raises(TypeError, match="empty iterable"):
        reduce(operator.add, [])


@both
def test_bad_arguments_are_named(reduce):
    with pytest.raises(ValueError, match="'mode'.*sum, prod, min"):
        reduce("mode", [1])
    with pytest.raises(ValueError, match="ddof=1"):
        reduce("var", [1], ddof=1)
    with pytest.raises(TypeError, match="'mean' takes no initial"):
        reduce("mean", [1], 0)
    with pytest.raises(TypeError, match="where must be callable"):
        reduce("sum", [1], where=3)


@pytest.mark.parametrize("engine", ["auto", "native", "serial", "fork", "threads"])
@pytest.mark.parametrize(
    ("f", "where"),
    [
        (lambda x: x * x, None),
        (None, lambda x: x % 3),
        (lambda x: x / 7, lambda x: x % 3),
        (lambda x: x**9, lambda x: x % 2),
        (lambda x: x / 2 if x % 5 else x, lambda x: x % 2),
    ],
)
def test_where_and_map_fuse_with_the_reduction(engine, f, where):
    values = [f(x) if f else x for x in range(3000) if where is None or where(x)]
    how = {"map": f, "where": where, "engine": engine}
    expected = tuple(ORACLES[name](values) for name in ("sum", "max", "count"))
    assert pymr.reduce(("sum", "max", "count"), range(3000), **how) == expected
    assert pymr.reduce(operator.sub, range(3000), **how) == functools.reduce(operator.sub, values)


def test_a_ufunc_can_be_the_map():
    xs = random_array("f8", 100_000)
    assert pymr.reduce("sum", xs, map=np.sin) == math.fsum(np.sin(xs))


def test_an_error_in_map_names_its_index():
    with pytest.raises(ZeroDivisionError) as caught:
        pymr.reduce("sum", range(10**6), map=lambda x: 1 / (x - 900_000), where=lambda x: x > 5)
    assert "index 900000" in caught.value.__notes__[0]


@both
def test_any_and_all_stop_at_the_deciding_item(reduce):
    assert reduce("any", itertools.count(), map=lambda x: x > 1000)
    assert not reduce("all", range(10**15), map=lambda x: x < 1000)
    assert reduce("any", [2, 1, 0], map=lambda x: 1 // x)


def test_a_fused_reduction_holds_its_memory_flat():
    script = """
        import resource, pymr
        for n in (10**7, 10**8):
            assert pymr.reduce("sum", range(n), map=lambda x: 2 * x) == n * (n - 1)
            print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    """
    small, large = map(int, run_script(script).split())
    assert large < 1.2 * small


@both
def test_a_function_is_folded_from_the_left_with_initial_once(reduce):
    assert reduce(lambda a, x: a + x * x, range(100), 0) == 328_350
    assert reduce(operator.add, range(8), 100, associative=True) == 128
    assert reduce(None, [7]) == 7
    assert reduce(None, [], None) is None


@pytest.mark.parametrize("container", [np.asarray, np.ndarray.tolist])
@pytest.mark.parametrize(
    "op",
    [
        lambda a, x: (a * 31 + x) % 1_000_003,
        lambda a, x: a / 2 + x,
        lambda a, x: a + x * 2**55,
        lambda a, x: hash((a, x)),
        max,
    ],
)
def test_a_long_fold_gives_functools_answer(container, op):
    xs = random_array("i1", 60_000)
    expected = functools.reduce(op, xs.tolist())
    assert typed([pymr.reduce(op, container(xs))]) == typed([expected])


def test_a_fold_raises_functools_error():
    with pytest.raises(ZeroDivisionError):
        pymr.reduce(lambda a, x: a + 1 // x, range(-100_000, 5))


@pytest.mark.parametrize("how", [*SPLITS, {"engine": "fork"}])
@pytest.mark.parametrize("size", [1, 4, 5, 333])
def test_regrouping_keeps_the_order(how, size):
    words = [str(random.Random(i).random()) for i in range(size)]
    assert pymr.reduce(operator.add, words, ">", associative=True, **how) == ">" + "".join(words)


@both
@pytest.mark.parametrize("associative", [False, True])
def test_a_c_function_reduces_void_pointers(reduce, associative):
    ffi = cffi.FFI()

    def number(pointer):
        return int(ffi.cast("intptr_t", pointer))

    @ffi.callback("void *(void *, void *)")
    def op(a, b):
        return ffi.cast("void *", number(a) + number(b) * (1 if associative else -1))

    items = ffi.new("void *[]", [ffi.cast("void *", n) for n in range(1000)])
    total = reduce(op, items, ffi.cast("void *", 7), associative=associative)
    assert number(total) == 7 + 499_500 * (1 if associative else -1)


@both
def test_a_missing_date_is_the_minimum_wherever_it_stands(reduce):
    assert np.isnat(reduce("min", np.array(["2020", "NaT", "2019"], "M8[D]")))


@both
def test_a_nullable_integer_column_does_not_wrap(reduce):
    assert reduce(operator.add, pd.Series([2**62] * 2, dtype="Int64")) == 2**63
