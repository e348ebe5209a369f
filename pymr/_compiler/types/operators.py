"""Python's operators on numbers. Each rule gives CPython's bits, or guards and bails out."""

import enum
import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from pymr._base.limits import EXACT_IN_FLOAT
from pymr._compiler.ir.nodes import INT_MIN, Builder, Kind, Node, constant
from pymr._compiler.symbolic.paths import RaisesError
from pymr._compiler.symbolic.values import (
    Known,
    Number,
    UnsupportedError,
    Value,
    constant_number,
    is_integer,
    is_kind,
    literal,
    number,
    unsupported,
)
from pymr._compiler.types import integers

Rule = Callable[[Builder, Node, Node], Node]

_LARGEST_FOLDED_BITS = 4096

IN_PYTHON: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
}


def as_int(b: Builder, value: Value) -> Node:
    if not isinstance(value, Number) or value.node.kind is Kind.FLOAT:
        raise UnsupportedError(f"uses a {value.describe()} where a 64-bit integer is needed")
    if value.node.kind is Kind.UNSIGNED:
        return integers.narrowed(b, value.node)
    if value.node.is_constant:
        return constant(int(value.node.detail))
    return b.emit("to_int", value.node) if value.node.kind is Kind.BOOL else value.node


def as_index(b: Builder, value: Value) -> Node:
    if value.python_type is np.bool_:
        raise UnsupportedError("uses a NumPy bool as an index")
    if isinstance(value, Known) and isinstance(value.target, enum.IntEnum):
        value = literal(int.__index__(value.target))
    return as_int(b, value)


def as_float(b: Builder, value: Value) -> Node:
    fixed = constant_number(value)
    if fixed is not None and (type(fixed) is float or abs(fixed) <= sys.float_info.max):
        return constant(float(fixed))
    if not isinstance(value, Number):
        raise UnsupportedError(f"uses a {value.describe()} where a float is needed")
    if value.node.kind is Kind.FLOAT:
        return value.node
    return b.emit("to_float", value.node if value.node.kind is Kind.UNSIGNED else as_int(b, value))


def exact_float(b: Builder, value: Value) -> Node:
    fixed = constant_number(value)
    is_exact = fixed is not None and abs(fixed) < 2**1023 and float(fixed) == fixed
    if not is_kind(value, Kind.FLOAT) and not is_exact:
        b.guard(b.within(as_int(b, value), -EXACT_IN_FLOAT, EXACT_IN_FLOAT))
    return as_float(b, value)


def is_finite(b: Builder, x: Node) -> Node:
    return b.emit("<=", b.emit("fabs", x), sys.float_info.max)


def _primitive(op: str) -> Rule:
    return lambda b, x, y: b.emit(op, x, y)


def _int_division(op: str) -> Rule:
    def rule(b: Builder, x: Node, y: Node) -> Node:
        b.check(b.emit("!=", y, 0), ZeroDivisionError)
        b.guard(b.emit("or", b.emit("!=", x, INT_MIN), b.emit("!=", y, -1)))
        return b.emit(op, x, y)

    return rule


def _int_true_divide(b: Builder, x: Node, y: Node) -> Node:
    return _float_divide(b, exact_float(b, Number(x)), exact_float(b, Number(y)))


def _int_power(b: Builder, base: Node, exponent: Node) -> Node:
    """For a constant exponent of 0 or more; any other goes to `library.int_power`."""
    result = constant(1)
    for bit in f"{exponent.detail:b}":
        result = b.emit("checked_mul", result, result)
        if bit == "1":
            result = b.emit("checked_mul", result, base)
    return result


def _shift_left(b: Builder, x: Node, count: Node) -> Node:
    b.guard(b.within(count, 0, 63))
    return b.emit("checked_shl", x, count)


def _shift_right(b: Builder, x: Node, count: Node) -> Node:
    b.guard(b.emit(">=", count, 0))
    return b.emit("shr", x, b.select(b.emit("<", count, 63), count, 63))


def _float_divide(b: Builder, x: Node, y: Node) -> Node:
    b.check(b.emit("!=", y, 0.0), ZeroDivisionError)
    return b.emit("div", x, y)


def _c_remainder(b: Builder, x: Node, y: Node) -> tuple[Node, Node]:
    """C's remainder, and whether Python's differs from it by taking the divisor's sign."""
    b.check(b.emit("!=", y, 0.0), ZeroDivisionError)
    remainder = b.emit("libm", x, y, detail="fmod")
    signs_differ = b.emit("xor", b.emit("<", y, 0.0), b.emit("<", remainder, 0.0))
    return remainder, b.emit("and", b.emit("!=", remainder, 0.0), signs_differ)


def _float_modulo(b: Builder, x: Node, y: Node) -> Node:
    remainder, needs_shift = _c_remainder(b, x, y)
    kept = b.select(b.emit("!=", remainder, 0.0), remainder, b.emit("copysign", 0.0, y))
    return b.select(needs_shift, b.emit("add", remainder, y), kept)


