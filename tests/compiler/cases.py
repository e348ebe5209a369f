"""Tables of small functions of one integer `n`, which are compiled together and checked.

In a table, a paragraph that has a `return` or is indented is the body of one function. Any other
has a function on each line, which gives the value of its last expression.
"""

import ast
import textwrap

import pymr
from benchmarks.exactness import fingerprint
from tests.compiler.oracle import define, interpret

PRELUDE = """
import collections, copy, dataclasses, enum, functools, operator
from collections import OrderedDict
from tests.compiler.typed.prelude import *

def numbers(n):
    return [(n + 3) * k * k % 11 for k in range(n)]
"""
VALUES = range(8)


def bodies(table):
    for paragraph in textwrap.dedent(table).strip().split("\n\n"):
        if "return " in paragraph or "\n " in paragraph:
            yield paragraph
            continue
        for line in paragraph.splitlines():
            *first, last = map(ast.unparse, ast.parse(line).body)
            yield "\n".join([*first, f"return {last}"])


def combined(cases, module):
    """The source of `f(case, n)`. With no such case it gives None, so some path compiles."""
    parts = [PRELUDE, textwrap.dedent(module)]
    parts += (f"def case_{k}(n):\n{textwrap.indent(body, '    ')}" for k, body in enumerate(cases))
    parts.append("def f(case, n):")
    parts += (f"    if case == {k}: return case_{k}(n)" for k in range(len(cases)))
    return "\n".join(parts)


def fault(cases, module, is_native):
    f = define(combined(cases, module))
    rows = [(case, n) for case in range(len(cases) + 1) for n in VALUES]
    outcomes = pymr.map(f, *zip(*rows, strict=True), engine="native", on_error="return")
    run = pymr.last_run()
    for row, outcome in zip(rows, outcomes, strict=True):
        if fingerprint(outcome) != fingerprint(expected := interpret(f, row)):
            return f"gave {outcome!r} for {row[1]}, not {expected!r}"
    if is_native and run.native < len(rows):
        raised = [outcome for outcome in outcomes if isinstance(outcome, Exception)]
        return f"left {len(rows) - run.native} items: {raised[:1] or run.reason}"
    return None


def _check(table, module, is_native):
    cases = list(bodies(table))
    if together := fault(cases, module, is_native):
        alone = (f"{c}\n  -> {found}" for c in cases if (found := fault([c], module, is_native)))
        raise AssertionError("\n".join(alone) or together)


def check_native(table, module=""):
    """Every item runs natively, and gives what the interpreter gives."""
    _check(table, module, is_native=True)


def check_exact(table, module=""):
    """For what compiled code may leave to the interpreter, but must not get wrong."""
    _check(table, module, is_native=False)
