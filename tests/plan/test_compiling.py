"""Compiling in the midst of a job: long items, batches and Ctrl-C."""

import signal
import threading

import pytest

import pymr
from pymr._plan import compile_costs
from pymr._plan.compile_costs import Stake
from pymr._plan.footprint import Footprint
from tests.compiler.oracle import define
from tests.support import collatz_steps, run_script

# Minutes in the interpreter, and a moment natively.
ENDLESS = 3 * 10**9
COUNT = """
def f(n):
    {}
    total = 0
    for i in range(n):
        {}
        total = i
    return total
"""


@pytest.fixture
def eager(monkeypatch):
    """Compiling is taken to cost nothing."""
    monkeypatch.setattr(Stake, "covers", lambda self, cost: True)
    monkeypatch.setattr(compile_costs, "_SHORTEST_TRANSLATION", 60.0)


def test_a_tiny_job_does_not_import_the_compiler():
    script = """
        import math, sys, pymr
        TABLE = [1, 2, 3]
        def f(n):
            return sum(math.gcd(n, i) * TABLE[i % 3] for i in range(n))
        for items in (1, 10, 40):
            assert pymr.map(f, range(items)) == list(map(f, range(items)))
        print("pymr._compiler" in sys.modules)
    """
    assert run_script(script) == "False"


def test_a_large_program_needs_a_longer_job():
    small, large = map(compile_costs.seconds_to_generate, (50, 5000))
    assert Stake(0.3).covers(small) and not Stake(0.3).covers(large) and Stake(3.0).covers(large)


@pytest.mark.parametrize(
    "source",
    [
        COUNT.format("", ""),
        COUNT.format("if n < 0: print(n)", ""),
        COUNT.format("if n < 0: raise ValueError(f'{n}')", ""),
        "BIG = [0] * 300_000" + COUNT.format("n += BIG[0]", ""),
        "def f(n):\n try:\n  for i in range(n): pass\n finally:\n  n = 0\n return i",
        "def f(n):\n try:\n  for i in range(n): pass\n except KeyError:\n  return 0\n return i",
    ],
)
@pytest.mark.parametrize("before", [0, 100])
def test_an_item_that_would_take_minutes_goes_native(source, before):
    assert pymr.map(define(source), [1] * before + [ENDLESS])[-1] == ENDLESS - 1


def test_it_goes_native_on_another_thread_too():
    results = []
    f = define(COUNT.format("", ""))
    thread = threading.Thread(target=lambda: results.extend(pymr.map(f, [ENDLESS])), daemon=True)
    thread.start()
    thread.join()
    assert results == [ENDLESS - 1]


def test_the_programs_own_timer_signal_is_left_alone():
    def handler(*_):
        pass

    previous = signal.signal(signal.SIGVTALRM, handler)
    try:
        assert pymr.map(define(COUNT.format("", "")), [ENDLESS]) == [ENDLESS - 1]
        assert signal.getsignal(signal.SIGVTALRM) is handler
    finally:
        signal.signal(signal.SIGVTALRM, previous)


@pytest.mark.parametrize(
    "setup, effect",
    [
        ("first = True", "global first\n    if first: first = False; n += 1"),
        ("todo = {'k': 1}", "n += todo.pop('k') if 'k' in todo else 0"),
        ("import numpy; seen = numpy.zeros(1)", "if not seen[0]: seen[0] = 1; n += 1"),
        ("class C: on = 1", "if C.on: C.on = 0; n += 1"),
        ("", "if n > 0: print(n)"),
    ],
)
def test_a_long_item_that_has_had_an_effect_is_not_run_again(eager, capsys, setup, effect):
    source = setup + COUNT.format(effect, "")
    f = define(source)
    got = pymr.map(f, [2_000_000]), capsys.readouterr().out
    assert got == ([define(source)(2_000_000)], capsys.readouterr().out)


def test_a_long_item_that_has_changed_itself_is_not_run_again(eager):
    def f(row):
        extra = 0
        if len(row) < 2:
            row.append(0)
            extra = 1
        for _ in range(row[0]):
            pass
        return extra

    assert pymr.map(f, [[3_000_000]]) == [1]


def test_a_generator_that_has_yielded_is_not_run_again(eager):
    def pairs(n):
        yield "before", 1
        for _ in range(n):
            pass

    assert pymr.map_reduce(pairs, "sum", [3_000_000]) == {"before": 1}


@pytest.mark.parametrize(
    "handler, catches",
    [
        ("except (KeyError, builtins.OSError): pass", False),
        ("except KeyError as error: return error\n except ValueError: pass", False),
        ("except KeyError: pass\n except: pass", True),
        ("except BaseException: pass", True),
        ("finally: x = 0", True),
    ],
)
def test_handlers_that_would_catch_an_abandonment_are_known(handler, catches):
    f = define(f"def f(x):\n try: return x[0]\n {handler}")
    assert Footprint(f).catches_everything == catches


def test_a_footprint_gives_up_before_it_has_read_a_whole_library():
    helpers = "".join(f"def g{i}(x): return g{i + 1}(x) * x + {i}\n" for i in range(1500))
    footprint = Footprint(define(helpers + "def f(x): return g0(x)"))
    assert not footprint.is_complete and not footprint.is_unchanged()


@pytest.mark.parametrize("workers", [1, 2])
def test_batches_join_up(monkeypatch, workers):
    monkeypatch.setattr("pymr._driver.compiled.CompiledStep._best_size", lambda *_: 40_000)
    xs = [2**62 + 1 if i % 9973 == 0 else i for i in range(1, 150_000)]
    small = [x for x in xs if x < 2000]
    results = pymr.map(collatz_steps, xs, engine="native", workers=workers)
    assert (len(results), results[::997]) == (len(xs), list(map(collatz_steps, xs[::997])))
    assert results[9972::9973] == [collatz_steps(2**62 + 1)] * 15
    assert pymr.filter(lambda x: x < 2000, xs, engine="native", workers=workers) == small
    with pytest.raises(ZeroDivisionError) as caught:
        pymr.map(lambda x: 1 / (x - 130_001), xs, engine="native", workers=workers)
    assert "index 130000" in caught.value.__notes__[0]


def test_ctrl_c_is_heard_while_llvm_works():
    script = """
        import os, signal, threading, pymr
        from pymr._compiler.backend import jit
        generate, heard = jit._object_code, threading.Event()
        def slowly(*args):
            with jit._llvm_lock:
                os.kill(os.getpid(), signal.SIGINT)
                assert heard.wait(30)
            return generate(*args)
        jit._object_code = slowly
        square = lambda x: x * x
        try:
            pymr.map(square, [3], engine="native")
        except KeyboardInterrupt:
            jit._object_code = generate
            heard.set()
        print(heard.is_set(), pymr.map(square, [3], engine="native"))
        print(pymr.map(square, [3, 4], engine="fork"))
    """
    assert run_script(script).split("\n") == ["True [9]", "[9, 16]"]
