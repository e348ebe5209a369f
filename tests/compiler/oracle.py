"""The interpreter as the oracle for compiled code."""

import sys

import pymr


def fingerprint(outcome):
    """Equal only for the same type and bits, or the same exception and message.

    All NaNs count as one: the sign of a computed NaN varies between builds of CPython itself.
    """
    if isinstance(outcome, Exception):
        return type(outcome), str(outcome)
    if isinstance(outcome, float):
        return type(outcome), outcome.hex()
    if isinstance(outcome, complex):
        return type(outcome), outcome.real.hex(), outcome.imag.hex()
    return type(outcome), outcome


def define(source):
    """The function `f` that the source defines, with globals of its own."""
    namespace = {"__name__": "generated"}
    exec(compile(source, "<generated>", "exec"), namespace)
    return namespace["f"]


def interpret(f, row):
    try:
        return f(*row)
    except Exception as error:
        return error


def run_natively(f, rows):
    """pymr's outcomes, and how many of them it left to the interpreter."""
    interpreted = 0

    def count_calls(frame, event, _):
        nonlocal interpreted
        interpreted += event == "call" and frame.f_code is f.__code__

    columns = [list(column) for column in zip(*rows, strict=True)]
    previous = sys.getprofile()
    sys.setprofile(count_calls)
    try:
        outcomes = pymr.map(f, *columns, engine="native", on_error="return")
    finally:
        sys.setprofile(previous)
    return outcomes, interpreted


def check_against_interpreter(source, rows):
    """Fail on any difference; return the number of rows that ran natively."""
    f = define(source)
    if not pymr.explain(f, *zip(*rows, strict=True)).compiled:
        return 0
    outcomes, interpreted = run_natively(f, rows)
    differences = [
        f"f{row!r} gave {outcome!r}, not {expected!r}"
        for row, outcome in zip(rows, outcomes, strict=True)
        if fingerprint(outcome) != fingerprint(expected := interpret(f, row))
    ]
    if differences:
        summary = f"{len(differences)} of {len(rows)} items differ"
        raise AssertionError("\n".join([summary, *differences[:8], source]))
    return len(rows) - interpreted
