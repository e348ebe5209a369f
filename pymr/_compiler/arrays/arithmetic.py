"""The ufuncs whose results IEEE or integer arithmetic fixes, for one element at a time.

A method has its ufunc's name, and takes nodes of the dtype that NumPy's loop would be given.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pymr._compiler.arrays import casts, float_errors
from pymr._compiler.arrays.elements import Bools, Elements, Integers
from pymr._compiler.arrays.float_errors import DIVIDE, INVALID, OVER, UNDER
from pymr._compiler.arrays.values import DType
from pymr._compiler.ir.nodes import Builder, Kind, Node, constant
from pymr._compiler.types import operators

COMPARISONS = {
    "less": "<",
    "less_equal": "<=",
    "equal": "==",
    "not_equal": "!=",
    "greater": ">",
    "greater_equal": ">=",
}
Compute = Callable[..., Node]


class Floats(Elements):
    """A double rounded to a single is the single's own result, for each of these operations."""

    def _rounded(self, op: str, *operands: Node) -> Node:
        result = self.b.emit(op, *operands)
        return self.b.emit("round_to_single", result) if self.dtype.itemsize == 4 else result

    def _checked(self, op: str, *operands: Node) -> Node:
        result = self._rounded(op, *operands)
        if op in ("mul", "div"):
            float_errors.without_underflow(self.b, self.errors, self.dtype, result, *operands)
        return float_errors.checked(self.b, self.errors & ~UNDER, result, *operands)

    def add(self, x: Node, y: Node) -> Node:
        return self._checked("add", x, y)

    def subtract(self, x: Node, y: Node) -> Node:
        return self._checked("sub", x, y)

    def multiply(self, x: Node, y: Node) -> Node:
        return self._checked("mul", x, y)

    def divide(self, x: Node, y: Node) -> Node:
        b, errors = self.b, self.errors
        if bool(errors & DIVIDE) == bool(errors & OVER):
            return self._checked("div", x, y)
        result = self._rounded("div", x, y)
        errors = float_errors.without_underflow(b, errors, self.dtype, result, x, y)
        tests = (float_errors.is_silent(b, errors, cause, result, x, y) for cause in (DIVIDE, OVER))
        b.guard(b.select(b.emit("==", y, 0.0), *tests))
        return result

    def square(self, x: Node) -> Node:
        return self.multiply(x, x)

    def reciprocal(self, x: Node) -> Node:
        return self.divide(constant(1.0), x)

    def sqrt(self, x: Node) -> Node:
        return self._checked("sqrt", x)

    def floor(self, x: Node) -> Node:
        return self._checked("floor", x)

    def ceil(self, x: Node) -> Node:
        return self._checked("ceil", x)

    def trunc(self, x: Node) -> Node:
        return self._checked("trunc", x)

    def rint(self, x: Node) -> Node:
        return self._checked("rint", x)

    def negative(self, x: Node) -> Node:
        return self.b.emit("neg", x)

    def absolute(self, x: Node) -> Node:
        return self.b.emit("fabs", x)

    fabs = absolute

    def sign(self, x: Node) -> Node:
        b = self.b
        others = b.select(b.emit("==", x, 0.0), 0.0, x)
        return b.select(b.emit(">", self.absolute(x), 0.0), b.emit("copysign", 1.0, x), others)

    def copysign(self, x: Node, y: Node) -> Node:
        # The sign of a computed NaN depends on how the C compiler ordered the operands.
        self.b.guard(self.b.emit("==", y, y))
        return self.b.emit("copysign", x, y)

    def signbit(self, x: Node) -> Node:
        return self.b.emit("<", self.copysign(constant(1.0), x), 0.0)

    def isnan(self, x: Node) -> Node:
        return self.b.emit("!=", x, x)

    def isinf(self, x: Node) -> Node:
        return self.b.emit("==", self.absolute(x), math.inf)

    def isfinite(self, x: Node) -> Node:
        return operators.is_finite(self.b, x)

    def extreme(self, symbol: str, x: Node, y: Node, like: Any, skips_nan: bool = False) -> Node:
        """The one that is `symbol` the other, with 0.0 against -0.0 decided as by `like`."""
        b, first_wins = self.b, like and _first_wins_ties(like, self.dtype)
        if first_wins is None:
            bits = [b.emit("bitcast", each, kind=Kind.INT) for each in (x, y)]
            b.guard(b.emit("or", b.emit("!=", x, y), b.emit("==", *bits)))
        for each in (x, y) if skips_nan else ():
            float_errors.quiet(b, INVALID, each)
        is_first = b.emit(f"{symbol}=" if first_wins else symbol, x, y)
        return b.select(b.emit("or", is_first, self.isnan(y if skips_nan else x)), x, y)

    def minimum(self, x: Node, y: Node) -> Node:
        return self.extreme("<", x, y, np.minimum)

    def maximum(self, x: Node, y: Node) -> Node:
        return self.extreme(">", x, y, np.maximum)

    def fmin(self, x: Node, y: Node) -> Node:
        return self.extreme("<", x, y, None, skips_nan=True)

    def fmax(self, x: Node, y: Node) -> Node:
        return self.extreme(">", x, y, None, skips_nan=True)


@functools.cache
def _first_wins_ties(function: Callable[[Any, Any], Any], dtype: DType) -> bool | None:
    """It depends on the machine and on NumPy's version. None if it also depends on the place."""
    outcomes: set[bool] = set()
    for zero in (0.0, -0.0):
        x, y = (np.full(67, each, dtype) for each in (zero, -zero))
        for pair in ((x, y), (x[::2], y[::-2]), (x, y[0]), (x[0], y), (x[0], y[0])):
            outcomes.update(np.ravel(np.signbit(function(*pair)) == np.signbit(zero)).tolist())
    return outcomes.pop() if len(outcomes) == 1 else None


_BY_KIND: dict[str, type[Elements]] = {"b": Bools, "i": Integers, "u": Integers, "f": Floats}


def elements(b: Builder, dtype: DType, errors: int, reports_wraps: bool = False) -> Elements:
    return _BY_KIND[dtype.kind](b, dtype, errors, reports_wraps)


def exact(name: str, dtype: DType, errors: int, reports_wraps: bool = False) -> Compute | None:
    """`compute(builder, *nodes)` for the ufunc of that name, unless it needs NumPy's own loop."""
    if name in COMPARISONS:
        return functools.partial(compare, COMPARISONS[name])
    if not hasattr(_BY_KIND[dtype.kind], name):
        return None
    return lambda b, *nodes: elements(b, dtype, errors, reports_wraps).apply(name, *nodes)


def compare(symbol: str, b: Builder, x: Node, y: Node) -> Node:
    """Two floats, or integers of any kinds."""
    if x.kind is Kind.FLOAT:
        return b.emit(symbol, x, y)
    if Kind.UNSIGNED not in (x.kind, y.kind):
        return b.emit(symbol, casts.as_word(b, x), casts.as_word(b, y))
    left, right = (
        each if each.kind is Kind.UNSIGNED else casts.as_word(b, each) for each in (x, y)
    )
    return b.emit(symbol, *(b.emit("recast", each, kind=Kind.WIDE) for each in (left, right)))
