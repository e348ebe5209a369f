"""The interpreter as the oracle for compiled code."""

import warnings

import pymr
from benchmarks.exactness import fingerprint, run_natively
from tests.compiler.programs import arguments, program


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


def check_program(seed, items):
    """Check one generated program; return the number of items that ran natively."""
    source, rows = program(seed), arguments(seed, items)
    # NumPy warns of overflow, and Python of `~True`.
    with warnings.catch_warnings(action="ignore"):
        f = define(source)
        # The native engine may refuse a function that can only raise.
        if all(isinstance(interpret(f, row), Exception) for row in rows):
            return 0
        return check_against_interpreter(source, rows)
