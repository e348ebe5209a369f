"""The machine operations that the numeric built-ins are written with."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from pymr._compiler.ir.nodes import Kind
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive, pristine
from pymr._compiler.symbolic.values import Number, Value, is_kind
from pymr._compiler.types.operators import as_float, as_int, is_finite, truth

if TYPE_CHECKING:
    import math
else:
    math = pristine("math")

__all__ = ["math"]


T = TypeVar("T")


def _giving(kind: type[T]) -> Callable[[Callable[..., Value]], Callable[..., T]]:
    """`primitive`, with the type that the library's code sees as the result."""
    return primitive


@primitive
def _choose(path: Path, condition: Number, then: Value, otherwise: Value, /) -> Value:
    """One of two numbers of the same type, without a branch."""
    convert = as_float if is_kind(then, Kind.FLOAT) else as_int
    return Number(
        path.select(truth(path, condition), convert(path, then), convert(path, otherwise))
    )


choose: Callable[[Any, T, T], T] = _choose


@_giving(float)
def real(path: Path, x: Value, /) -> Value:
    """The C double that `math` makes of an argument."""
    return Number(as_float(path, x))


@_giving(int)
def word(path: Path, n: Value, /) -> Value:
    """An integer that fits in 64 bits."""
    return Number(as_int(path, n))


@_giving(float)
def fma(path: Path, x: Value, y: Value, z: Value, /) -> Number:
    """x * y + z, rounded once."""
    return Number(path.emit("fma", as_float(path, x), as_float(path, y), as_float(path, z)))


@_giving(float)
def rint(path: Path, x: Value, /) -> Value:
    """The nearest whole number, and the even one at a tie."""
    return Number(path.emit("rint", as_float(path, x)))


@_giving(float)
def round_down(path: Path, x: Value, /) -> Value:
    return Number(path.emit("floor", as_float(path, x)))


@_giving(float)
def c_hypot(path: Path, x: Value, y: Value, /) -> Value:
    """C's `hypot`, whose last bit can differ from that of `math.hypot`."""
    result = path.emit("libm", as_float(path, x), as_float(path, y), detail="hypot")
    path.guard(is_finite(path, result))
    return Number(result)


@_giving(int)
def leading_zeros(path: Path, n: Value, /) -> Value:
    return Number(path.emit("ctlz", as_int(path, n)))


@_giving(int)
def trailing_zeros(path: Path, n: Value, /) -> Value:
    """LLVM makes one instruction of this."""
    bits = as_int(path, n)
    below = path.emit("and", path.emit("xor", bits, -1), path.emit("sub", bits, 1))
    return Number(path.emit("ctpop", below))


@_giving(int)
def popcount(path: Path, n: Value, /) -> Value:
    return Number(path.emit("ctpop", as_int(path, n)))


@_giving(int)
def float_to_bits(path: Path, x: Value, /) -> Value:
    return Number(path.emit("bitcast", as_float(path, x), kind=Kind.INT))


@_giving(float)
def bits_to_float(path: Path, bits: Value, /) -> Value:
    return Number(path.emit("bitcast", as_int(path, bits), kind=Kind.FLOAT))
