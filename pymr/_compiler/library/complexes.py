"""Arithmetic on complex numbers, in CPython's order of operations."""

import sys
from collections.abc import Callable
from typing import Any

from pymr._compiler.library.primitives import c_hypot, math, real, round_down
from pymr._compiler.symbolic.rules import replaces
from pymr._compiler.types.protocols import require

# Before 3.14, a real operand first became a complex number, which changes the signs of zeros.
_KEEPS_REALS = sys.version_info >= (3, 14)


def _interpreter_fuses() -> bool:
    """Whether CPython's C compiler merged products and sums, in places that we cannot know."""
    z = complex(1 + 2.0**-30, 1 + 2.0**-30)
    return (z * z).real != 0.0


def _power_multiplies() -> bool:
    """Whether `**` multiplies by exp(-t) or divides by exp(t). A bug-fix release changed it."""
    return all((-1) ** complex(0, y) == math.exp(-math.pi * y) for y in range(1, 20))


INTERPRETER_FUSES = _interpreter_fuses()
_POWER_MULTIPLIES = _power_multiplies()


def _plain(x: Any) -> Any:
    """NumPy's scalars have complex arithmetic of their own."""
    if type(x) is complex or type(x) is float or isinstance(x, int):
        return x
    raise TypeError


def _promoted(x: Any) -> complex:
    return x if type(x) is complex else complex(real(_plain(x)), 0.0)


def _operand(x: Any) -> Any:
    return real(_plain(x)) if _KEEPS_REALS and type(x) is not complex else _promoted(x)


def _unfused(x: float, y: float) -> complex:
    """A result made of sums of products. From 3.14, CPython revises one that is all NaN."""
    if INTERPRETER_FUSES:
        raise ArithmeticError
    require(x == x)
    return complex(x, y)


def add(left: Any, right: Any) -> complex:
    a, b = _operand(left), _operand(right)
    if type(a) is float:
        return complex(a + b.real, b.imag)
    if type(b) is float:
        return complex(a.real + b, a.imag)
    return complex(a.real + b.real, a.imag + b.imag)


def subtract(left: Any, right: Any) -> complex:
    a, b = _operand(left), _operand(right)
    if type(a) is float:
        return complex(a - b.real, -b.imag)
    if type(b) is float:
        return complex(a.real - b, a.imag)
    return complex(a.real - b.real, a.imag - b.imag)


def multiply(left: Any, right: Any) -> complex:
    a, b = _operand(left), _operand(right)
    if type(a) is float:
        return complex(a * b.real, a * b.imag)
    if type(b) is float:
        return complex(a.real * b, a.imag * b)
    return _unfused(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


def divide(left: Any, right: Any) -> complex:
    """Smith's method, which scales by the divisor's larger part."""
    a, b = _operand(left), _operand(right)
    if type(b) is float:
        return complex(a.real / b, a.imag / b)
    if abs(b.real) >= abs(b.imag):
        ratio = b.imag / b.real
        scale = b.real + b.imag * ratio
        if type(a) is float:
            x, y = a, -a * ratio
        else:
            x, y = a.real + a.imag * ratio, a.imag - a.real * ratio
    else:
        ratio = b.real / b.imag
        scale = b.real * ratio + b.imag
        if type(a) is float:
            x, y = a * ratio, -a
        else:
            x, y = a.real * ratio + a.imag, a.imag * ratio - a.real
    return _unfused(x / scale, y / scale)


def _finite(z: complex) -> complex:
    require(math.isfinite(z.real) & math.isfinite(z.imag))
    return z


def power(left: Any, right: Any) -> complex:
    base = _promoted(left)
    if isinstance(right, int) and -100 <= right <= 100:
        return _whole_power(base, int(right))
    exponent = _promoted(right)
    x, y = exponent.real, exponent.imag
    if (y == 0.0) & (x == round_down(x)) & (abs(x) <= 100.0):
        return _whole_power(base, int(x))
    radius, angle = c_hypot(base.real, base.imag), math.atan2(base.imag, base.real)
    require(radius != 0.0)
    length, phase = math.pow(radius, x), angle * x
    if y != 0.0:
        turn = angle * y
        length = length * math.exp(-turn) if _POWER_MULTIPLIES else length / math.exp(turn)
        phase += y * math.log(radius)
    return _finite(_unfused(length * math.cos(phase), length * math.sin(phase)))


def _whole_power(base: complex, exponent: int) -> complex:
    one = complex(1.0, 0.0)
    if exponent == 2:
        return _finite(multiply(one, multiply(base, base)))
    result, bits = one, abs(exponent)
    while bits:
        if bits & 1:
            result = multiply(result, base)
        bits >>= 1
        if bits:
            base = multiply(base, base)
    return _finite(result if exponent > 0 else divide(one, _finite(result)))


def equal(left: Any, right: Any) -> Any:
    if type(left) is not complex:
        return (right.real == _plain(left)) & (right.imag == 0.0)
    if type(right) is not complex:
        return (left.real == _plain(right)) & (left.imag == 0.0)
    return (left.real == right.real) & (left.imag == right.imag)


def phase(number: Any, /) -> float:
    z = _finite(_promoted(number))
    angle = math.atan2(z.imag, z.real)
    # Some versions raise where the angle underflows.
    require((abs(angle) > 1e-300) | (z.imag == 0.0))
    return angle


def rect(r: Any, phi: Any, /) -> complex:
    return _finite(complex(real(r) * math.cos(phi), real(r) * math.sin(phi)))


def exp(number: Any, /) -> complex:
    z = _finite(_promoted(number))
    # CPython rescales a larger one.
    require(z.real < 708.0)
    return rect(math.exp(z.real), z.imag)


def sqrt(number: Any, /) -> complex:
    z = _finite(_promoted(number))
    x, y = abs(z.real), abs(z.imag)
    if (x == 0.0) & (y == 0.0):
        return complex(0.0, z.imag)
    require(x + y > 1e-300)
    larger = 2.0 * math.sqrt(x / 8.0 + c_hypot(x / 8.0, y / 8.0))
    smaller = y / (2.0 * larger)
    if z.real >= 0.0:
        return complex(larger, math.copysign(smaller, z.imag))
    return complex(smaller, math.copysign(larger, z.imag))


OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": add,
    "-": subtract,
    "*": multiply,
    "/": divide,
    "**": power,
    "==": equal,
    "!=": lambda left, right: not equal(left, right),
}

UNARY: dict[str, Callable[[Any], Any]] = {
    "-": lambda z: complex(-z.real, -z.imag),
    "+": lambda z: z,
    "abs": lambda z: c_hypot(z.real, z.imag),
    "conjugate": lambda z: complex(z.real, -z.imag),
}

for _function in (phase, rect, exp, sqrt):
    replaces(f"cmath.{_function.__name__}")(_function)
replaces(complex.__abs__)(UNARY["abs"])
replaces(complex.conjugate)(UNARY["conjugate"])
