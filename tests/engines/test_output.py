import io
import logging
import re
import sys
import warnings
from contextlib import redirect_stderr, redirect_stdout
from logging.handlers import BufferingHandler

import pytest

import pymr
from tests.engines.support import EVERY, WARM, N, left_the_caller, on, slow, slow_pid
from tests.support import collatz_steps, run_script, where_auto_forks

log = logging.getLogger("tests.output")
NUMBERS = [str(x) for x in range(N)]


@pytest.fixture
def records():
    handler = BufferingHandler(capacity=10**6)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    yield handler.buffer
    log.removeHandler(handler)


def chatty(x):
    print(x)
    print(x, file=sys.stderr)
    log.warning("%d", x)
    warnings.warn(str(x), UserWarning)
    return slow_pid(x)


@on(EVERY)
@where_auto_forks
def test_prints_logs_and_warnings_arrive_once_in_item_order(how, records):
    with (
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
        pytest.warns(UserWarning) as caught,
    ):
        pids = pymr.map(chatty, range(N), **how)
    assert out.getvalue().split() == NUMBERS
    assert err.getvalue().split() == NUMBERS
    assert [record.getMessage() for record in records] == NUMBERS
    assert [str(w.message) for w in caught if w.category is UserWarning] == NUMBERS
    assert how["engine"] != "auto" or left_the_caller(pids)


@on(WARM)
def test_the_callers_log_level_applies(how, records):
    pymr.map(lambda x: (log.debug("hidden"), log.info("%d", slow(x))), range(N), **how)
    assert [record.getMessage() for record in records] == NUMBERS


@on(WARM)
def test_a_logged_exception_keeps_its_traceback(how, records):
    def report(x):
        try:
            return 1 / (slow(x) - 30)
        except ZeroDivisionError:
            log.exception("item %s", x)

    pymr.map(report, range(N), **how)
    (text,) = map(logging.Formatter().format, records)
    assert "item 30" in text and "ZeroDivisionError" in text


@on(WARM)
def test_output_up_to_a_failing_item_arrives(how, capsys):
    with pytest.raises(ZeroDivisionError):
        pymr.map(lambda x: print(slow(x)) or 1 / (x - 30), range(N), **how)
    assert capsys.readouterr().out.split()[:31] == NUMBERS[:31]


def test_output_buffered_before_a_fork_is_written_once():
    source = """
        import pymr
        print("before")
        pymr.map(print, range(4), engine="fork", workers=2)
    """
    assert run_script(source, PYTHONUNBUFFERED="").split() == ["before", "0", "1", "2", "3"]


def last_count(stream):
    return int(re.findall(r"(\d+)(?:/\d+|it|item)s? \[", stream)[-1])


@on(WARM)
def test_progress_counts_items_not_chunks(how, capsys):
    pymr.map(slow, range(25), progress=True, chunksize=10, **how)
    assert last_count(capsys.readouterr().err) == 25


@on(WARM)
def test_progress_counts_a_generators_items(how, capsys):
    pymr.map(slow, (x for x in range(25)), progress=True, chunksize=10, **how)
    assert last_count(capsys.readouterr().err) == 25


@pytest.mark.parametrize("engine", ["native", "serial"])
def test_progress_works_without_workers(engine, capsys):
    pymr.map(collatz_steps, range(1, 26), progress=True, chunksize=10, engine=engine)
    assert last_count(capsys.readouterr().err) == 25
