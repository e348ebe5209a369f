"""The machine operations that the library is written with.

Each body says what the operation means. Compiled code uses its rule in `math_rules.py` instead.
"""

import math
import operator
import struct
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T", int, float)


def require(condition: bool) -> None:
    """Give the item to the interpreter unless `condition` holds."""
    if not condition:
        raise ArithmeticError


def choose(condition: bool, then: T, otherwise: T) -> T:
    """One of two numbers of the same type, without a branch."""
    return then if condition else otherwise


def real(x: Any) -> float:
    """The C double that `math` makes of an argument."""
    return math.ldexp(x, 0)


def word(x: Any) -> int:
    """An integer that fits in 64 bits."""
    return int(np.int64(operator.index(x)))


def fma(x: float, y: float, z: float) -> float:
    """x * y + z, rounded once."""
    return float(Fraction(x) * Fraction(y) + Fraction(z))


def rint(x: float) -> float:
    """The nearest whole number, and the even one at a tie."""
    return float(np.rint(x))


def round_down(x: float) -> float:
    return float(np.floor(x))


def c_hypot(x: float, y: float) -> float:
    """C's `hypot`, whose last bit can differ from that of `math.hypot`."""
    return abs(complex(x, y))


def leading_zeros(n: int) -> int:
    return 64 - (n % 2**64).bit_length()


def trailing_zeros(n: int) -> int:
    return popcount(~n & (n - 1))


def popcount(n: int) -> int:
    return (n % 2**64).bit_count()


def float_to_bits(x: float) -> int:
    return int(struct.unpack("q", struct.pack("d", x))[0])


def bits_to_float(bits: int) -> float:
    return float(struct.unpack("d", struct.pack("q", bits))[0])