def _float_floor_divide(b: Builder, x: Node, y: Node) -> Node:
    remainder, needs_shift = _c_remainder(b, x, y)
    quotient = b.emit("div", b.emit("sub", x, remainder), y)
    quotient = b.select(needs_shift, b.emit("sub", quotient, 1.0), quotient)
    floor = b.emit("floor", quotient)
    rounded_down_too_far = b.emit(">", b.emit("sub", quotient, floor), 0.5)
    nearest = b.select(rounded_down_too_far, b.emit("add", floor, 1.0), floor)
    zero = b.emit("copysign", 0.0, b.emit("div", x, y))
    return b.select(b.emit("!=", quotient, 0.0), nearest, zero)


def _float_power(b: Builder, x: Node, y: Node) -> Node:
    power = b.emit("libm", x, y, detail="pow")
    # Wherever Python raises or turns complex, C gives an infinity or NaN.
    b.guard(is_finite(b, power))
    return power


_BOOL_RULES = {"&": _primitive("and"), "|": _primitive("or"), "^": _primitive("xor")}

_INT_RULES: dict[str, Rule] = {
    "+": _primitive("checked_add"),
    "-": _primitive("checked_sub"),
    "*": _primitive("checked_mul"),
    "/": _int_true_divide,
    "//": _int_division("floor_div"),
    "%": _int_division("floor_mod"),
    "**": _int_power,
    "<<": _shift_left,
    ">>": _shift_right,
    "&": integers.bitwise("and"),
    "|": integers.bitwise("or"),
    "^": integers.bitwise("xor"),
}

_FLOAT_RULES: dict[str, Rule] = {
    "+": _primitive("add"),
    "-": _primitive("sub"),
    "*": _primitive("mul"),
    "/": _float_divide,
    "//": _float_floor_divide,
    "%": _float_modulo,
    "**": _float_power,
}


def fold(symbol: str, left: Value, right: Value) -> Value | None:
    """The result, when both operands are constants and Python gives one quickly."""
    x, y = constant_number(left), constant_number(right)
    if x is None or y is None or symbol not in IN_PYTHON:
        return None
    if type(x) is not float and type(y) is not float:
        bits = {"**": x.bit_length() * y, "<<": y}.get(symbol, x.bit_length())
        if bits > _LARGEST_FOLDED_BITS:
            return None
    try:
        return literal(IN_PYTHON[symbol](x, y))
    except (ArithmeticError, TypeError, ValueError) as error:
        raise RaisesError(type(error)) from None


def binary(b: Builder, symbol: str, left: Value, right: Value) -> Number:
    """On the operands' Python values, whatever their NumPy types."""
    divisor = constant_number(right)
    is_scaling = symbol == "/" and type(divisor) is int and divisor > 0 and divisor.bit_count() == 1
    if is_kind(left, Kind.FLOAT) or is_kind(right, Kind.FLOAT) or (is_scaling and divisor < 2**512):
        if symbol in _FLOAT_RULES:
            return Number(_FLOAT_RULES[symbol](b, as_float(b, left), as_float(b, right)))
    elif isinstance(left, Number) and symbol == "%" and divisor == 2**64:
        return Number(integers.masked(b, as_int(b, left), divisor - 1))
    elif isinstance(left, Number) and isinstance(right, Number):
        if left.node.kind is right.node.kind is Kind.BOOL and symbol in _BOOL_RULES:
            return Number(_BOOL_RULES[symbol](b, left.node, right.node))
        if symbol in _INT_RULES:
            x, y = as_int(b, left), as_int(b, right)
            return Number(integers.beyond_64_bits(b, symbol, x, y) or _INT_RULES[symbol](b, x, y))
    raise unsupported(symbol, left, right)


def compare(b: Builder, symbol: str, left: Value, right: Value) -> Number:
    if is_integer(left) and is_integer(right):
        return Number(integers.compare(b, symbol, as_int(b, left), as_int(b, right)))
    if all(isinstance(x, Number) or constant_number(x) is not None for x in (left, right)):
        return Number(b.emit(symbol, exact_float(b, left), exact_float(b, right)))
    raise unsupported(symbol, left, right)


def truth(b: Builder, value: Number) -> Node:
    node = value.node
    if node.is_constant:
        return constant(bool(node.detail))
    return node if node.kind is Kind.BOOL else b.emit("!=", node, node.kind.python_type(0))


def unary(b: Builder, symbol: str, operand: Value) -> Value:
    if isinstance(operand, Number) and operand.node.kind is Kind.FLOAT:
        if symbol != "~":
            return Number(operand.node) if symbol == "+" else Number(b.emit("neg", operand.node))
    # From 3.12 the interpreter warns about `~` on a bool.
    elif symbol != "~" or not is_kind(operand, Kind.BOOL):
        op, left = {"+": ("+", 0), "-": ("-", 0), "~": ("^", -1)}[symbol]
        return fold(op, number(left), operand) or binary(b, op, number(left), operand)
    raise unsupported(symbol, operand)
