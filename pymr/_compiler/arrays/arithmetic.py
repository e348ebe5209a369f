"""The ufuncs whose results IEEE or integer arithmetic fixes, for one element at a time.

A method has its ufunc's name, and takes nodes of the dtype that NumPy's loop would be given.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pymr._compiler.arrays import casts, float_errors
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


class Elements:
    """`errors` are those that are watched. Only the operators of scalars report `wraps`."""

    def __init__(self, b: Builder, dtype: DType, errors: int, reports_wraps: bool = False) -> None:
        self.b = b
        self.dtype = dtype
        self.errors = errors
        self.reports_wraps = reports_wraps and errors & OVER

    def apply(self, name: str, *nodes: Node) -> Node:
        result: Node = getattr(self, name)(*nodes)
        return result

    def positive(self, x: Node) -> Node:
        return x

    conjugate = positive

    def _truth(self, x: Node) -> Node:
        return casts.cast(self.b, x, np.dtype(bool), self.errors)

    def logical_not(self, x: Node) -> Node:
        return self.b.negate(self._truth(x))

    def logical_and(self, x: Node, y: Node) -> Node:
        return self.b.emit("and", self._truth(x), self._truth(y))

    def logical_or(self, x: Node, y: Node) -> Node:
        return self.b.emit("or", self._truth(x), self._truth(y))

    def logical_xor(self, x: Node, y: Node) -> Node:
        return self.b.emit("xor", self._truth(x), self._truth(y))

    def isfinite(self, x: Node) -> Node:
        return constant(True)

    def isnan(self, x: Node) -> Node:
        return constant(False)

    isinf = isnan


class Bools(Elements):
    add = maximum = fmax = bitwise_or = Elements.logical_or
    multiply = minimum = fmin = bitwise_and = Elements.logical_and
    bitwise_xor = Elements.logical_xor
    invert = Elements.logical_not
    absolute = floor = ceil = trunc = Elements.positive


class Integers(Elements):
    """Its methods take and give signed words."""

    floor = ceil = trunc = Elements.positive

    def apply(self, name: str, *nodes: Node) -> Node:
        result = super().apply(name, *(casts.as_word(self.b, node) for node in nodes))
        return result if result.kind is Kind.BOOL else casts.from_word(self.b, result, self.dtype)

    def _wrapping(self, op: str, x: Node, y: Node) -> Node:
        b = self.b
        if not self.reports_wraps:
            return casts.wrapped(b, b.emit(op, x, y), self.dtype)
        if self.dtype == np.uint64:
            return self._unsigned(op, x, y)
        result = b.emit(f"checked_{op}" if self.dtype == np.int64 else op, x, y)
        # For an int64 too: it keeps the check, which Python's `int(a * b) % m` would drop.
        b.guard(casts.fits(b, result, self.dtype))
        return result

    def _unsigned(self, op: str, x: Node, y: Node) -> Node:
        b = self.b
        if op == "mul":
            product = b.emit("wide_mul", self._wide(x), self._wide(y))
            b.guard(b.emit("==", b.emit("wide_shr", product, 64), 0))
        result = b.emit(op, x, y)
        if op != "mul":
            b.guard(b.negate(self._is_less(result if op == "add" else x, y)))
        return result

    def _wide(self, x: Node) -> Node:
        return self.b.emit("recast", casts.from_word(self.b, x, self.dtype), kind=Kind.WIDE)

    def _is_less(self, x: Node, y: Node) -> Node:
        return self.b.emit("is_below" if self.dtype == np.uint64 else "<", x, y, kind=Kind.BOOL)

    def add(self, x: Node, y: Node) -> Node:
        return self._wrapping("add", x, y)

    def subtract(self, x: Node, y: Node) -> Node:
        return self._wrapping("sub", x, y)

    def multiply(self, x: Node, y: Node) -> Node:
        return self._wrapping("mul", x, y)

    def square(self, x: Node) -> Node:
        return self.multiply(x, x)

    def negative(self, x: Node) -> Node:
        return self.subtract(constant(0), x)

    def absolute(self, x: Node) -> Node:
        if self.dtype.kind == "u":
            return x
        return self.b.select(self.b.emit("<", x, 0), self.negative(x), x)

    def sign(self, x: Node) -> Node:
        is_nonzero = self.b.emit("to_int", self._truth(x))
        return self.b.select(self._is_less(x, constant(0)), -1, is_nonzero)

    def minimum(self, x: Node, y: Node) -> Node:
        return self.b.select(self._is_less(x, y), x, y)

    def maximum(self, x: Node, y: Node) -> Node:
        return self.b.select(self._is_less(x, y), y, x)

    fmin, fmax = minimum, maximum

    def _divided(self, op: str, x: Node, y: Node) -> Node:
        """Nothing may trap, since a loop goes on after one of its guards has failed."""
        b, is_usual = self.b, y.is_constant and y.detail > 0
        is_zero = b.emit("==", y, 0)
        is_minus_one = b.emit("and", b.emit("==", y, -1), self.dtype.kind == "i")
        is_special = b.emit("or", is_zero, is_minus_one)
        divisor = y if is_usual else b.select(is_special, 1, y)
        if self.dtype == np.uint64:
            wide = b.emit(f"wide_{op}", self._wide(x), self._wide(divisor))
            result = b.emit("recast", wide, kind=Kind.INT)
        else:
            result = b.emit(f"floor_{op}", x, divisor)
        if self.errors & DIVIDE:
            b.guard(b.negate(is_zero))
        if is_usual or op == "mod":
            return result
        if self.errors & OVER:
            b.guard(b.emit("or", b.negate(is_minus_one), b.emit("!=", x, np.iinfo(self.dtype).min)))
        return b.select(is_special, casts.wrapped(b, b.emit("mul", x, y), self.dtype), result)

    def floor_divide(self, x: Node, y: Node) -> Node:
        return self._divided("div", x, y)

    def remainder(self, x: Node, y: Node) -> Node:
        return self._divided("mod", x, y)

    def bitwise_and(self, x: Node, y: Node) -> Node:
        return self.b.emit("and", x, y)

    def bitwise_or(self, x: Node, y: Node) -> Node:
        return self.b.emit("or", x, y)

    def bitwise_xor(self, x: Node, y: Node) -> Node:
        return self.b.emit("xor", x, y)

    def invert(self, x: Node) -> Node:
        return casts.wrapped(self.b, self.b.emit("xor", x, -1), self.dtype)

    def _shifted(self, op: str, x: Node, count: Node, beyond: Node) -> Node:
        b = self.b
        is_inside = b.is_below(count, constant(8 * self.dtype.itemsize))
        return b.select(is_inside, b.emit(op, x, b.emit("and", count, 63)), beyond)

    def left_shift(self, x: Node, count: Node) -> Node:
        return casts.wrapped(self.b, self._shifted("shl", x, count, constant(0)), self.dtype)

    def right_shift(self, x: Node, count: Node) -> Node:
        if self.dtype.kind == "u":
            return self._shifted("unsigned_shr", x, count, constant(0))
        return self._shifted("shr", x, count, self.b.emit("shr", x, 63))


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
