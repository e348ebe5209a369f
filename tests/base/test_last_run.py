import threading
import time
import warnings

import numpy as np
import pytest

import pymr
from tests.engines.support import N, slow
from tests.support import collatz_steps, run_script, where_auto_forks


def test_there_is_none_before_any_call():
    assert run_script("import pymr; print(pymr.last_run())") == "None"


def test_each_thread_has_its_own():
    pymr.map(str, range(3))
    other = threading.Thread(target=pymr.map, args=(str, range(7)))
    other.start()
    other.join()
    assert pymr.last_run().items == 3


def test_a_compiled_job_counts_native_and_failed_items():
    xs = [1, 0, 2**70, 5] * 25
    pymr.map(lambda x: 10 // x, xs, engine="native", on_error="return", workers=2)
    run = pymr.last_run()
    assert (run.items, run.native, run.failed, run.engine) == (100, 50, 25, "native")
    assert str(run).startswith("100 items (25 failed, 50 native) took ")


def test_a_call_that_raises_counts_up_to_its_item():
    with pytest.raises(ZeroDivisionError):
        pymr.map(lambda x: 1 / x, [3, 2, 0, 1])
    assert pymr.last_run()[:3] == (3, 0, 1)


@pytest.mark.parametrize("engine", ["threads", "fork", "processes"])
def test_a_named_engine_is_named(engine):
    pymr.map(lambda x: int(str(x)[:-1]), range(20), engine=engine, workers=3, on_error="return")
    run = pymr.last_run()
    assert (run.items, run.failed, run.engine, run.workers) == (20, 10, engine, 3)


def test_workers_report_their_native_items():
    pymr.map(collatz_steps, range(1, 200_001), engine="fork", workers=2)
    assert pymr.last_run().native > 0


def test_an_inner_call_does_not_replace_the_outer():
    pymr.map(lambda n: pymr.map(str, range(n)), [5, 6])
    assert pymr.last_run().items == 2


@pytest.mark.parametrize(
    "call",
    [
        lambda xs: pymr.filter(None, xs),
        lambda xs: list(pymr.imap(str, xs)),
        lambda xs: pymr.reduce("sum", xs),
        lambda xs: pymr.reduce(max, xs),
        lambda xs: pymr.reduce_by_key("count", xs),
        lambda xs: pymr.map_reduce(lambda x: [(x % 3, x)], "sum", xs),
        lambda xs: pymr.sort(xs),
        lambda xs: pymr.argsort(xs, key=abs),
        lambda xs: pymr.quantile(xs, 0.5),
        lambda xs: pymr.quantile(xs, 0.5, tolerance=0.1),
    ],
)
@pytest.mark.parametrize("container", [list, np.array, lambda xs: (x for x in xs)])
def test_every_operation_counts_its_items(call, container):
    call(container(range(5000)))
    assert pymr.last_run().items == 5000
    assert pymr.last_run().seconds > 0


def test_files_count_their_words_and_rows(tmp_path):
    path = tmp_path / "fruit.csv"
    path.write_text("name,kg\nfig,1\nsour cherry,2\nfig,3\n")
    pymr.reduce_by_key("count", pymr.words(path))
    assert pymr.last_run().items == 5
    pymr.table(path).group(["name"], [("sum", "kg")])
    assert pymr.last_run().items == 3


@where_auto_forks
def test_it_says_why_a_job_neither_compiled_nor_left():
    seen = []
    pymr.map(lambda x: seen.append(slow(x)), range(3 * N), workers=2)
    run = pymr.last_run()
    assert (run.engine, run.workers) == ("serial", 1)
    assert "does not compile" in run.reason and "`seen`" in run.reason


def performance_warnings(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", pymr.PerformanceWarning)
        call()
    return [str(each.message) for each in caught if each.category is pymr.PerformanceWarning]


@where_auto_forks
def test_a_job_that_mostly_waits_is_told_to_pass_workers(monkeypatch):
    monkeypatch.setenv("PYMR_WORKERS", "2")
    (message,) = performance_warnings(lambda: pymr.map(lambda _: time.sleep(0.1), range(26)))
    assert "workers=" in message and "workers=" in pymr.last_run().reason
    assert not performance_warnings(lambda: pymr.map(time.sleep, [0.1] * 26, workers=2))


def reused_buffer():
    buffer = [0]
    for buffer[0] in range(11):
        yield buffer


@pytest.mark.parametrize(
    "xs, reason", [(lambda: [[0]], "too little work"), (reused_buffer, "one at a time")]
)
def test_a_long_job_on_one_core_warns_with_the_true_reason(xs, reason):
    pause = 1.1 / len(list(xs()))
    (message,) = performance_warnings(
        lambda: pymr.map(lambda _: time.sleep(pause), xs(), workers=2)
    )
    assert reason in message
