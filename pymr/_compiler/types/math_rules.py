"""The `math` functions that are one instruction or one C call, and the library's primitives."""

import math
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pymr._compiler.ir.nodes import Builder, Kind, Node, constant
from pymr._compiler.library import primitives
from pymr._compiler.symbolic.values import NONE, Number, Value, is_kind
from pymr._compiler.types.operators import as_float, as_int, is_finite, truth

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
    def rule(b: Builder, x: Value, y: Value, /) -> Value:
        result = b.emit("libm", as_float(b, x), as_float(b, y), detail=name)
        b.guard(is_finite(b, result))
        return Number(result)

    return rule


def _of_float(compute: Callable[[Builder, Node], Node]) -> Rule:
    return lambda b, x, /: Number(compute(b, as_float(b, x)))


def _of_int(compute: Callable[[Builder, Node], Node]) -> Rule:
    return lambda b, n, /: Number(compute(b, as_int(b, n)))


def _sqrt(b: Builder, x: Node) -> Node:
    b.guard(b.negate(b.emit("<", x, 0.0)))
    return b.emit("sqrt", x)


def _log(b: Builder, x: Value, base: Value | None = None, /) -> Value:
    natural = _call_of_one(b, "log", as_float(b, x))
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


def _fma(b: Builder, x: Value, y: Value, z: Value, /) -> Number:
    return Number(b.emit("fma", as_float(b, x), as_float(b, y), as_float(b, z)))


def _checked_fma(b: Builder, x: Value, y: Value, z: Value, /) -> Value:
    result = _fma(b, x, y, z)
    b.guard(is_finite(b, result.node))
    return result


def _require(b: Builder, condition: Value, /) -> Value:
    b.guard(truth(b, condition))
    return NONE


def _choose(b: Builder, condition: Value, then: Value, otherwise: Value, /) -> Value:
    convert = as_float if is_kind(then, Kind.FLOAT) else as_int
    return Number(b.select(truth(b, condition), convert(b, then), convert(b, otherwise)))


def _trailing_zeros(b: Builder, n: Node) -> Node:
    """LLVM makes one instruction of this."""
    return b.emit("ctpop", b.emit("and", b.emit("xor", n, -1), b.emit("sub", n, 1)))


RULES: dict[Any, Rule] = {
    **{getattr(math, name): _libm_of_one(name) for name in _LIBM_OF_ONE},
    **{getattr(math, name): _libm_of_two(name) for name in _LIBM_OF_TWO},
    math.sqrt: _of_float(_sqrt),
    math.log: _log,
    math.copysign: _copysign,
    math.fabs: _of_float(lambda b, x: b.emit("fabs", x)),
    math.isnan: _of_float(_is_nan),
    math.isinf: _of_float(lambda b, x: b.emit("==", b.emit("fabs", x), math.inf)),
    math.isfinite: _of_float(is_finite),
    math.degrees: _of_float(lambda b, x: b.emit("mul", x, 180 / math.pi)),
    math.radians: _of_float(lambda b, x: b.emit("mul", x, math.pi / 180)),
    primitives.require: _require,
    primitives.choose: _choose,
    primitives.real: _of_float(lambda b, x: x),
    primitives.word: _of_int(lambda b, n: n),
    primitives.fma: _fma,
    primitives.rint: _of_float(lambda b, x: b.emit("rint", x)),
    primitives.round_down: _of_float(lambda b, x: b.emit("floor", x)),
    primitives.c_hypot: _libm_of_two("hypot"),
    primitives.leading_zeros: _of_int(lambda b, n: b.emit("ctlz", n)),
    primitives.trailing_zeros: _of_int(_trailing_zeros),
    primitives.popcount: _of_int(lambda b, n: b.emit("ctpop", n)),
    primitives.float_to_bits: _of_float(lambda b, x: b.emit("bitcast", x, kind=Kind.INT)),
    primitives.bits_to_float: _of_int(lambda b, n: b.emit("bitcast", n, kind=Kind.FLOAT)),
}
if sys.version_info >= (3, 13):
    RULES[math.fma] = _checked_fma
