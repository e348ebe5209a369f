import dataclasses
import os
import threading
import warnings

import numpy as np
import pytest

import pymr
from tests.support import is_prime, run_script, typed

MAPS = {
    "auto": pymr.map,
    "native": lambda *args, **how: pymr.map(*args, engine="native", **how),
    "serial engine": lambda *args, **how: pymr.map(*args, engine="serial", **how),
    "baseline": pymr.serial.map,
}


@pytest.fixture(params=MAPS.values(), ids=MAPS)
def any_map(request):
    return request.param


def square_plus_one(x):
    return x * x + 1


@pytest.mark.parametrize("workers", [1, 2, 7])
@pytest.mark.parametrize("chunksize", [None, 1, 7, 10**30])
def test_any_split_gives_the_loops_list(workers, chunksize):
    results = pymr.map(is_prime, range(500), workers=workers, chunksize=chunksize, engine="native")
    assert typed(results) == typed(is_prime(n) for n in range(500))


@pytest.mark.parametrize(
    "make",
    [
        lambda: [3, -4, 5],
        lambda: (3.5, -0.0),
        lambda: [1, 2.5, True, 2**70, 4],
        lambda: range(10, -20, -7),
        lambda: range(-(2**63), 2**63 - 1, 2**62),
        lambda: (n for n in range(5)),
        lambda: {4: "a", 2: "b"},
        lambda: b"bytes",
        list,
    ],
)
def test_any_iterable_gives_a_list(any_map, make):
    results = any_map(square_plus_one, make())
    assert type(results) is list
    assert typed(results) == typed(square_plus_one(x) for x in make())


def test_several_iterables_are_zipped(any_map):
    columns = range(4), [0.5, 1.5, 2.5, 3.5], np.array([True, False, True, True])
    assert any_map(lambda a, b, c: a + b if c else None, *columns) == [0.5, None, 4.5, 6.5]


@pytest.mark.parametrize("dtype", "? i1 u1 i2 >u2 i4 u4 >i8 i8 u8 f2 f4 >f4 f8".split())
@pytest.mark.parametrize("view", [slice(None), slice(None, None, -3)])
def test_arrays_give_python_numbers_so_nothing_wraps(any_map, dtype, view):
    xs = np.arange(120).astype(dtype)[view]
    expected = np.array([square_plus_one(x) for x in xs.tolist()])
    np.testing.assert_array_equal(any_map(square_plus_one, xs), expected, strict=True)


def test_unsigned_items_beyond_int64_are_exact(any_map):
    xs = np.array([1, 2**64 - 1], np.uint64)
    assert any_map(lambda x: x // 4, xs).tolist() == [0, 2**62 - 1]


def test_unaligned_and_read_only_arrays_are_read(any_map):
    xs = np.frombuffer(b"\0" + np.arange(5).tobytes(), np.int64, offset=1)
    assert any_map(square_plus_one, xs).tolist() == [1, 2, 5, 10, 17]


def test_masked_items_arrive_as_none(any_map):
    xs = np.ma.array([1, 2, 3], mask=[0, 1, 0])
    assert any_map(lambda x: -1 if x is None else x, xs).tolist() == [1, -1, 3]


def test_the_lowest_failing_index_is_raised_and_named(any_map):
    with pytest.raises(ZeroDivisionError) as caught:
        any_map(lambda x: 1 / (x % 700 - 699), range(5000))
    assert "index 699" in caught.value.__notes__[0]


def test_exceptions_can_take_their_items_places(any_map):
    results = any_map(lambda x: 6 // x, [0, 2, 0, 0, 3, 0], on_error="return")
    assert [isinstance(r, ZeroDivisionError) or r for r in results] == [1, 3, 1, 1, 2, 1]


def test_a_failing_iterator_raises_after_the_items_before_it():
    def items():
        yield from (1, 2)
        raise OSError("gone")

    seen = []
    with pytest.raises(OSError, match="gone"):
        pymr.map(seen.append, items())
    assert seen == [1, 2]


@pytest.mark.parametrize("container", [list, np.array])
def test_a_function_that_changes_its_input_sees_the_original_items(container):
    xs = container([1, 2, 3])

    def overwrite(x):
        xs[-1] = 0
        return x

    assert list(pymr.map(overwrite, xs)) == [1, 2, 3]


@pytest.mark.parametrize(
    ("args", "how", "error", "message"),
    [
        ((abs, [1]), {"workers": 0}, ValueError, "workers must be at least 1"),
        ((abs, [1]), {"workers": 1.5}, TypeError, "workers must be an integer"),
        ((abs, [1]), {"chunksize": -1}, ValueError, "chunksize"),
        ((abs, [1]), {"engine": "gpu"}, ValueError, "engine must be one of auto"),
        ((abs, [1]), {"on_error": "ignore"}, ValueError, "on_error"),
        ((abs, [1]), {"threads": 2}, TypeError, "'threads'"),
        ((pow, [1, 2], [1]), {}, ValueError, "unequal lengths: 2, 1"),
        ((3, []), {}, TypeError, "f must be callable, not int"),
        ((abs, 3), {}, TypeError, "not iterable"),
        ((abs, np.array(3)), {}, TypeError, "0-d"),
    ],
)
@pytest.mark.parametrize("map_", [pymr.map, pymr.serial.map])
def test_bad_arguments_are_named(map_, args, how, error, message):
    with pytest.raises(error, match=message):
        map_(*args, **how)


def test_a_bad_worker_setting_is_named(monkeypatch):
    monkeypatch.setenv("PYMR_WORKERS", "many")
    with pytest.raises(ValueError, match="PYMR_WORKERS"):
        pymr.map(square_plus_one, range(10), engine="native")


def test_the_native_engine_says_why_it_cannot_run():
    with pytest.raises(TypeError, match=r"test_map.py:\d+: it calls `id`"):
        pymr.map(lambda x: id(x), [1], engine="native")


def test_only_a_job_that_repays_it_is_compiled():
    script = """
        import sys, pymr
        def triangle(n):
            total = 0
            for i in range(n):
                total += i
            return total
        pymr.map(lambda x: x + 1, range(10))
        pymr.map(triangle, range(20))
        print("llvmlite" in sys.modules)
        print(pymr.map(triangle, [3, 10**9]), "llvmlite" in sys.modules)
    """
    assert run_script(script).splitlines() == ["False", f"[3, {10**9 * (10**9 - 1) // 2}] True"]


def test_many_threads_can_call_at_once():
    results = {}

    def call(offset):
        results[offset] = pymr.map(lambda x: x + offset, range(5000), engine="native")

    threads = [threading.Thread(target=call, args=(offset,)) for offset in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {offset: list(range(offset, 5000 + offset)) for offset in range(8)}


def test_calls_nest():
    def primes_below(n):
        return sum(pymr.map(is_prime, range(n), engine="native"))

    assert pymr.map(primes_below, [10, 100, 1000]) == [4, 25, 168]


def test_a_forked_child_can_call():
    pymr.map(is_prime, range(100), engine="native", workers=2)
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if not child:
        os._exit(sum(pymr.map(is_prime, range(1000), engine="native", workers=2)))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 168


def test_a_frozen_exception_arrives_with_one_note():
    @dataclasses.dataclass(frozen=True)
    class FrozenError(Exception):
        code: int

    error = FrozenError(7)

    def fail(x):
        raise error

    for _ in range(2):
        try:
            pymr.map(fail, [1])
        except FrozenError as caught:
            assert caught.__notes__ == ["pymr: raised for the item at index 0"]
        else:
            pytest.fail("nothing was raised")
