"""Checks expressions of `x` and `y` on every pair of edge values, with warnings as errors."""

import itertools
import sys
import warnings

import numpy as np

import pymr
from benchmarks.exactness import fingerprint
from tests.compiler.oracle import define, interpret

SIGNALLING_NAN = np.array([0x7FF0_0000_0000_07A2], np.uint64).view(float)
# How an operand is made from the edge value at `i`.
FORMS = {
    "python": "{0}[{1}].item()",
    "scalar": "{0}[{1}]",
    "small": "np.array([{0}[{1}], {0}[1]])",
    "array": "{0}_ROWS[{1}]",
}


def edge_values(code):
    dtype = np.dtype(code)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind != "f":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        return np.array([0, 1, 2, 7, 70, high // 3, high, *([-1, -5, low] if low else [])], dtype)
    limits = np.finfo(dtype)
    usual = [0.0, 1.0, -0.0, 0.5, 2.0, -1.0, -2.5, 0.3, 1234.567, np.inf, -np.inf, np.nan]
    values = np.array([*usual, limits.max, -limits.max, limits.smallest_subnormal], dtype)
    return np.concatenate([values, SIGNALLING_NAN]) if dtype == float else values


def function_of(expressions, x, y):
    """`x` and `y` are each a form and a dtype, as in "array i4"."""
    (x_form, x_code), (y_form, y_code) = x.split(), y.split()
    lines = [
        "import math, numpy as np",
        "def plain(r): return (r.shape, [z for z in r]) if isinstance(r, np.ndarray) else r",
        "def f(case, i, j):",
        f"    x, y = {FORMS[x_form].format('X', 'i')}, {FORMS[y_form].format('Y', 'j')}",
    ]
    for case, expression in enumerate(expressions):
        *statements, last = expression.split("; ")
        body = "\n".join([*statements, f"return plain({last})"]).replace("\n", "\n        ")
        lines.append(f"    if case == {case}:\n        {body}")
    f = define("\n".join(lines))
    for name, values in (("X", edge_values(x_code)), ("Y", edge_values(y_code))):
        rows = np.repeat(values[:, None], 19, axis=1)
        rows[:, 1::2] = 1
        f.__globals__.update({name: values, f"{name}_ROWS": rows})
    return f


def faults(expressions, x, y):
    """The wrong outcomes, and the silent items that were interpreted: lists of descriptions."""
    f = function_of(expressions, x, y)
    xs, ys = f.__globals__["X"], f.__globals__["Y"]
    rows = list(itertools.product(range(len(expressions) + 1), range(len(xs)), range(len(ys))))
    wrong, interpreted = [], set()

    def note(frame, event, _):
        if frame.f_code is f.__code__ and event == "call":
            interpreted.add(tuple(frame.f_locals[name] for name in ("case", "i", "j")))

    def describe(row):
        return f"{expressions[row[0]]} of {x} {xs[row[1]]} and {y} {ys[row[2]]}"

    with warnings.catch_warnings(action="error"):
        expected = {row: interpret(f, row) for row in rows}
        sys.setprofile(note)
        try:
            outcomes = pymr.map(f, *zip(*rows, strict=True), engine="native", on_error="return")
        finally:
            sys.setprofile(None)
    for row, outcome in zip(rows, outcomes, strict=True):
        if fingerprint(outcome) != fingerprint(expected[row]):
            wrong.append(f"{describe(row)} gave {outcome!r}, not {expected[row]!r}")
    silent = (row for row in sorted(interpreted) if not isinstance(expected[row], Exception))
    return wrong, [describe(row) for row in silent]


def check(expressions, x, y="python ?", may_leave=()):
    """A silent item may be interpreted only if its description has a word of `may_leave`."""
    wrong, left = faults([each.strip() for each in expressions.split(" | ")], x, y)
    assert not wrong, "\n".join(wrong[:10])
    left = [each for each in left if not any(word in each for word in may_leave)]
    assert not left, "\n".join(left[:10])
