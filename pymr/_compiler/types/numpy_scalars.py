"""NumPy's scalars: Python's rules, then NumPy's types. Wherever NumPy would wrap or warn, bail."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pymr._compiler.ir.nodes import COMPARISONS, INT_MAX, Builder, Kind, Node, constant
from pymr._compiler.symbolic.fetching import fetch_underflow_mode
from pymr._compiler.symbolic.heap import Heap, stand_in
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import copies, rule
from pymr._compiler.symbolic.values import (
    Known,
    Number,
    UnsupportedError,
    Value,
    constant_number,
    is_kind,
    is_numpy_number,
    kind_for,
    unsupported,
)
from pymr._compiler.types import operators

_QUIET_NAN = 0xFFF << 51


def is_scalar(value: Value) -> bool:
    return isinstance(value, Number) and value.numpy_type is not None


def _common_dtype(symbol: str, *operands: Value) -> np.dtype[Any]:
    if not all(isinstance(operand, Number) for operand in operands):
        raise unsupported(symbol, *operands)
    return np.result_type(*(operand.python_type(0) for operand in operands))


def _cast(path: Path, value: Value, dtype: np.dtype[Any]) -> Number:
    if dtype.kind == "b":
        assert isinstance(value, Number)
        return Number(value.node)
    if dtype.kind != "f":
        node, limits = operators.as_int(path, value), np.iinfo(dtype)
        # This guard also keeps the overflow check, which NumPy's narrower sums must not lose.
        path.guard(path.within(node, limits.min, min(limits.max, INT_MAX)))
        return Number(node)
    if dtype.itemsize == 8:
        return Number(operators.as_float(path, value))
    single = path.emit("round_to_single", operators.exact_float(path, value))
    path.guard(operators.is_finite(path, single))
    return Number(single)


def _is_quiet_nan(path: Path, x: Node) -> Node:
    bits = path.emit("bitcast", x, kind=Kind.INT)
    return path.emit("==", path.emit("and", bits, _QUIET_NAN), _QUIET_NAN)


def _passes_on_a_nan(path: Path, operands: tuple[Number, ...]) -> Node:
    """NumPy is silent then, unless another is a signalling NaN."""
    has_one, are_quiet = constant(False), constant(True)
    for x in (operand.node for operand in operands):
        is_quiet = _is_quiet_nan(path, x)
        has_one = path.emit("or", has_one, is_quiet)
        are_quiet = path.emit("and", are_quiet, path.emit("or", is_quiet, path.emit("==", x, x)))
    return path.emit("and", has_one, are_quiet)


def _result(path: Path, value: Value, dtype: np.dtype[Any], *operands: Number) -> Number:
    node = _cast(path, value, dtype).node
    if dtype.kind == "f":
        recorder = path.translation.recorder
        mode = recorder.read(recorder.root, fetch_underflow_mode, None, "np.errstate")
        if not isinstance(mode, Known) or mode.target != "ignore":
            raise UnsupportedError("uses NumPy floats while `np.errstate` watches for underflow")
        is_silent = operators.is_finite(path, node)
        if operands and dtype.itemsize == 8:
            is_silent = path.emit("or", is_silent, _passes_on_a_nan(path, operands))
        path.guard(is_silent)
    return Number(node, dtype.type)


def _plain(value: Value) -> Value:
    return Number(value.node) if isinstance(value, Number) else value


def binary(path: Path, symbol: str, left: Value, right: Value) -> Value:
    dtype = _common_dtype(symbol, left, right)
    if symbol in COMPARISONS:
        if is_kind(left, Kind.FLOAT) or is_kind(right, Kind.FLOAT):
            left, right = _cast(path, left, dtype), _cast(path, right, dtype)
        return Number(operators.compare(path, symbol, _plain(left), _plain(right)).node, np.bool_)
    if symbol == "/" and dtype.kind != "f":
        dtype = np.dtype(float)
    # Rounding a double to a single gives the single's own result only for + - * and /.
    is_inexact = dtype == np.float32 and symbol not in ("+", "-", "*", "/")
    if is_inexact or (dtype.kind == "b" and symbol not in ("&", "|", "^")):
        raise unsupported(symbol, left, right)
    x, y = _cast(path, left, dtype), _cast(path, right, dtype)
    if symbol == "**" and dtype.kind != "f" and (constant_number(y) is None or y.node.detail < 0):
        raise unsupported(symbol, left, right)
    # NumPy only warns of a zero divisor, so no handler may see that.
    plain = Builder(path.block)
    operands = (x, y) if symbol in ("+", "-", "*", "/") else ()
    return _result(path, operators.binary(plain, symbol, x, y), dtype, *operands)


def unary(path: Path, symbol: str, operand: Number) -> Value:
    dtype = np.dtype(operand.numpy_type)
    if dtype.kind == "b":
        if symbol != "~":
            raise unsupported(symbol, operand)
        return Number(path.negate(operand.node), np.bool_)
    return _result(path, operators.unary(path, symbol, _plain(operand)), dtype, operand)


def with_type_of(path: Path, original: Number, result: Node) -> Number:
    if original.numpy_type is None:
        return Number(result)
    if original.numpy_type is np.bool_:
        return original
    return _result(path, Number(result), np.dtype(original.numpy_type), original)


def _float_function(op: str) -> Callable[[Path, Value], Value]:
    """For the ufuncs whose results are exact or correctly rounded, as no SIMD sine is."""

    def compute(path: Path, x: Value, /) -> Value:
        dtype = _common_dtype(op, x)
        # NumPy gives small integers a narrow float, and leaves integers whole when rounding.
        if dtype.kind != "f" and (dtype.kind == "b" or dtype.itemsize < 4 or op in _ROUNDINGS):
            raise unsupported(f"np.{op}", x)
        dtype = dtype if dtype.kind == "f" else np.dtype(float)
        return _result(path, Number(path.emit(op, operators.as_float(path, x))), dtype)

    return compute


def _test(holds: Callable[[Path, Node], Node]) -> Callable[[Path, Value], Value]:
    return lambda path, x, /: Number(
        holds(path, operators.as_float(path, _as_numpy(path, x))), np.bool_
    )


def _as_numpy(path: Path, x: Value) -> Value:
    dtype = _common_dtype("a ufunc", x)
    return Number(_cast(path, x, dtype).node, dtype.type)


def _absolute(path: Path, x: Value, /) -> None:
    path.delegate(abs, _as_numpy(path, x))


def _square(path: Path, x: Value, /) -> Value:
    return binary(path, "*", _as_numpy(path, x), x)


def _constructor(kind: type) -> Callable[[Path, Value], Value]:
    def compute(path: Path, x: Value, /) -> Value:
        if not isinstance(x, Number) or (x.node.kind is Kind.FLOAT and np.dtype(kind).kind != "f"):
            raise unsupported(f"np.{kind.__name__}", x)
        return Number(_cast(path, x, np.dtype(kind)).node, kind)

    return compute


_ROUNDINGS = ("floor", "ceil", "trunc")

_FUNCTIONS: dict[str, Callable[..., Value | None]] = {
    **{op: _float_function(op) for op in ("sqrt", "fabs", *_ROUNDINGS)},
    "absolute": _absolute,
    "square": _square,
    "isnan": _test(lambda path, x: path.emit("!=", x, x)),
    "isfinite": _test(operators.is_finite),
}
for _name, _function in _FUNCTIONS.items():
    # It may have been patched.
    if type(_ufunc := getattr(np, _name)) is np.ufunc and _ufunc.__name__ == _name:
        rule(_ufunc)(_function)
for _code in ("f8", "f4", "i8", "i4"):
    rule(np.dtype(_code).type)(_constructor(np.dtype(_code).type))


@copies(np.generic)
def _copies(heap: Heap, kind: type, examples: list[Any], is_captured: bool) -> list[Value]:
    return [Number(stand_in(kind_for(np.dtype(kind))), kind)] if is_numpy_number(kind) else []
