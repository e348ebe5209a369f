import os
import pickle
import threading
import time
import traceback

import pytest

import pymr
from tests.engines.support import EVERY, INHERITING, WARM, N, described, on, slow


class Rejected(Exception):
    def __init__(self, code, reason):
        super().__init__(f"{code}: {reason}")
        self.code, self.reason = code, reason


class Unloadable:
    def __reduce__(self):
        return int, ("not a number",)


def reject_thirty(x):
    if x == 30:
        raise Rejected(404, "gone") from KeyError("cause")
    return slow(x)


@on(WARM)
def test_stop_iteration_never_shortens_the_results(how):
    def first(s):
        return slow(next(iter(s)))

    for items in (["a", "", "c"], ["a"] * N + ["", "c"]):
        with pytest.raises(StopIteration):
            pymr.map(first, items, **how)
        with pytest.raises(RuntimeError):
            list(pymr.imap(first, items, **how))


@on(EVERY)
def test_an_exception_keeps_its_class_attributes_and_traceback(how):
    with pytest.raises(Rejected) as caught:
        pymr.map(reject_thirty, range(N), **how)
    error = caught.value
    assert (str(error), error.code, error.reason) == ("404: gone", 404, "gone")
    assert error.__notes__.count("pymr: raised for the item at index 30") == 1
    report = "".join(traceback.format_exception(error))
    assert "in reject_thirty" in report
    assert "KeyError: 'cause'" in report


@on(WARM)
def test_built_in_exceptions_keep_their_fields(how):
    with pytest.raises(FileNotFoundError) as caught:
        pymr.map(lambda x: slow(x) < 30 or os.stat(f"/no/such/{x}"), range(N), **how)
    assert (caught.value.errno, caught.value.filename) == (2, "/no/such/30")


@on(WARM)
def test_the_lowest_index_wins_though_it_fails_last(how):
    def fail(x):
        time.sleep(0.1 if x == 0 else 0)
        raise ValueError(x)

    with pytest.raises(ValueError) as caught:
        pymr.map(fail, range(4), chunksize=1, **how)
    assert caught.value.args == (0,)


@on(WARM)
def test_work_above_a_failed_index_is_abandoned(how, tmp_path):
    def fail_second(x):
        os.mkdir(f"{tmp_path}/{x}")
        if x == 1:
            raise ValueError(x)
        time.sleep(0.2 if x == 0 else 0.005)

    with pytest.raises(ValueError):
        pymr.map(fail_second, range(200), chunksize=1, **how)
    assert len(os.listdir(tmp_path)) < 20


@on(WARM)
def test_returned_errors_take_their_items_places(how):
    results = pymr.map(reject_thirty, range(N), on_error="return", **how)
    error = results.pop(30)
    assert (type(error), error.code) == (Rejected, 404)
    assert results == [x for x in range(N) if x != 30]


@on(WARM)
def test_system_exit_passes_through_even_when_errors_are_returned(how):
    def leave(x):
        if slow(x) == 30:
            raise SystemExit(3)

    with pytest.raises(SystemExit) as caught:
        pymr.map(leave, range(N), on_error="return", **how)
    assert caught.value.code == 3


@on(WARM)
def test_an_exception_that_cannot_be_pickled_is_still_reported(how):
    def fail(x):
        if slow(x) == 30:
            raise ValueError("jammed", threading.Lock())

    with pytest.raises((ValueError, pickle.PicklingError)) as caught:
        pymr.map(fail, range(N), **how)
    assert "index 30" in described(caught.value)


def failing_input():
    yield from range(N)
    raise OSError("the disk went away")


@on(WARM)
def test_a_failing_iterator_raises_after_the_items_before_it(how):
    seen = []
    with pytest.raises(OSError, match="went away"):
        for result in pymr.imap(slow, failing_input(), **how):
            seen.append(result)
    assert seen == list(range(N))
    with pytest.raises(OSError, match="went away"):
        pymr.map(slow, failing_input(), on_error="return", **how)


@on(WARM)
def test_an_items_error_comes_before_the_iterators(how):
    with pytest.raises(Rejected):
        pymr.map(reject_thirty, failing_input(), **how)


def test_a_late_unpicklable_result_arrives_or_is_named():
    try:
        results = pymr.map(lambda x: (c for c in "ab") if slow(x) == 30 else x, range(N))
    except pickle.PicklingError as error:
        assert "index 30" in str(error)
    else:
        assert list(results[30]) == ["a", "b"]


@on(["fork", "process pool", "processes"])
def test_a_late_unpicklable_result_is_named(how):
    with pytest.raises(pickle.PicklingError, match=r"index 30\b"):
        pymr.map(lambda x: (c for c in "ab") if slow(x) == 30 else x, range(N), **how)


@on(["auto", "threads", "thread pool"])
def test_results_that_are_all_generators_arrive(how):
    results = pymr.map(lambda x: slow(x + i for i in range(2)), range(N), **how)
    assert [list(result) for result in results] == [[x, x + 1] for x in range(N)]


@on(["fork", "process pool"])
def test_a_result_that_cannot_be_loaded_is_an_error(how):
    with pytest.raises((ValueError, pickle.PickleError), match="not a number"):
        pymr.map(lambda x: Unloadable() if x == 30 else x, range(N), **how)


@on(INHERITING)
def test_unpicklable_items_work_where_they_are_inherited(how):
    items = [*range(30), memoryview(b"ab"), *range(9)]
    assert pymr.map(lambda x: slow(type(x)), items, **how) == [type(x) for x in items]


@on(["process pool", "processes"])
def test_an_unpicklable_item_is_named(how):
    with pytest.raises(pickle.PicklingError, match=r"index 30\b"):
        pymr.map(repr, [*range(30), threading.Lock(), 31], **how)


@on(["process pool", "processes"])
def test_an_unpicklable_function_is_named(how):
    lock = threading.Lock()

    def guarded(x):
        with lock:
            return x

    with pytest.raises(pickle.PicklingError, match="guarded|`lock`"):
        pymr.map(guarded, range(N), **how)
