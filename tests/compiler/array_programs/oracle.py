"""The plain loop as the oracle for array programs."""

import random
import warnings
from itertools import combinations
from string import digits

import numpy as np

import pymr
from benchmarks.exactness import fingerprint
from tests.compiler.array_programs.programs import program
from tests.compiler.array_programs.shrinking import shrink
from tests.compiler.oracle import interpret
from tests.compiler.typed.oracle import REFUSAL, Tally

SHOWN = 3
AGAIN = "in the second call, "


class RefusedError(Exception):
    """The native engine does not take the function."""


def arrays_in(value):
    if isinstance(value, np.ndarray):
        return [value]
    if isinstance(value, dict | list | tuple):
        parts = value.values() if isinstance(value, dict) else value
        return [array for part in parts for array in arrays_in(part)]
    return []


def layout(array):
    """A stride that is never stepped along does not count."""
    steps = zip(array.strides, array.shape, strict=True)
    strides = [stride if size > 1 and array.size else None for stride, size in steps]
    return array.dtype.char, array.shape, strides, array.flags.writeable


def sharing(results, inputs):
    pairs = [*combinations(results, 2), *((a, b) for a in results for b in inputs)]
    return [(a is b, np.shares_memory(a, b)) for a, b in pairs]


def state_of(value):
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if isinstance(value, np.random.SeedSequence):
        return value.state
    if value is random or isinstance(value, random.Random):
        _, words, spare = value.getstate()
        return hash(words), spare
    return value


def loop(made, f, columns, tally):
    # Given an array, `map` gives one.
    if made.seed is not None or isinstance(columns[0], np.ndarray):
        return pymr.serial.map(f, *columns, seed=made.seed, on_error=made.on_error)
    rows = zip(*columns, strict=True)
    return [f(*row) if made.on_error == "raise" else interpret(f, row) for row in rows]


def natively(made, f, columns, tally):
    before = pymr.last_run()
    try:
        return pymr.map(f, *columns, engine="native", seed=made.seed, on_error=made.on_error)
    except (TypeError, ValueError) as error:
        if REFUSAL not in str(error):
            raise
        tally.items += len(columns[0])
        tally.refusals[pymr.explain(f, *columns).reason or str(error)] = 1
        before = pymr.last_run()
        raise RefusedError from error
    finally:
        if (run := pymr.last_run()) is not before:
            tally.items, tally.native = tally.items + run.items, tally.native + run.native
            if run.native < run.items - run.failed:
                tally.bails[run.reason or "no reason given"] = 1


def observe_call(made, namespace, run, tally):
    """All that a caller could see, by name."""
    columns, (action, errors) = namespace["COLUMNS"], made.policy
    with warnings.catch_warnings(record=True, action=action) as warned, np.errstate(**errors):
        try:
            outcomes = run(made, namespace["f"], columns, tally)
        except RefusedError:
            raise
        except Exception as error:
            outcomes, raised = [], error
        else:
            raised = None
    captured = {name: namespace[name] for name in made.captured if name in namespace}
    seen = {"the error": raised}
    for k, outcome in enumerate(outcomes):
        results, inputs = arrays_in(outcome), arrays_in([captured, [c[k] for c in columns]])
        seen[f"result {k}"] = outcome
        seen[f"the layout of result {k}"] = list(map(layout, results))
        seen[f"the memory shared by result {k}"] = sharing(results, inputs)
    seen["the warnings"] = [(w.category, str(w.message), w.filename, w.lineno) for w in warned]
    seen |= {name: state_of(value) for name, value in captured.items()}
    for k, row in enumerate(zip(*columns, strict=True)):
        seen[f"item {k}"] = list(map(state_of, row))
    return seen | {"random": state_of(random), "np.random": np.random.get_state()}


def frozen(value):
    """Like `fingerprint`, but quick for arrays, and lasting. All NaNs count as one."""
    if type(value) is np.ndarray:
        is_nan = value != value
        return value.dtype, value.shape, is_nan.tobytes(), value[~is_nan].tobytes()
    if type(value) in (list, tuple) and arrays_in(value):
        return type(value), *map(frozen, value)
    return fingerprint(value)


def observe(made, run, tally, show=frozen):
    namespace = {"__name__": "generated"}
    exec(compile(made.source, "<generated>", "exec"), namespace)
    random.seed(0)
    np.random.seed(0)
    seen = {}
    for prefix in ["", AGAIN][: 1 + bool(made.change)]:
        exec(made.change if prefix else "", namespace)
        found = observe_call(made, namespace, run, tally)
        seen |= {prefix + name: show(value) for name, value in found.items()}
    return seen


def differences(made, run, tally):
    """The names of what differs from the loop."""
    expected = observe(made, loop, tally)
    try:
        given = observe(made, run, tally)
    except RefusedError:
        return []
    return [name for name in expected if given.get(name) != expected[name]]


def report(made, run):
    names = differences(made, run, Tally())
    with np.printoptions(floatmode="unique", threshold=40):
        given, expected = (observe(made, way, Tally(), repr) for way in (run, loop))
    lines = [
        f"{name} is\n    {given.get(name, 'missing'):.600}, not\n    {expected[name]:.600}"
        for name in names[:SHOWN]
    ]
    return "\n".join([*(lines or ["The difference comes and goes."]), "", str(made)])


def kinds(names):
    return [name.removeprefix(AGAIN).rstrip(digits) for name in names]


def check(made, run=natively):
    """Fail on any difference, showing the least program found that still has one."""
    tally = Tally()
    if found := differences(made, run, tally):
        kind = kinds(found)[0]
        least = shrink(made, lambda smaller: kind in kinds(differences(smaller, run, Tally())))
        raise AssertionError(report(least, run))
    return tally


def check_program(seed, run=natively):
    return check(program(seed), run)
