"""An exception from another process has frames that tools can read."""

import gc
import io
import pdb
import pickle
import traceback
import weakref

import numpy as np
import pytest

import pymr
from tests.engines.support import on

ELSEWHERE = ["fork", "process pool"]


class Touchy(list):
    def __repr__(self):
        raise SystemExit("user code ran")

    __len__ = __iter__ = __reduce__ = __repr__


def divide(x, *rest, by=0):
    label, pair, table, scalar = "ratio", (1, 2.5), {"a": [None, True]}, np.float32(2)
    text, numbers, huge, array, touchy = "x" * 10**6, [0] * 10**6, 10**5000, np.ones(9), Touchy()
    ring = [touchy]
    ring.append(ring)
    return 1 + x / by + 2


def outer(x):
    def middle():
        return [
            divide(
                x,
            )
        ]

    del_me = middle
    del x
    x = 7
    return del_me()


def raised(f, how):
    with pytest.raises(Exception) as caught:
        pymr.map(f, [7, 7], **how)
    return caught.value


def last(error):
    trace = error.__traceback__
    while trace.tb_next:
        trace = trace.tb_next
    return trace


def places(error):
    summaries = traceback.extract_tb(error.__traceback__)[-3:]
    codes = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)][-3:]
    return [
        (s.filename, s.name, s.lineno, s.end_lineno, s.colno, s.end_colno, s.line)
        + (code.co_firstlineno, code.co_qualname)
        for s, code in zip(summaries, codes)
    ]


@on([*ELSEWHERE, "processes"])
def test_frames_have_the_places_of_the_loops_own(how):
    with pytest.raises(ZeroDivisionError) as local:
        outer(7)
    error = raised(outer, how)
    assert places(error) == places(local.value)
    assert traceback.format_tb(last(error)) == traceback.format_tb(last(local.value))
    assert last(error).tb_lasti >= 0
    assert last(error).tb_frame.f_lineno == last(error).tb_lineno


@on(ELSEWHERE)
def test_a_function_that_is_sent_by_value_keeps_its_file(how):
    error = raised(lambda x: x / 0, how)
    assert last(error).tb_frame.f_code.co_filename == __file__


@on(ELSEWHERE)
def test_small_plain_locals_arrive_and_the_rest_are_named(how):
    variables = dict(last(raised(divide, how)).tb_frame.f_locals)
    small = {"x": 7, "by": 0, "rest": (), "label": "ratio", "pair": (1, 2.5), "scalar": 2}
    assert {name: variables[name] for name in small} == small
    assert variables["table"] == {"a": [None, True]}
    kinds = {"text": "str", "numbers": "list", "huge": "int", "array": "ndarray"}
    for name, kind in {**kinds, "touchy": "Touchy"}.items():
        assert repr(variables[name]) == f"<{kind} left in the worker>"
    assert len(pickle.dumps(variables)) < 1000


@on(ELSEWHERE)
def test_globals_are_those_of_the_module(how):
    assert last(raised(divide, how)).tb_frame.f_globals is globals()
    namespace = {"__name__": "not_loaded"}
    exec("def f(x): return x.missing", namespace)
    assert last(raised(namespace["f"], how)).tb_frame.f_globals["__name__"] == "not_loaded"


@on(ELSEWHERE)
def test_pdb_shows_the_line_the_arguments_and_the_variables(how):
    screen = io.StringIO()
    commands = io.StringIO("list\nargs\np label, pair[1] * x, ELSEWHERE\nup\nwhere\nquit\n")
    debugger = pdb.Pdb(stdin=commands, stdout=screen, nosigint=True, readrc=False)
    debugger.reset()
    debugger.interaction(None, raised(outer, how).__traceback__)
    assert "->\t    return 1 + x / by + 2" in screen.getvalue()
    assert "x = 7\nby = 0\n" in screen.getvalue()
    assert f"('ratio', 17.5, {ELSEWHERE})" in screen.getvalue()
    assert "middle()" in screen.getvalue()


@on(ELSEWHERE)
def test_a_returned_error_keeps_no_frame_of_the_callers_alive(how):
    def call():
        buffer = np.ones(9)
        return weakref.ref(buffer), pymr.map(outer, [7, 7], on_error="return", **how)

    watched, errors = call()
    gc.collect()
    assert watched() is None
    assert all(frame.f_back is None for frame, _ in traceback.walk_tb(errors[0].__traceback__))


def test_frames_survive_a_second_journey():
    def nested(x):
        return pymr.map(outer, [x, x], engine="fork", workers=2)

    how = {"engine": "fork", "workers": 2}
    once, twice = raised(outer, how), raised(nested, how)
    assert places(twice) == places(once)
    assert repr(dict(last(twice).tb_frame.f_locals)) == repr(dict(last(once).tb_frame.f_locals))


@on(ELSEWHERE)
def test_a_deleted_parameter_and_a_module_body_are_shown(how):
    def forget(x):
        del x
        exec("1 / 0", {})

    report = traceback.TracebackException.from_exception(raised(forget, how))
    assert [frame.name for frame in report.stack][-2:] == ["forget", "<module>"]
