"""The exact ufuncs of bools and integers. Each method has its ufunc's name."""

import numpy as np

from pymr._compiler.arrays import casts
from pymr._compiler.arrays.float_errors import DIVIDE, OVER
from pymr._compiler.arrays.values import DType
from pymr._compiler.ir.nodes import Builder, Kind, Node, constant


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
