"""The built-in functions and methods of integers and floats."""

import sys
from datetime import timedelta
from typing import Any

import numpy as np

from pymr._compiler.library.primitives import (
    choose,
    fma,
    leading_zeros,
    math,
    popcount,
    real,
    rint,
    round_down,
    word,
)
from pymr._compiler.symbolic.rules import replaces
from pymr._compiler.types.protocols import require

_EXACT_POWERS_OF_TEN = tuple(float(10**n) for n in range(23))
_SUM_COMPENSATES_EVERY_NUMBER = sys.version_info >= (3, 14)


def plain_int(n: Any) -> int:
    """An argument that has to be an int or a bool, and not one of NumPy's."""
    if not isinstance(n, int):
        raise TypeError
    return word(n)


def rounded(number: Any, ndigits: Any = None) -> Any:
    if isinstance(number, (np.floating, np.integer)):
        return int(np.round(number)) if ndigits is None else np.round(number, plain_int(ndigits))
    if ndigits is None:
        return int(rint(number)) if isinstance(number, float) else plain_int(number)
    if type(number) is float:
        return _round_float(number, plain_int(ndigits))
    return _round_int(plain_int(number), plain_int(ndigits))


def _round_float(x: float, digits: int) -> float:
    """One operation on two exact floats rounds as reading the decimal digits back would."""
    if digits < 0:
        unit = _EXACT_POWERS_OF_TEN[-digits]
        scaled = x / unit
        require(abs(scaled) < 2.0**52)
        return math.copysign(_nearest_whole(scaled, fma(-scaled, unit, x)) * unit, x)
    scale = _EXACT_POWERS_OF_TEN[digits]
    scaled = x * scale
    magnitude = abs(_nearest_whole(scaled, fma(x, scale, -scaled))) / scale
    # A larger number has no digits to lose.
    return choose(abs(scaled) < 2.0**53, math.copysign(magnitude, choose(x == x, x, 0.0)), x)


def _nearest_whole(x: float, error: float) -> float:
    """Round x + error, where the error is small enough to matter only at a tie."""
    whole = rint(x)
    whole = choose((x - whole == 0.5) & (error > 0.0), whole + 1.0, whole)
    return choose((x - whole == -0.5) & (error < 0.0), whole - 1.0, whole)


def _round_int(n: int, digits: int) -> int:
    if digits >= 0:
        return n
    unit = int(_EXACT_POWERS_OF_TEN[-digits])
    units = n // unit
    return (units + (2 * (n % unit) + (units & 1) > unit)) * unit


def power(base: Any, exp: Any, mod: Any = None) -> Any:
    if mod is None:
        return base**exp
    modulus, exponent = plain_int(mod), plain_int(exp)
    factor = plain_int(base) % modulus
    if exponent < 0:
        factor, exponent = _modular_inverse(factor, abs(modulus)), -exponent
    result = 1 % modulus
    while exponent:
        if exponent & 1:
            result = result * factor % modulus
        factor = factor * factor % modulus
        exponent >>= 1
    return result


def _modular_inverse(n: int, modulus: int) -> int:
    """Euclid's algorithm, tracking each remainder as a multiple of n."""
    previous, remainder = modulus, n % modulus
    previous_multiple, multiple = 0, 1
    while remainder:
        quotient = previous // remainder
        previous, remainder = remainder, previous % remainder
        previous_multiple, multiple = multiple, previous_multiple - quotient * multiple
    require(previous == 1)
    return previous_multiple


def plain_sum(items: Any, /, start: Any = 0) -> Any:
    if isinstance(start, (str, bytes, bytearray)):
        raise TypeError
    for item in items:
        start = start + item
    return start


def compensated_sum(items: Any, /, start: Any = 0) -> Any:
    """From 3.12, `sum` carries the rounding error while its total is exactly a float."""
    if not (type(start) is int or type(start) is float or type(start) is complex):
        return plain_sum(items, start)
    total: Any = word(start) if type(start) is int else start
    error = imag_error = 0.0
    for item in items:
        is_integer = isinstance(item, int)
        if type(total) is int and is_integer:
            total = word(total + word(item))
        elif type(total) is float and is_integer and not _SUM_COMPENSATES_EVERY_NUMBER:
            total += word(item)
        elif type(total) is float and (is_integer or type(item) is float):
            total, error = _add_carrying(total, real(item), error)
        elif type(total) is complex and _SUM_COMPENSATES_EVERY_NUMBER:
            imag = total.imag
            if type(item) is complex:
                imag, imag_error = _add_carrying(imag, item.imag, imag_error)
                item = item.real
            elif not (is_integer or isinstance(item, float)):
                raise TypeError
            part, error = _add_carrying(total.real, real(item), error)
            total = complex(part, imag)
        elif type(total) is float:
            total, error = _corrected(total, error) + item, 0.0
        else:
            total = total + item
    if type(total) is complex:
        return complex(_corrected(total.real, error), _corrected(total.imag, imag_error))
    return _corrected(total, error) if type(total) is float else total


def _add_carrying(total: float, x: float, error: float) -> tuple[float, float]:
    result = total + x
    lost = choose(abs(total) >= abs(x), (total - result) + x, (x - result) + total)
    return result, error + lost


def _corrected(total: float, error: float) -> float:
    return choose((error != 0.0) & math.isfinite(error), total + error, total)


def _number(x: Any) -> Any:
    if not isinstance(x, (int, float, np.number)):
        raise TypeError
    return x


def _divmod(x: Any, y: Any, /) -> Any:
    if type(x) is timedelta and type(y) is timedelta:
        return x // y, x % y
    if isinstance(x, np.ndarray) or isinstance(y, np.ndarray):
        return np.divmod(x, y)
    return _number(x) // _number(y), x % y


def is_whole(x: Any, /) -> bool:
    if not isinstance(x, (float, np.floating)):
        raise TypeError
    return real(x) - round_down(x) == 0.0


replaces(round)(rounded)
replaces(divmod)(_divmod)
replaces(pow)(power)
replaces(sum)(compensated_sum if sys.version_info >= (3, 12) else plain_sum)
replaces(int.bit_length)(lambda n, /: 64 - leading_zeros(abs(plain_int(n))))
replaces(int.bit_count)(lambda n, /: popcount(abs(plain_int(n))))
replaces(float.is_integer, np.float32.is_integer, np.float64.is_integer)(is_whole)
replaces("builtins.int.is_integer")(lambda n, /: is_whole(real(plain_int(n))))
