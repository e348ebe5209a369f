"""Built-in functions that compile."""

import operator
from collections.abc import Callable
from typing import Any

from pymr._compiler import library
from pymr._compiler.ir import Builder, Kind, constant
from pymr._compiler.operators import as_float, as_int, truth
from pymr._compiler.values import Number, Range, Value


def _abs(b: Builder, x: Value, /) -> Value:
    if isinstance(x, Number) and x.node.kind is Kind.FLOAT:
        return Number(b.emit("fabs", x.node))
    node = as_int(b, x)
    return Number(b.select(b.emit("<", node, 0), b.emit("checked_sub", 0, node), node))


def _int(b: Builder, x: Value, /) -> Value:
    if isinstance(x, Number) and x.node.kind is Kind.FLOAT:
        b.guard(b.emit("<", b.emit("fabs", x.node), 2.0**63))
        return Number(b.emit("to_int", x.node))
    return Number(as_int(b, x))


def _float(b: Builder, x: Value, /) -> Value:
    return Number(as_float(b, x))


def _bool(b: Builder, x: Value, /) -> Value:
    return Number(truth(b, x))


def _range(
    b: Builder, first: Value, stop: Value | None = None, step: Value | None = None, /
) -> Value:
    if stop is None:
        return Range(constant(0), as_int(b, first), 1)
    stride = constant(1) if step is None else as_int(b, step)
    b.guard(b.emit("!=", stride, 0))
    return Range(as_int(b, first), as_int(b, stop), stride.detail if stride.is_constant else stride)


# A rule takes the builder, then the call's own arguments.
RULES: dict[Any, Callable[..., Value]] = {
    abs: _abs,
    int: _int,
    float: _float,
    bool: _bool,
    range: _range,
}

WRITTEN_IN_PYTHON: dict[Any, Callable[..., Any]] = {
    min: library.smallest,
    max: library.largest,
    operator.add: lambda a, b: a + b,
    operator.sub: lambda a, b: a - b,
    operator.mul: lambda a, b: a * b,
    operator.truediv: lambda a, b: a / b,
    operator.floordiv: lambda a, b: a // b,
    operator.mod: lambda a, b: a % b,
    operator.pow: lambda a, b: a**b,
    operator.and_: lambda a, b: a & b,
    operator.or_: lambda a, b: a | b,
    operator.xor: lambda a, b: a ^ b,
    operator.neg: lambda a: -a,
}
