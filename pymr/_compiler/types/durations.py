"""timedelta, with CPython's rounding. One beyond 64 bits of microseconds bails out."""

from datetime import timedelta

import numpy as np

from pymr._compiler.ir.nodes import Kind, Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.values import Number, Value, is_kind, unsupported
from pymr._compiler.types import dates, operators, parsing, texts
from pymr._compiler.types.dates import DAY, SECOND, Delta

Given = Value | None


def is_plain_number(value: Value) -> bool:
    """`timedelta` takes only an int or a float, and np.float64 is one."""
    return isinstance(value, Number) and value.numpy_type in (None, np.float64)


def split(path: Path, x: Node) -> tuple[Node, Node]:
    """Its whole part, as an int, and its fraction. Both have its sign."""
    path.guard(path.emit("<", path.emit("fabs", x), 2.0**62))
    whole = path.emit("to_int", x)
    return whole, path.emit("sub", x, path.emit("to_float", whole))


def _rounded(path: Path, total: Node, leftover: Node) -> Node:
    """Their sum, which at a tie is made even."""
    nearest = path.emit("rint", leftover)
    is_a_tie = path.emit("==", path.emit("fabs", path.emit("sub", nearest, leftover)), 0.5)
    odd = path.emit("to_float", path.emit("and", total, 1))
    evening = path.emit("sub", path.emit("rint", path.emit("add", leftover, odd)), odd)
    return path.emit(
        "checked_add", total, path.emit("to_int", path.select(is_a_tie, evening, nearest))
    )


@rule(timedelta)
def _timedelta(
    path: Path,
    /,
    days: Given = None,
    seconds: Given = None,
    microseconds: Given = None,
    milliseconds: Given = None,
    minutes: Given = None,
    hours: Given = None,
    weeks: Given = None,
) -> Value:
    total, leftover = constant(0), None
    # Fractions of a microsecond are summed in this order.
    amounts = microseconds, milliseconds, seconds, minutes, hours, days, weeks
    units = 1, 1000, SECOND, 60 * SECOND, 3600 * SECOND, DAY, 7 * DAY
    for amount, unit in zip(amounts, units, strict=True):
        if amount is None:
            continue
        if not is_plain_number(amount):
            raise unsupported("timedelta", amount)
        if is_kind(amount, Kind.FLOAT):
            whole, fraction = split(path, amount.nodes()[0])
            more, rest = split(path, path.emit("mul", fraction, float(unit)))
            total = path.emit("checked_add", total, more)
            leftover = path.emit("add", leftover, rest) if leftover else rest
        else:
            whole = operators.as_int(path, amount)
        total = path.emit("checked_add", total, path.emit("checked_mul", whole, unit))
    return Delta(_rounded(path, total, leftover) if leftover else total)


def _count(path: Path, delta: Value) -> Node:
    return dates.of(path, delta, Delta).count


def _on_counts(path: Path, symbol: str, left: Node, right: Node) -> Node:
    return operators.binary(path, symbol, Number(left), Number(right)).node


def ratio(path: Path, count: Node, divisor: Node) -> Number:
    path.check(path.emit("!=", divisor, 0), ZeroDivisionError)
    bits = texts.ask(path, "pymr_delta_ratio", count, divisor)
    return Number(path.emit("bitcast", bits, kind=Kind.FLOAT))


def _scaled(path: Path, function: str, delta: Value, number: Node) -> Delta:
    word = path.emit("bitcast", number, kind=Kind.INT) if number.kind is Kind.FLOAT else number
    return Delta(parsing.decided(path, texts.ask(path, function, _count(path, delta), word)))


def _factor(path: Path, symbol: str, delta: Value, factor: Value) -> Node:
    # NumPy would come first on the left, and has its own idea of the result.
    if not isinstance(factor, Number) or factor.numpy_type:
        raise unsupported(symbol, delta, factor)
    return factor.node if is_kind(factor, Kind.FLOAT) else operators.as_int(path, factor)


@rule(timedelta.__mul__, timedelta.__rmul__)
def _multiply(path: Path, delta: Value, factor: Value, /) -> Value:
    node = _factor(path, "*", delta, factor)
    if node.kind is Kind.FLOAT:
        return _scaled(path, "pymr_delta_times_float", delta, node)
    return Delta(path.emit("checked_mul", _count(path, delta), node))


@rule(timedelta.__truediv__)
def _divide(path: Path, delta: Value, divisor: Value, /) -> Value:
    if divisor.python_type is timedelta:
        return ratio(path, _count(path, delta), _count(path, divisor))
    node = _factor(path, "/", delta, divisor)
    path.check(operators.truth(path, Number(node)), ZeroDivisionError)
    return _scaled(path, f"pymr_delta_over_{node.kind.python_type.__name__}", delta, node)


@rule(timedelta.__floordiv__)
def _floor_divide(path: Path, delta: Value, divisor: Value, /) -> Value:
    if divisor.python_type is timedelta:
        return Number(_on_counts(path, "//", _count(path, delta), _count(path, divisor)))
    whole = operators.as_int(path, Number(_factor(path, "//", delta, divisor)))
    return Delta(_on_counts(path, "//", _count(path, delta), whole))


@rule(timedelta.__mod__)
def _modulo(path: Path, delta: Value, divisor: Value, /) -> Value:
    return Delta(_on_counts(path, "%", _count(path, delta), _count(path, divisor)))


@rule(timedelta.__neg__)
def _negate(path: Path, delta: Value, /) -> Delta:
    return Delta(path.emit("checked_sub", 0, _count(path, delta)))


@rule(timedelta.__abs__)
def _abs(path: Path, delta: Value, /) -> Value:
    count = _count(path, delta)
    return Delta(path.select(path.emit("<", count, 0), _negate(path, delta).count, count))


rule(timedelta.__pos__)(lambda path, delta, /: Delta(_count(path, delta)))
rule(timedelta.__bool__)(lambda path, delta, /: Number(path.emit("!=", _count(path, delta), 0)))
rule(timedelta.total_seconds)(
    lambda path, delta, /: ratio(path, _count(path, delta), constant(SECOND))
)
