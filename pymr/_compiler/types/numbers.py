"""int, float, bool and complex: how they are made, and their fields."""

from typing import Any

from pymr._compiler.ir.nodes import INT_MAX, INT_MIN, UNSIGNED_MAX, Kind
from pymr._compiler.symbolic.heap import Heap, Opaque, stand_in
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.rules import copies, rule
from pymr._compiler.symbolic.values import (
    Complex,
    Known,
    Number,
    UnsupportedError,
    Value,
    constant_text,
    number,
)
from pymr._compiler.types import parsing
from pymr._compiler.types.operators import as_float, as_int
from pymr._compiler.types.protocols import is_in_python, require

_ZERO = number(0)


def field(path: Path, owner: Value, name: str) -> Value | None:
    if name not in ("real", "imag"):
        return None
    if isinstance(owner, Complex):
        return Number(getattr(owner, name))
    if not isinstance(owner, Number) or owner.numpy_type:
        return None
    real = Number(as_int(path, owner)) if owner.node.kind is Kind.BOOL else owner
    return real if name == "real" else number(0.0 if owner.node.kind is Kind.FLOAT else 0)


@rule(abs)
def _abs(path: Path, x: Value, /) -> Value | None:
    if not isinstance(x, Number) or x.numpy_type:
        path.call_method(x, "__abs__")
        return None
    if x.node.kind is Kind.UNSIGNED:
        return x
    if x.node.kind is Kind.FLOAT:
        return Number(path.emit("fabs", x.node))
    node = as_int(path, x)
    size = path.select(path.emit("<", node, 0), path.emit("checked_sub", 0, node), node)
    return Number(size)


def _is_converted(path: Path, x: Value, kind: type, *names: str) -> bool:
    """Whether the first of those methods that it has is in Python, and will give the result."""
    method = next(filter(None, (path.method(x.python_type, name) for name in names)), None)
    if method and is_in_python(method):
        path.delegate(_checked_conversion, method, x, Known(kind))
    return is_in_python(method)


def _checked_conversion(method: Any, x: Any, kind: type) -> Any:
    result = method(x)
    require(type(result) is kind)
    return result


@rule(int)
def _int(path: Path, x: Value = _ZERO, /, base: Value | None = None) -> Value | None:
    if x.python_type in (str, bytes):
        return parsing.to_int(path, x, base)
    if base is not None:
        raise UnsupportedError(f"reads a {x.describe()} in a base")
    if x.python_type is type(None):
        raise RaisesError(TypeError)
    if isinstance(x, Number) and x.node.kind is Kind.FLOAT:
        path.guard(path.emit("<", path.emit("fabs", x.node), 2.0**63))
        return Number(path.emit("to_int", x.node))
    if isinstance(x, Number) and x.node.kind is Kind.UNSIGNED:
        return Number(x.node)
    return None if _is_converted(path, x, int, "__int__", "__index__") else Number(as_int(path, x))


@rule(float)
def _float(path: Path, x: Value = _ZERO, /) -> Value | None:
    if x.python_type is type(None):
        raise RaisesError(TypeError)
    if _is_converted(path, x, float, "__float__"):
        return None
    if (text := constant_text(x)) is None:
        is_text = x.python_type in (str, bytes)
        return parsing.to_float(path, x) if is_text else Number(as_float(path, x))
    try:
        return number(float(text))
    except ValueError:
        raise RaisesError(ValueError) from None


@rule(complex)
def _complex(path: Path, /, real: Value = _ZERO, imag: Value | None = None) -> Value:
    if isinstance(real, Complex) and imag is None:
        return real
    if real.python_type is str:
        raise UnsupportedError("parses a complex number")
    return Complex(as_float(path, real), as_float(path, imag or _ZERO))


@copies(int, float, complex)
def _copies(heap: Heap, kind: type, examples: list[Any], is_captured: bool) -> list[Value]:
    if kind is complex:
        return [Complex(stand_in(Kind.FLOAT), stand_in(Kind.FLOAT))]
    if kind in (float, bool):
        return [Number(stand_in(Kind.FLOAT if kind is float else Kind.BOOL))]
    if kind is not int:
        return []
    least, greatest = min(examples), max(examples)
    if least >= INT_MIN and greatest <= INT_MAX:
        return [Number(stand_in())]
    if least >= 0 and greatest <= UNSIGNED_MAX:
        return [Number(stand_in(Kind.UNSIGNED))]
    return [Number(stand_in()), Opaque(stand_in(), int)]
