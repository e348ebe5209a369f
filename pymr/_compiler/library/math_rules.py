"""The `math` functions that are one instruction or one C call."""

from collections.abc import Callable
from contextlib import suppress

from pymr._compiler.ir.nodes import Builder, Node, constant
from pymr._compiler.library.primitives import math
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.values import Number, Value
from pymr._compiler.types.operators import as_float, is_finite

Rule = Callable[..., Value]

# CPython passes these straight to the C library's function of the same name.
_LIBM_OF_ONE = (
    *("exp", "expm1", "exp2", "log2", "log10", "log1p", "cbrt", "erf", "erfc"),
    *("sin", "cos", "tan", "asin", "acos", "atan"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
)
_LIBM_OF_TWO = ("atan2", "pow", "fmod", "remainder", "nextafter")


def _is_nan(b: Builder, x: Node) -> Node:
    return b.emit("!=", x, x)


def _call_of_one(b: Builder, name: str, x: Node) -> Node:
    if x.is_constant:
        with suppress(ValueError, OverflowError):
            return constant(getattr(math, name)(x.detail))
    result = b.emit("libm", x, detail=name)
    # Wherever Python raises, C turns a number into an infinity or NaN.
    b.guard(b.emit("or", is_finite(b, result), _is_nan(b, x)))
    return result


def _libm_of_one(name: str) -> Rule:
    return lambda b, x, /: Number(_call_of_one(b, name, as_float(b, x)))


def _libm_of_two(name: str) -> Rule:
    def compute(b: Builder, x: Value, y: Value, /) -> Value:
        result = b.emit("libm", as_float(b, x), as_float(b, y), detail=name)
        b.guard(is_finite(b, result))
        return Number(result)

    return compute


def _of_float(compute: Callable[[Builder, Node], Node]) -> Rule:
    return lambda b, x, /: Number(compute(b, as_float(b, x)))


def _sqrt(b: Builder, x: Node) -> Node:
    b.check(b.negate(b.emit("<", x, 0.0)), ValueError)
    return b.emit("sqrt", x)


def _log(b: Builder, x: Value, base: Value | None = None, /) -> Value:
    b.check(b.negate(b.emit("<=", argument := as_float(b, x), 0.0)), ValueError)
    natural = _call_of_one(b, "log", argument)
    if base is None:
        return Number(natural)
    divisor = _call_of_one(b, "log", as_float(b, base))
    b.guard(b.emit("!=", divisor, 0.0))
    return Number(b.emit("div", natural, divisor))


def _copysign(b: Builder, x: Value, y: Value, /) -> Value:
    sign = as_float(b, y)
    # The sign of a computed NaN depends on how the C compiler ordered the operands.
    b.guard(b.negate(_is_nan(b, sign)))
    return Number(b.emit("copysign", as_float(b, x), sign))


def _checked_fma(b: Builder, x: Value, y: Value, z: Value, /) -> Value:
    result = b.emit("fma", as_float(b, x), as_float(b, y), as_float(b, z))
    b.guard(is_finite(b, result))
    return Number(result)


_RULES: dict[str, Rule] = {
    **{name: _libm_of_one(name) for name in _LIBM_OF_ONE},
    **{name: _libm_of_two(name) for name in _LIBM_OF_TWO},
    "sqrt": _of_float(_sqrt),
    "log": _log,
    "copysign": _copysign,
    "fabs": _of_float(lambda b, x: b.emit("fabs", x)),
    "isnan": _of_float(_is_nan),
    "isinf": _of_float(lambda b, x: b.emit("==", b.emit("fabs", x), math.inf)),
    "isfinite": _of_float(is_finite),
    "degrees": _of_float(lambda b, x: b.emit("mul", x, 180 / math.pi)),
    "radians": _of_float(lambda b, x: b.emit("mul", x, math.pi / 180)),
    "fma": _checked_fma,
}
for _name, _rule in _RULES.items():
    rule(f"math.{_name}")(_rule)
