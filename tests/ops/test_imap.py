import itertools
import time
from functools import partial

import numpy as np
import pytest

import pymr
from tests.support import collatz_steps, run_script, typed


@pytest.fixture(params=["auto", "native", "serial", "threads", "fork", "baseline"])
def imap(request):
    if request.param == "baseline":
        return pymr.serial.imap
    return partial(pymr.imap, engine=request.param, workers=2)


@pytest.mark.parametrize("container", [list, iter, np.array, lambda xs: xs])
@pytest.mark.parametrize("chunksize", [None, 7])
def test_it_yields_the_loops_values(imap, container, chunksize):
    results = imap(collatz_steps, container(range(1, 200)), chunksize=chunksize)
    assert iter(results) is results
    assert typed(results) == typed(map(collatz_steps, range(1, 200)))


def test_unordered_yields_each_result_once(imap):
    results = imap(lambda x, y: x * y, range(200), iter(range(200)), ordered=False, chunksize=9)
    assert sorted(results) == [x * x for x in range(200)]


@pytest.mark.parametrize("engine", ["threads", "fork"])
def test_unordered_does_not_wait_for_a_slow_first_item(engine, tmp_path):
    def wait_if_first(x):
        while x == 0 and not (tmp_path / "go").exists():
            time.sleep(0.005)
        return x

    results = pymr.imap(wait_if_first, [0, 1], ordered=False, engine=engine, workers=2, chunksize=1)
    first = next(results)
    (tmp_path / "go").touch()
    assert [first, *results] == [1, 0]


def test_an_endless_input_is_read_only_so_far(imap):
    source = itertools.count()
    assert list(itertools.islice(imap(lambda x: x + 1, source), 5)) == [1, 2, 3, 4, 5]
    assert next(source) < 10**6


def test_a_huge_range_is_not_expanded(imap):
    assert next(imap(lambda x: x + 1, range(10**15))) == 1


def test_results_before_an_error_arrive_first(imap):
    results = imap(lambda x: 1 // (x - 50), range(100))
    assert list(itertools.islice(results, 50)) == [1 // (x - 50) for x in range(50)]
    with pytest.raises(ZeroDivisionError) as caught:
        next(results)
    assert caught.value.__notes__ == ["pymr: raised for the item at index 50"]
    assert list(results) == []


def test_errors_can_be_yielded(imap):
    results = imap(lambda x: 1 // x, [1, 0, -1], on_error="return")
    assert [type(result) for result in results] == [int, ZeroDivisionError, int]


def test_inputs_of_different_lengths_are_an_error(imap):
    with pytest.raises(ValueError):
        list(imap(lambda x, y: x + y, iter(range(3)), iter(range(4))))


def test_bad_arguments_are_refused_at_the_call(imap):
    with pytest.raises(ValueError, match="chunksize"):
        imap(collatz_steps, [1], chunksize=0)
    with pytest.raises(TypeError):
        imap(None, [1])


def test_two_iterators_can_be_interleaved_and_chained(imap):
    inner = imap(lambda x: x + 1, range(300))
    pairs = zip(imap(lambda x: x * 2, inner), imap(lambda x: -x, range(300)), strict=True)
    assert list(pairs) == [(2 * x + 2, -x) for x in range(300)]


def test_the_consumers_prints_are_not_held_back(capsys):
    for result in pymr.imap(str, range(5), engine="threads", workers=2, chunksize=1):
        print(result)
        assert capsys.readouterr().out == f"{result}\n"


def test_memory_stays_flat():
    source = """
        import collections, itertools, resource, sys, pymr
        results = pymr.imap(lambda x: x * x + 1, iter(range(10**9)))
        def peak_after(items):
            collections.deque(itertools.islice(results, items), maxlen=0)
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        early = peak_after(2 * 10**6)
        print(peak_after(4 * 10**6) / early)
    """
    assert float(run_script(source)) < 1.5
