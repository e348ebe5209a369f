import _thread
import itertools
import threading
import time

import pytest

from pymr._base.threads import in_order
from tests.support import interrupted, run_script


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("count", [0, 1, 2, 50])
def test_results_come_in_order(threads, count):
    def work(n):
        time.sleep(n % 3 / 2000)
        return -n

    assert list(in_order(work, range(count), threads)) == [-n for n in range(count)]


def test_items_run_at_once_and_on_no_more_threads_than_were_asked_for():
    together = threading.Barrier(3, timeout=10)

    def work(_):
        together.wait()
        return threading.get_ident()

    assert len(set(in_order(work, range(3), 3))) == 3
    assert len(set(in_order(lambda _: threading.get_ident(), range(999), 3))) <= 3


def test_the_caller_reads_a_bounded_way_ahead():
    readers = []
    results = in_order(str, (readers.append(threading.get_ident()) for _ in itertools.count()), 3)
    assert not readers
    next(results)
    results.close()
    assert readers == [threading.get_ident()] * 6


@pytest.mark.parametrize("fails_in_work", [True, False])
def test_an_error_comes_after_the_earlier_results(fails_in_work):
    work, items = (lambda n: 6 // n), [3, 2, 1, 0, None]
    results = in_order(work, items, 2) if fails_in_work else in_order(int, map(work, items), 2)
    assert list(itertools.islice(results, 3)) == [2, 3, 6]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_no_work_is_running_after_closing_or_ctrl_c():
    running = set()

    def work(n):
        running.add(n)
        try:
            time.sleep(0.02)
        finally:
            running.remove(n)

    results = in_order(work, itertools.count(), 4)
    next(results)
    results.close()
    assert not running
    with interrupted(0.05):
        list(in_order(work, itertools.count(), 4))
    assert not running


def test_the_caller_does_everything_if_no_thread_begins(monkeypatch):
    monkeypatch.setattr(_thread, "start_new_thread", lambda *_: None)
    assert list(in_order(abs, range(-9, 0), 3)) == list(range(9, 0, -1))


def test_an_unfinished_iterator_does_not_hold_up_the_exit():
    run_script(
        """
        import itertools, time
        from pymr._base.threads import in_order
        results = in_order(time.sleep, itertools.repeat(0.01), 3)
        next(results)
    """,
        timeout=20,
    )
